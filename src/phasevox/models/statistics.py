"""Baum-Welch statistics: sums over frames, weighted by each Gaussian's posterior, that add."""

import functools
import math
import operator
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array, blocks, threaded
from phasevox.models.gmm import COMPONENTS_PER_BLOCK, FRAMES_PER_BLOCK, Gmm

FRAMES_PER_TASK = 16384  # fixed, so that the order of summation does not depend on the thread count


@dataclass(frozen=True)
class Statistics:
    """Moments about each component's own mean μ, with γ its posterior for frame x."""

    counts: Array  # (C,)    N = Σ γ
    first: Array  # (C, D)  F = Σ γ·(x − μ)
    second: Array  # (C, D)  S = Σ γ·(x − μ)²; (C, 0) where it was not asked for
    log_likelihood: float

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(
            self.counts + other.counts,
            self.first + other.first,
            self.second + other.second,
            self.log_likelihood + other.log_likelihood,
        )


def accumulate(
    gmm: Gmm, frames: Array, weights: Array | None = None, *, second_order: bool = True, threads: int = 1
) -> Statistics:
    """The statistics of (T, D) frames, each optionally weighted by its probability of belonging here."""
    frame_weights = np.ones(len(frames), np.float32) if weights is None else weights.astype(np.float32)
    tasks = list(blocks(len(frames), FRAMES_PER_TASK)) or [slice(0, 0)]
    parts = threaded(lambda task: _accumulate(gmm, frames[task], frame_weights[task], second_order), tasks, threads)
    return functools.reduce(operator.add, parts)


def _accumulate(gmm: Gmm, frames: Array, weights: Array, second_order: bool) -> Statistics:
    bank, dimension = gmm.bank, gmm.dimension
    sums = np.zeros((gmm.size, 1 + dimension * (1 + second_order)))
    log_likelihood = 0.0
    for block in blocks(len(frames), FRAMES_PER_BLOCK * max(1, COMPONENTS_PER_BLOCK // gmm.size)):
        powers = bank.powers(frames[block])
        posteriors, totals, log_likelihoods = bank.evaluate(powers, slice(0, 1))
        # Scaling the few rows of powers is cheaper than normalising the many rows of posteriors.
        scaled = np.ascontiguousarray((powers[: sums.shape[1]] * (weights[block] / totals)).T)
        # A few rows at a time, which BLAS multiplies without first repacking them.
        sums += (posteriors.reshape(-1, math.gcd(gmm.size, 32), len(scaled)) @ scaled).reshape(sums.shape)
        log_likelihood += float((log_likelihoods[0] * weights[block]).sum(dtype=np.float64))
    counts, first, second = sums[:, :1], sums[:, 1 : 1 + dimension], sums[:, 1 + dimension :]
    offsets = gmm.means - bank.centre
    if second_order:
        second = second - 2 * offsets * first + counts * offsets**2
    return Statistics(counts[:, 0], first - counts * offsets, second, log_likelihood)
