"""A recogniser whose score is the cosine of channel-compensated supervectors."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.models.eigenchannel import Eigenchannels, EigenchannelTraining, train_eigenchannels
from phasevox.models.gmm_training import Training
from phasevox.models.jfa_training import Speaker, Speakers, batches
from phasevox.models.quantisation import Bits, quantised
from phasevox.settings import Count
from phasevox.system.model_types.base import Cohort, Inputs, Parameters
from phasevox.system.model_types.embedding import Embedder, EmbeddingType


class EigenchannelConfig(EigenchannelTraining, EmbeddingType, frozen=True, tag_field="type", tag="eigenchannel"):
    needs_repeats = False  # without any, it removes nothing
    cohort_size: Count = 400
    cohort_bits: Bits = 4

    def fit(self, speakers: Speakers, deviations: Array, training: Training) -> EigenchannelRecogniser:
        rank = min(self.channel_rank, sum(len(speaker) - 1 for speaker in speakers))
        channels = train_eigenchannels(lambda: batches(speakers, deviations), rank, self, training)
        return EigenchannelRecogniser(channels, self, deviations)

    def load(self, parameters: Parameters) -> EigenchannelRecogniser:
        fields = {field.name: parameters.matrices[field.name] for field in dataclasses.fields(Eigenchannels)}
        fields["directions"] = fields["directions"].reshape(-1, len(fields["mean"]))  # Kaldi keeps no width of none
        return EigenchannelRecogniser(Eigenchannels(**fields), self, parameters.matrices["deviations"])


@dataclass(frozen=True)
class EigenchannelRecogniser(Embedder):
    channels: Eigenchannels
    config: EigenchannelConfig
    deviations: Array

    @property
    def parameters(self) -> Parameters:
        return Parameters(vars(self.channels) | {"deviations": self.deviations})

    @property
    def ranks(self) -> dict[str, int]:
        return {"channel_rank": len(self.channels.directions)}

    def enroll(self, speakers: Iterable[Speaker]) -> Array:
        """A speaker's recordings are pooled."""
        vectors = (
            self.channels.supervectors(batch.pooled(batch.counts), batch.pooled(batch.first), self.config.relevance)
            for batch in batches(speakers, self.deviations)
        )
        return np.vstack(list(map(self.channels.compensated, vectors)))

    def cohort_of(self, members: Sequence[tuple[str, Inputs]]) -> Cohort:
        vectors = quantised(self.enroll(recordings for _, recordings in members), self.config.cohort_bits)
        return Cohort([name for name, _ in members], vectors, vectors)  # a test is embedded as a model is

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        return self.enroll([recording] for recording in recordings)
