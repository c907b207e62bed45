"""The 2012 paper's recogniser. Speakers and tests become supervectors, and a score is their dot product."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.models.gmm_training import Training
from phasevox.models.jfa import Jfa
from phasevox.models.jfa_training import JfaTraining, Speaker, Speakers, batches, train_jfa
from phasevox.models.subspace import Subspace
from phasevox.settings import Count


class JfaConfig(JfaTraining, frozen=True, tag_field="type", tag="jfa"):
    cohort_size: Count = 600  # background recordings kept for score normalisation


@dataclass(frozen=True)
class JfaRecogniser:
    jfa: Jfa
    deviations: Array  # (C, D), the UBM's

    @classmethod
    def train(cls, config: JfaConfig, speakers: Speakers, deviations: Array, training: Training) -> "JfaRecogniser":
        return cls(train_jfa(speakers, deviations, config, training), deviations)

    @classmethod
    def load(cls, config: JfaConfig, matrices: Mapping[str, Array]) -> "JfaRecogniser":
        voices, channels = (Subspace(matrices[name], len(matrices["deviations"])) for name in "VU")
        return cls(Jfa(voices, channels, matrices["D"]), matrices["deviations"])

    @property
    def matrices(self) -> dict[str, Array]:
        jfa = self.jfa
        return {"V": jfa.voices.basis, "U": jfa.channels.basis, "D": jfa.residual, "deviations": self.deviations}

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
