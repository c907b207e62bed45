"""I-vectors (Dehak et al., 2011): one subspace for voice and channel alike, which LDA and PLDA then tell apart."""

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.models.gmm_training import Training
from phasevox.models.jfa_training import Speaker, Speakers, batches
from phasevox.models.plda import Plda
from phasevox.models.subspace import Subspace
from phasevox.settings import Count, Natural, Positive, Settings
from phasevox.system.model_types.base import Parameters
from phasevox.system.model_types.embedding import Embedder, EmbeddingType


class IvectorConfig(Settings, EmbeddingType, frozen=True, tag_field="type", tag="ivector"):
    rank: Count = 200
    lda_rank: Count = 150
    iterations: Count = 7
    posterior_scale: Positive = 0.15  # what a frame counts for, since neighbours say much the same
    cohort_size: Count = 600
    seed: Natural = 0

    def fit(self, speakers: Speakers, deviations: Array, training: Training) -> IvectorRecogniser:
        rank = min(self.rank, sum(len(speaker) - 1 for speaker in speakers))  # PLDA needs scatter in each direction
        total = Subspace.random(rank, deviations.shape, np.random.default_rng(self.seed))
        scale = self.posterior_scale
        for _ in range(self.iterations):
            scaled = ((scale * batch.counts, scale * batch.first) for batch in batches(speakers, deviations))
            total, objective = total.improved(scaled)
            training.on_iteration("T", objective)
        plda = Plda.train(list(_ivectors(total, speakers, deviations, scale)), self.lda_rank)
        return IvectorRecogniser(total, plda, deviations, scale)

    def load(self, parameters: Parameters) -> IvectorRecogniser:
        matrices = parameters.matrices
        plda = Plda(*(matrices[field.name] for field in dataclasses.fields(Plda)))
        total = Subspace(matrices["T"], len(matrices["deviations"]))
        return IvectorRecogniser(total, plda, matrices["deviations"], self.posterior_scale)


def _ivectors(total: Subspace, speakers: Iterable[Speaker], deviations: Array, scale: float) -> Iterator[Array]:
    """Each speaker's (recordings, rank)."""
    for batch in batches(speakers, deviations):
        yield from np.split(
            scale * total.posterior_means(scale * batch.counts, batch.first), np.cumsum(batch.sizes)[:-1]
        )


@dataclass(frozen=True)
class IvectorRecogniser(Embedder):
    total: Subspace  # T
    plda: Plda
    deviations: Array
    scale: float

    @property
    def parameters(self) -> Parameters:
        return Parameters({"T": self.total.basis, **vars(self.plda), "deviations": self.deviations})

    @property
    def ranks(self) -> dict[str, int]:
        return {"rank": self.total.rank}

    def ivectors(self, recordings: Iterable[Array]) -> Array:
        alone = ([recording] for recording in recordings)
        return np.vstack(list(_ivectors(self.total, alone, self.deviations, self.scale)))

    def enroll(self, speakers: Iterable[Speaker]) -> Array:
        ivectors = _ivectors(self.total, speakers, self.deviations, self.scale)
        return np.array(list(map(self.plda.enroll, ivectors)), np.float32)

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        return self.plda.embed_tests(self.ivectors(recordings)).astype(np.float32)
