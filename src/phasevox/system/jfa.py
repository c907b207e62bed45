"""The 2012 paper's recogniser. Speakers and tests become supervectors, and a score is their dot product."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.models.gmm_training import Training
from phasevox.models.jfa import Jfa
from phasevox.models.jfa_training import JfaTraining, Speaker, Speakers, batches, train_jfa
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

    def enroll(self, speakers: Iterable[Speaker]) -> Array:
        """(speakers, C·D), from the statistics of each one's recordings."""
        return np.vstack([self.jfa.speaker_offsets(batch) for batch in batches(speakers, self.deviations)])

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        """(recordings, C·D)."""
        alone = batches(([recording] for recording in recordings), self.deviations)
        return np.vstack([self.jfa.compensated(batch.counts, batch.first) for batch in alone])


def choose_cohort(recordings: Sequence[int], size: int, seed: int) -> list[tuple[int, int]]:
    """(speaker, recording) pairs, spread as evenly over speakers as their numbers of `recordings` allow."""
    rng = np.random.default_rng(seed)
    shuffled = [
        [(int(speaker), int(recording)) for recording in rng.permutation(recordings[speaker])[:size]]
        for speaker in rng.permutation(len(recordings))
    ]
    in_turn = (pair for turn in itertools.zip_longest(*shuffled) for pair in turn if pair)
    return sorted(itertools.islice(in_turn, size))
