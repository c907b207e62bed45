"""A linear classifier of MAP supervectors, by ridge regression on the class."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.settings import Count, Natural, Positive, Settings
from phasevox.system.model_types.base import Background, Inputs, Parameters
from phasevox.system.model_types.classifier import Classifier, ClassifierType


class LinearConfig(Settings, ClassifierType, frozen=True, tag_field="type", tag="linear"):
    needs_ubm = embeds = True
    relevance: Positive = 4.0
    ridge: Positive = 0.3  # as a share of a centred supervector's mean squared length
    max_recordings: Count = 3000  # of each class
    seed: Natural = 0

    def train(self, background: Background) -> Linear:
        """w = Xᵀ(XXᵀ + λS)⁻¹y, for y = ±1. S is diagonal, and makes the two classes count alike."""
        assert background.ubm
        gmm, rng = background.ubm.gmm, np.random.default_rng(self.seed)
        scales = np.sqrt(gmm.weights[:, None] / gmm.variances).astype(np.float32)
        chosen = [np.sort(rng.permutation(len(group))[: self.max_recordings]) for group in background.speakers]
        sizes = np.array(list(map(len, chosen)))
        vectors = np.empty((sizes.sum(), scales.size), np.float32)
        statistics = (group[number] for group, numbers in zip(background.speakers, chosen) for number in numbers)
        for vector, recording in zip(vectors, statistics):
            vector[:] = _supervector(recording, scales, self.relevance)
        shares = np.repeat(0.5 / sizes, sizes).astype(np.float32)
        centre = shares @ vectors
        vectors -= centre
        products = vectors @ vectors.T
        products[np.diag_indices(len(vectors))] += (
            self.ridge * products.diagonal().mean() * shares.mean() / shares + 1e-12
        )
        weights = (
            np.linalg.solve(products, np.repeat(np.array([1, -1], np.float32), sizes)).astype(np.float32) @ vectors
        )
        return Linear(self.relevance, scales, centre, weights)

    def load(self, parameters: Parameters) -> Linear:
        return Linear(self.relevance, *(parameters.matrices[name] for name in ("scales", "centre", "weights")))


@dataclass(frozen=True)
class Linear(Classifier):
    relevance: float
    scales: Array  # (C, D): √weight over deviation, of the UBM
    centre: Array  # (C·D,)
    weights: Array  # (C·D,)

    @property
    def parameters(self) -> Parameters:
        return Parameters({"scales": self.scales, "centre": self.centre, "weights": self.weights})

    def genuineness(self, recordings: Inputs) -> Array:
        vectors = (_supervector(recording, self.scales, self.relevance) for recording in recordings)
        return np.array([(vector - self.centre) @ self.weights for vector in vectors])


def _supervector(statistics: Array, scales: Array, relevance: float) -> Array:
    """How far MAP moves each mean, F/(N + r), scaled."""
    return (statistics[:, 1:] / (statistics[:, :1] + relevance) * scales).ravel()
