"""A recogniser whose score is the cosine of channel-compensated supervectors."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from phasevox.compute import Array
from phasevox.models.eigenchannel import Eigenchannels, EigenchannelTraining, train_eigenchannels
from phasevox.models.gmm_training import Training
from phasevox.models.jfa_training import Speaker, Speakers, batches
from phasevox.settings import Count


class EigenchannelConfig(EigenchannelTraining, frozen=True, tag_field="type", tag="eigenchannel"):
    cohort_size: Count = 400


@dataclass(frozen=True)
class EigenchannelRecogniser:
    channels: Eigenchannels
    relevance: float
    deviations: Array

    @classmethod
    def train(cls, config: EigenchannelConfig, speakers: Speakers, deviations: Array, training: Training) -> Self:
        rank = min(config.channel_rank, sum(len(speaker) - 1 for speaker in speakers))
        channels = train_eigenchannels(lambda: batches(speakers, deviations), rank, config, training)
        return cls(channels, config.relevance, deviations)

    @classmethod
    def load(cls, config: EigenchannelConfig, matrices: Mapping[str, Array]) -> Self:
        own = {field.name: matrices[field.name] for field in dataclasses.fields(Eigenchannels)}
        own["directions"] = own["directions"].reshape(-1, len(own["mean"]))  # Kaldi keeps no width of an empty matrix
        return cls(Eigenchannels(**own), config.relevance, matrices["deviations"])

    @property
    def matrices(self) -> dict[str, Array]:
        return vars(self.channels) | {"deviations": self.deviations}

    @property
    def ranks(self) -> dict[str, int]:
        return {"channel_rank": len(self.channels.directions)}

    def enroll(self, speakers: Iterable[Speaker]) -> Array:
        """A speaker's recordings are pooled."""
        vectors = (
            self.channels.supervectors(batch.pooled(batch.counts), batch.pooled(batch.first), self.relevance)
            for batch in batches(speakers, self.deviations)
        )
        return np.vstack([self.channels.compensated(own) for own in vectors])

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        return self.enroll([recording] for recording in recordings)
