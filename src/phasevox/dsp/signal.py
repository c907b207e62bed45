"""Signals that are read a stretch at a time, so that a long recording is never held whole.

Samples are on the 16-bit scale (±32768), as in Kaldi.
"""

import functools
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasevox.compute import Array
from phasevox.errors import InputError

MAX_PHASES = 2**22  # up × down; every standard pair of rates is far below it


class Signal(Protocol):
    """Mono samples. A NumPy vector is one; so is an open audio file."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> Array: ...


def padded(signal: Signal, start: int, stop: int) -> Array:
    """signal[start:stop] as float32, with zeros where the span lies past either end."""
    samples = np.empty(stop - start, np.float32)
    first, last = max(start, 0), min(stop, len(signal))
    if first >= last:
        return np.zeros_like(samples)
    samples[: first - start] = samples[last - start :] = 0
    samples[first - start : last - start] = signal[first:last]
    return samples


@dataclass(frozen=True)
class Excerpt:
    """A stretch of another signal."""

    source: Signal
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        return self.source[self.start + start : self.start + stop]


class Resampled:
    """Another signal at a new rate, through a linear-phase filter whose delay is removed.

    cutoff_hz : a sharp edge to end the band at, in place of a gentle one at half the lower rate.
    """

    def __init__(self, source: Signal, source_rate: int, rate: int, cutoff_hz: float | None = None) -> None:
        common = math.gcd(source_rate, rate)
        self.source, self.up, self.down = source, rate // common, source_rate // common
        if self.up * self.down > MAX_PHASES:
            raise InputError(f"its rate of {source_rate} Hz has no simple ratio to {rate} Hz; resample it first")
        sharp = cutoff_hz and (source_rate * self.up / (2 * cutoff_hz), 40, 9.0)
        self.lowpass = sharp or (max(self.up, self.down), 10, 5.0)  # as `_polyphase_taps` takes it

    def __len__(self) -> int:
        return -(-len(self.source) * self.up // self.down)

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        taps, reach = _polyphase_taps(self.up, self.down, *self.lowpass)
        width, outputs = taps.shape
        inputs = outputs * self.down // self.up
        first, last = start // outputs, -(-stop // outputs)
        samples = padded(self.source, first * inputs - reach, last * inputs - reach + width)
        rows = np.ascontiguousarray(sliding_window_view(samples, width)[::inputs])
        return (rows @ taps).ravel()[start - first * outputs : stop - first * outputs]


def at_rate(signal: Signal, rate: int, wanted: int) -> Signal:
    return signal if rate == wanted else Resampled(signal, rate, wanted)


@functools.cache
def _polyphase_taps(up: int, down: int, spacing: float, crossings: int, kaiser_beta: float) -> tuple[Array, int]:
    """A matrix that turns one row of input into whole periods of output, and its reach backwards.

    The filter is a Kaiser-windowed sinc with `crossings` zeros on each side, `spacing` samples apart at the rate
    that both signals divide.
    """
    half = int(crossings * spacing)
    lowpass = np.sinc(np.arange(-half, half + 1) / spacing) * np.kaiser(2 * half + 1, kaiser_beta)
    lowpass *= up / lowpass.sum()
    periods = -(-32 // up)  # enough columns for an efficient product
    reach = half // up
    lag = np.arange(periods * up) * down - np.arange(-reach, periods * down + reach + 1)[:, None] * up
    taps = np.where(np.abs(lag) <= half, lowpass[np.clip(lag + half, 0, 2 * half)], 0)
    return taps.astype(np.float32), reach
