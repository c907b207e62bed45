"""What drives the vocal tract: each frame's linear-prediction residual, and its pitch.

Every frame is analysed from its own window alone, so nothing depends on where a block begins.
"""

import functools
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array, kernel
from phasevox.dsp.framing import Frames, taper

WINDOW_SECONDS = 0.04  # three periods at 75 Hz
LOWEST_HZ, HIGHEST_HZ = 60, 420
PITCH_RATE = 2000  # at which the period is first looked for
PREEMPHASIS = 0.97
OCTAVE_COST = 0.25  # of the longest period's correlation, which a multiple of the true period would otherwise match


def reach_of_excitation(rate: int) -> int:
    return _length(rate) // 2 + _order(rate) + 2


def _length(rate: int) -> int:
    return int(WINDOW_SECONDS * rate)


def _order(rate: int) -> int:
    return rate // 1000 + 2


@dataclass
class Excitation:
    """Of a block of frames. Each part is computed when a feature first asks for it."""

    frames: Frames
    rate: int

    @classmethod
    def of(cls, frames: Frames, rate: int) -> Excitation:
        return frames.shared.setdefault(cls, cls(frames, rate))

    @functools.cached_property
    def residuals(self) -> Array:
        """(frames, samples) about each centre, turned so that their skewness is positive, whatever the polarity."""
        length, order = _length(self.rate), _order(self.rate)
        windows = np.ascontiguousarray(self.frames.windows(length + 2 * order, preemphasis=PREEMPHASIS))
        residuals = np.empty((self.frames.count, length), np.float32)
        _inverse_filter(windows, taper("hanning", length), order, residuals)
        return residuals

    @functools.cached_property
    def pitch(self) -> tuple[Array, Array]:
        """Each frame's period in samples, and its correlation at that lag, from 0 to 1."""
        windows = self.frames.windows(length := _length(self.rate)) - self.frames.levels(length)[0][:, None]
        periods, strengths = np.empty((2, self.frames.count), np.float32)
        _find_periods(
            windows,
            max(self.rate // PITCH_RATE, 1),
            self.rate // HIGHEST_HZ,
            self.rate // LOWEST_HZ,
            periods,
            strengths,
        )
        return periods, strengths


@kernel
def _inverse_filter(windows: Array, weights: Array, order: int, residuals: Array) -> None:
    """e(n) = Σ aⱼ·x(n − j), with a from the tapered window's autocorrelation by Levinson's recursion."""
    length, zero = residuals.shape[1], np.float32(0)
    tapered, r = np.zeros(length + order, np.float32), np.empty(order + 1)
    a, before = np.empty(order + 1), np.empty(order + 1)
    for frame in range(len(windows)):
        x, e = windows[frame], residuals[frame]
        for n in range(length):
            tapered[n], e[n] = x[order + n] * weights[n], x[order + n]
        for lag in range(order + 1):
            total, later = zero, tapered[lag:]
            for n in range(length):
                total += tapered[n] * later[n]
            r[lag] = total
        error = r[0] * 1.0001 + 1e-20  # a floor of noise keeps the filter stable
        for i in range(1, order + 1):
            excess = r[i]
            for j in range(1, i):
                excess, before[j] = excess + a[j] * r[i - j], a[j]
            a[i] = -excess / error
            for j in range(1, i):
                a[j] = before[j] + a[i] * before[i - j]
            error *= 1 - a[i] * a[i]
        for j in range(1, order + 1):
            coefficient, earlier = np.float32(a[j]), x[order - j :]
            for n in range(length):
                e[n] += coefficient * earlier[n]
        skewness = zero
        for n in range(length):
            skewness += e[n] * e[n] * e[n] * weights[n]
        if skewness < 0:
            for n in range(length):
                e[n] = -e[n]


@kernel
def _find_periods(windows: Array, step: int, shortest: int, longest: int, periods: Array, strengths: Array) -> None:
    """The lag of greatest normalised correlation: first on sums of `step` samples, then near that on the samples."""

    def correlation(x: Array, lag: int) -> float:
        product = early = late = np.float32(0)
        later = x[lag:]
        for n in range(len(later)):
            product, early, late = product + x[n] * later[n], early + x[n] * x[n], late + later[n] * later[n]
        return product / (np.sqrt(early) * np.sqrt(late) + np.float32(1e-20))

    coarse = np.empty(windows.shape[1] // step, np.float32)
    for frame in range(len(windows)):
        x = windows[frame]
        for n in range(len(coarse)):
            coarse[n] = 0
            for k in range(step):
                coarse[n] += x[n * step + k]
        best, period = -2.0, shortest
        for lag in range(shortest // step, longest // step + 1):
            merit = correlation(coarse, lag) * (1 - OCTAVE_COST * lag * step / longest)
            if merit > best:
                best, period = merit, lag * step
        best, around = -2.0, period
        for lag in range(around - step // 2, around + step // 2 + 1):
            merit = correlation(x, lag)
            if merit > best:
                best, period = merit, lag
        periods[frame], strengths[frame] = period, max(best, 0)
