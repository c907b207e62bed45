"""Eigenchannel compensation alone: MAP supervectors, less the directions in which one speaker varies.

Units are whitened, as in `subspace`. There is no speaker subspace, so nothing is lost of a voice
that is unlike the background's; with few background speakers that beats JFA and i-vectors.
"""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array, unit_rows
from phasevox.models.gmm_training import Training
from phasevox.models.jfa import Recordings
from phasevox.models.quantisation import Bits, quantised
from phasevox.settings import Count, Natural, Positive, Settings

OVERSAMPLING = 20  # directions followed beyond the rank, so that the last of those kept settle too


class EigenchannelTraining(Settings, frozen=True):
    channel_rank: Count = 200
    iterations: Count = 3
    relevance: Positive = 1.5
    seed: Natural = 0
    bits: Bits = 8  # of each value of a direction


@dataclass(frozen=True)
class Eigenchannels:
    centres: Array  # (C, D) where the background's frames lie, which a smoothed UBM's means only approach
    scales: Array  # (C,) the root of each Gaussian's share of the background's frames
    mean: Array  # (C·D,) of the background's supervectors
    directions: Array  # (R, C·D) orthonormal
    attenuation: Array  # (R,) how much of each is removed

    def supervectors(self, counts: Array, first: Array, relevance: float) -> Array:
        """√w·F/(N + r) at unit length, whose distances bound the divergence between adapted GMMs."""
        moves = first.reshape(len(first), *self.centres.shape) - counts[:, :, None] * self.centres
        moves *= (self.scales / (counts + np.float32(relevance)))[:, :, None]
        return unit_rows(moves.reshape(first.shape))

    def compensated(self, supervectors: Array) -> Array:
        centred = supervectors - self.mean
        return _rounded(unit_rows(centred - (centred @ self.directions.T * self.attenuation) @ self.directions))


def train_eigenchannels(
    batches: Callable[[], Iterable[Recordings]], rank: int, settings: EigenchannelTraining, training: Training
) -> Eigenchannels:
    """The leading eigenvectors of the within-speaker covariance S, by subspace iteration over passes of the data.

    Taking the R-th eigenvalue for noise, the likeliest channel is 1 − λ_R/λ of a supervector along each.
    """
    counts, first = np.zeros((2, 1))
    for batch in batches():
        counts, first = counts + batch.counts.sum(axis=0), first + batch.first.sum(axis=0)
    centres = first.reshape(len(counts), -1) / (counts[:, None] + 1)
    none, size = np.empty(0, np.float32), centres.size
    plain = Eigenchannels(
        centres.astype(np.float32), np.sqrt(counts / counts.sum(), dtype=np.float32), none, none, none
    )

    basis = np.random.default_rng(settings.seed).standard_normal((min(rank + OVERSAMPLING, size), size), np.float32)
    for _ in range(settings.iterations):
        product, total, recordings = np.zeros_like(basis), np.zeros(size), 0
        for batch in batches():
            vectors = plain.supervectors(batch.counts, batch.first, settings.relevance)
            sums = batch.pooled(vectors)
            vectors -= batch.spread(sums / batch.sizes[:, None].astype(np.float32))
            product += (vectors @ basis.T).T @ vectors  # basis·S
            total, recordings = total + sums.sum(axis=0), recordings + len(vectors)
        variances, basis = _singular(product)
        training.on_iteration("U", float(variances[:rank].sum() / recordings))
    kept = variances[:rank]
    attenuation = (1 - kept[-1:] / kept).astype(np.float32)
    mean = (total / recordings).astype(np.float32)
    return dataclasses.replace(
        plain, mean=mean, directions=quantised(basis[:rank], settings.bits), attenuation=attenuation
    )


def _rounded(unit_vectors: Array) -> Array:
    """To half precision, which moves a cosine by about 1e-5 and halves an enrolled speaker's file."""
    return unit_vectors.astype(np.float16).astype(np.float32)


def _singular(wide: Array) -> tuple[Array, Array]:
    """The singular values that stand above rounding, largest first, and their right vectors."""
    exact = wide.astype(np.float64)
    squares, left = np.linalg.eigh(exact @ exact.T)
    kept = np.flatnonzero(squares > 1e-9 * squares.max(initial=0))[::-1]
    values = np.sqrt(squares[kept])
    return values, ((left[:, kept] / values).T @ exact).astype(np.float32)
