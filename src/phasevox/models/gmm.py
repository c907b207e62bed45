"""Diagonal Gaussian mixtures, and the one likelihood computation that every model here uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasevox.compute import Array, blocks, kernel
from phasevox.errors import InputError

FRAMES_PER_BLOCK = 512
COMPONENTS_PER_BLOCK = 512  # with the above, a block of scores is a megabyte and stays in cache


@dataclass(frozen=True)
class Gmm:
    weights: Array  # (C,)
    means: Array  # (C, D)
    variances: Array  # (C, D)

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    @cached_property
    def bank(self) -> MixtureBank:
        return MixtureBank(self, [self.size])

    def log_likelihoods(self, frames: Array) -> Array:
        return self.bank.log_likelihoods(self.require_fit(np.asarray(frames)))[0]

    def require_fit(self, frames: Array) -> Array:
        if frames.shape[1:] != (self.dimension,):
            raise InputError(f"expected frames of shape (any, {self.dimension}), not {frames.shape}")
        return frames

    def tempered(self, temperature: float) -> Gmm:
        """The mixture whose posteriors are this one's to the power 1/T, so that more Gaussians share each frame."""
        widths = 0.5 * np.log(self.variances).sum(axis=1)
        log_weights = (np.log(self.weights) - widths) / temperature + widths
        weights = np.exp(log_weights - log_weights.max())
        return Gmm(weights / weights.sum(), self.means, self.variances * temperature)

    def as_matrix(self) -> Array:
        """One row per component: weight, means, variances."""
        return np.column_stack([self.weights, self.means, self.variances])

    @classmethod
    def from_matrix(cls, matrix: Array) -> Gmm:
        means, variances = np.split(matrix[:, 1:].astype(np.float64), 2, axis=1)
        return cls(matrix[:, 0].astype(np.float64), means, variances)


class MixtureBank:
    """Several mixtures, evaluated together as one float32 product with [1, x, x²].

    Frames are taken about `centre` first: with a large offset, x² would cancel away all precision.
    """

    def __init__(self, every: Gmm, sizes: Sequence[int]) -> None:
        """every : all the components, mixture by mixture. sizes : how many each mixture has."""
        self.bounds = np.cumsum([0, *sizes])
        self.centre = np.average(every.means, axis=0, weights=every.weights).astype(np.float32)
        means, precisions = every.means - self.centre, 1 / every.variances
        # ln w·N(x) = ln w − ½Σ(ln 2πσ² + μ²/σ²) + Σ x·μ/σ² − ½Σ x²/σ², kept in bits for `_exponentiate`.
        constants = np.log(np.maximum(every.weights, 1e-300))
        constants -= 0.5 * (np.log(2 * np.pi * every.variances) + means**2 * precisions).sum(axis=1)
        coefficients = np.column_stack([constants, means * precisions, -0.5 * precisions])
        self.coefficients = (coefficients / np.log(2)).astype(np.float32)

    @classmethod
    def of(cls, mixtures: Sequence[Gmm]) -> MixtureBank:
        every = Gmm.from_matrix(np.vstack([mixture.as_matrix() for mixture in mixtures]))
        return cls(every, [mixture.size for mixture in mixtures])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def powers(self, frames: Array) -> Array:
        """(1 + 2D, T): the rows 1, x and x² of the frames about the centre."""
        dimension = frames.shape[1]
        powers = np.empty((1 + 2 * dimension, len(frames)), np.float32)
        powers[0] = 1
        np.subtract(frames.T, self.centre[:, None], out=powers[1 : 1 + dimension])
        np.square(powers[1 : 1 + dimension], out=powers[1 + dimension :])
        return powers

    def evaluate(self, powers: Array, mixtures: slice) -> tuple[Array, Array, Array]:
        """Unnormalised posteriors (components, T); their sums and the log-likelihoods (mixtures, T)."""
        bounds = self.bounds[mixtures.start : mixtures.stop + 1]
        scores = self.coefficients[bounds[0] : bounds[-1]] @ powers
        peaks, sums = np.empty((2, len(bounds) - 1, powers.shape[1]), np.float32)
        _exponentiate(scores, bounds - bounds[0], peaks, sums)
        return scores, sums, np.log(sums) + peaks * np.float32(np.log(2))

    def log_likelihoods(self, frames: Array) -> Array:
        """(mixtures, T): ln p(frame | mixture)."""
        result = np.empty((len(self), len(frames)), np.float32)
        together = max(1, COMPONENTS_PER_BLOCK * len(self) // int(self.bounds[-1]))
        for block in blocks(len(frames), FRAMES_PER_BLOCK):
            powers = self.powers(frames[block])
            for mixtures in blocks(len(self), together):
                result[mixtures, block] = self.evaluate(powers, mixtures)[2]
        return result

    def mean_log_likelihoods(self, frames: Array) -> Array:
        """(mixtures,): the mean over any number of frames, in bounded memory."""
        parts = (self.log_likelihoods(frames[block]) for block in blocks(len(frames), 16 * FRAMES_PER_BLOCK))
        return sum((part.sum(axis=1, dtype=np.float64) for part in parts), np.zeros(len(self))) / len(frames)


@kernel
def _exponentiate(scores: Array, bounds: Array, peaks: Array, sums: Array) -> None:
    """Within each mixture's rows, replace s by 2^(s − max s); keep each frame's maximum and sum."""
    f = np.float32
    for mixture in range(len(bounds) - 1):
        peak, total = peaks[mixture], sums[mixture]
        for t in range(len(peak)):
            peak[t], total[t] = scores[bounds[mixture], t], 0
        # Two rows at a time: with one, the compiler stores under a mask, which AVX2 does at a fifth of the speed.
        for component in range(bounds[mixture] + 1, bounds[mixture + 1], 2):
            row, next_row = scores[component], scores[min(component + 1, bounds[mixture + 1] - 1)]
            for t in range(len(row)):
                peak[t] = max(max(peak[t], row[t]), next_row[t])
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = scores[component]
            for t in range(len(row)):
                # 2^s = 2^n·2^r: n goes into the float's exponent bits, and 2^r on [−½, ½] is a
                # polynomial good to 2e-7. The floor at 2^−60 keeps slow subnormal numbers away.
                s = max(row[t] - peak[t], f(-60))
                n = np.rint(s)
                r = s - n
                high = f(0.055507125) + r * (f(0.009670201) + r * f(0.001326089))
                fraction = f(1) + r * (f(0.693147002) + r * (f(0.240222239) + r * high))
                value = fraction * np.int32((np.int32(n) + 127) << 23).view(np.float32)
                row[t] = value
                total[t] += value
