"""I-vectors (Dehak et al., 2011): one subspace for voice and channel alike, which LDA and PLDA then tell apart."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from phasevox.compute import Array
from phasevox.models.gmm_training import Training
from phasevox.models.jfa_training import Speaker, Speakers, batches
from phasevox.models.plda import Plda
from phasevox.models.subspace import Subspace
from phasevox.settings import Count, Natural, Settings


class IvectorConfig(Settings, frozen=True, tag_field="type", tag="ivector"):
    rank: Count = 200
    lda_rank: Count = 150
    iterations: Count = 5
    cohort_size: Count = 600
    seed: Natural = 0


def _ivectors(total: Subspace, speakers: Iterable[Speaker], deviations: Array) -> Iterator[Array]:
    """Each speaker's (recordings, rank)."""
    for batch in batches(speakers, deviations):
        yield from np.split(total.posterior_means(batch.counts, batch.first), np.cumsum(batch.sizes)[:-1])


@dataclass(frozen=True)
class IvectorRecogniser:
    total: Subspace  # T
    plda: Plda
    deviations: Array

    @classmethod
    def train(cls, config: IvectorConfig, speakers: Speakers, deviations: Array, training: Training) -> Self:
        rank = min(config.rank, sum(len(speaker) - 1 for speaker in speakers))  # PLDA needs scatter in each direction
        total = Subspace.random(rank, deviations.shape, np.random.default_rng(config.seed))
        for _ in range(config.iterations):
            total, objective = total.improved((batch.counts, batch.first) for batch in batches(speakers, deviations))
            training.on_iteration("T", objective)
        return cls(total, Plda.train(list(_ivectors(total, speakers, deviations)), config.lda_rank), deviations)

    @classmethod
    def load(cls, config: IvectorConfig, matrices: Mapping[str, Array]) -> Self:
        plda = Plda(*(matrices[field.name] for field in dataclasses.fields(Plda)))
        return cls(Subspace(matrices["T"], len(matrices["deviations"])), plda, matrices["deviations"])

    @property
    def matrices(self) -> dict[str, Array]:
        return {"T": self.total.basis, **vars(self.plda), "deviations": self.deviations}

    @property
    def ranks(self) -> dict[str, int]:
        return {"rank": self.total.rank, "lda_rank": len(self.plda.between)}

    def ivectors(self, recordings: Iterable[Array]) -> Array:
        return np.vstack(list(_ivectors(self.total, ([recording] for recording in recordings), self.deviations)))

    def enroll(self, speakers: Iterable[Speaker]) -> Array:
        return np.array([self.plda.enroll(own) for own in _ivectors(self.total, speakers, self.deviations)], np.float32)

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        return self.plda.embed_tests(self.ivectors(recordings)).astype(np.float32)
