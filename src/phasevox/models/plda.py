"""LDA and two-covariance PLDA, for i-vectors or any other embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array, unit_rows
from phasevox.errors import InputError

TOTAL_SHARE = 0.1  # of the total covariance in LDA's denominator, which tames directions that few recordings span
ITERATIONS = 30
IMAGINED_SPEAKERS = 15  # who differ alike in every direction, as new speakers will a little
RECORDINGS_PER_DIMENSION = 10


@dataclass(frozen=True)
class Plda:
    """After `projected`, a speaker's mean is N(0, diag(between)), and their vectors scatter about it as N(0, I)."""

    centre: Array  # (R,)
    lda: Array  # (R, L)
    mean: Array  # (L,)
    whitening: Array  # (L, L)
    between: Array  # (L,)

    @classmethod
    def train(cls, speakers: Sequence[Array], dimension: int) -> Plda:
        """speakers : each one's (recordings, R) vectors. dimension : what LDA keeps, if the speakers span that many.

        Fewer speakers cannot say which directions are useless, so all are kept if the recordings fill them.
        """
        units = [unit_rows(np.atleast_2d(vectors).astype(np.float64)) for vectors in speakers]
        if not 1 < len(units) < sum(map(len, units)):
            raise InputError("PLDA needs two or more speakers, some with several vectors")
        centre, within, between = _covariances(units)
        differences = sum(len(vectors) - 1 for vectors in units)
        # With too few, LDA would pick the directions in which no speaker happened to vary.
        unseen = max(1 - differences / (2 * len(centre)), 0)
        within = (1 - unseen) * within + unseen * np.trace(within) / len(centre) * np.eye(len(centre))
        if len(speakers) <= dimension:
            are_filled = differences >= RECORDINGS_PER_DIMENSION * len(centre)
            dimension = len(centre) if are_filled else len(speakers) - 1
        lda = _diagonalise(within + TOTAL_SHARE * between, between)[0][:, :dimension]
        mean, within, between = two_covariances([unit_rows((vectors - centre) @ lda) for vectors in units])
        # For the same reason, new recordings will scatter far more in LDA's directions than these did.
        within = (1 - unseen) * within + unseen * np.trace(within + between) / (2 * len(mean)) * np.eye(len(mean))
        whitening, variances = _diagonalise(within, between)
        smoothed = (len(speakers) * variances + IMAGINED_SPEAKERS * variances.mean()) / (
            len(speakers) + IMAGINED_SPEAKERS
        )
        return cls(centre, lda, mean, whitening, smoothed)

    def projected(self, vectors: Array) -> Array:
        return (unit_rows((unit_rows(np.atleast_2d(vectors)) - self.centre) @ self.lda) - self.mean) @ self.whitening

    def enroll(self, vectors: Array) -> Array:
        """A speaker's row, whose dot product with a test's is ln p(t | speaker) − ln p(t).

        Given n vectors of mean u, t is N(nψ/(nψ + 1)·u, 1 + ψ/(nψ + 1)); of anyone, it is N(0, 1 + ψ).
        """
        uncertainty = self.between / (len(projected := self.projected(vectors)) * self.between + 1)
        mean, theirs, anyone = uncertainty * projected.sum(axis=0), 1 + uncertainty, 1 + self.between
        constant = -0.5 * np.sum(mean**2 / theirs + np.log(theirs / anyone))
        return np.concatenate([0.5 * (1 / anyone - 1 / theirs), mean / theirs, [constant]])

    def embed_tests(self, vectors: Array) -> Array:
        """[t², t, 1] for each."""
        tests = self.projected(vectors)
        return np.column_stack([tests**2, tests, np.ones(len(tests))])


def two_covariances(speakers: Sequence[Array]) -> tuple[Array, Array, Array]:
    """The mean, and the within- and between-speaker covariances, by EM."""
    mean, scatter, between = _covariances(speakers)
    sizes, within = np.array([[len(vectors)] for vectors in speakers]), scatter
    offsets = np.array([vectors.mean(axis=0) for vectors in speakers]) - mean
    for _ in range(ITERATIONS):
        whitening, variances = _diagonalise(within, between)
        back, observed = np.linalg.pinv(whitening), offsets @ whitening
        uncertainty = variances / (sizes * variances + 1)
        likeliest = sizes * uncertainty * observed
        left = observed - likeliest
        between = back.T @ (likeliest.T @ likeliest + np.diag(uncertainty.sum(axis=0))) @ back / len(sizes)
        unexplained = (sizes * left).T @ left + np.diag((sizes * uncertainty).sum(axis=0))
        within = scatter + back.T @ unexplained @ back / sizes.sum()
    return mean, within, between


def _covariances(speakers: Sequence[Array]) -> tuple[Array, Array, Array]:
    """The mean of the speakers' means, the scatter about each, and their scatter about it."""
    means = np.array([vectors.mean(axis=0) for vectors in speakers])
    scatter = np.vstack([vectors - mean for vectors, mean in zip(speakers, means)])
    return means.mean(axis=0), scatter.T @ scatter / len(scatter), np.atleast_2d(np.cov(means.T, bias=True))


def _diagonalise(within: Array, between: Array) -> tuple[Array, Array]:
    """A and ψ, falling, with Aᵀ·within·A = I and Aᵀ·between·A = diag(ψ)."""
    values, vectors = np.linalg.eigh(within)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-4 * np.trace(within + between) / len(within) + 1e-30))
    variances, rotation = np.linalg.eigh(whitening.T @ between @ whitening)
    return whitening @ rotation[:, ::-1], np.maximum(variances[::-1], 0)
