"""The 2012 paper's recogniser. Speakers and tests become supervectors, and a score is their dot product."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.models.gmm_training import Training
from phasevox.models.jfa import Jfa
from phasevox.models.jfa_training import JfaTraining, Speaker, Speakers, batches, train_jfa
from phasevox.models.subspace import Subspace
from phasevox.settings import Count
from phasevox.system.model_types.base import Parameters
from phasevox.system.model_types.embedding import Embedder, EmbeddingType


class JfaConfig(JfaTraining, EmbeddingType, frozen=True, tag_field="type", tag="jfa"):
    cohort_size: Count = 600  # background recordings kept for score normalisation

    def fit(self, speakers: Speakers, deviations: Array, training: Training) -> JfaRecogniser:
        return JfaRecogniser(train_jfa(speakers, deviations, self, training), deviations)

    def load(self, parameters: Parameters) -> JfaRecogniser:
        matrices = parameters.matrices
        voices, channels = (Subspace(matrices[name], len(matrices["deviations"])) for name in "VU")
        return JfaRecogniser(Jfa(voices, channels, matrices["D"]), matrices["deviations"])


@dataclass(frozen=True)
class JfaRecogniser(Embedder):
    jfa: Jfa
    deviations: Array  # (C, D), the UBM's

    @property
    def parameters(self) -> Parameters:
        subspaces = {"V": self.jfa.voices.basis, "U": self.jfa.channels.basis, "D": self.jfa.residual}
        return Parameters(subspaces | {"deviations": self.deviations})

    @property
    def ranks(self) -> dict[str, int]:
        return {"speaker_rank": self.jfa.voices.rank, "channel_rank": self.jfa.channels.rank}

    def enroll(self, speakers: Iterable[Speaker]) -> Array:
        """(speakers, C·D), from the statistics of each one's recordings."""
        return np.vstack([self.jfa.speaker_offsets(batch) for batch in batches(speakers, self.deviations)])

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        """(recordings, C·D)."""
        alone = batches(([recording] for recording in recordings), self.deviations)
        return np.vstack([self.jfa.compensated(batch.counts, batch.first) for batch in alone])
