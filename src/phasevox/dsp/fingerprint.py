"""Marks by which the same samples are known again, in another format, under another name, or as part of a whole."""

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.dsp.signal import Signal

WINDOW = np.arange(-12, 12)  # samples about a peak
MULTIPLIERS = np.cumprod(np.full(len(WINDOW), 0x9E3779B97F4A7C15, np.uint64))
LEAST_SWING = 16  # below which unrelated stretches of near silence could be equal
SECONDS_AT_ONCE = 32


def fingerprint(signal: Signal, rate: int) -> list[int]:
    """A hash of the samples about each second's peak. Most peaks stay peaks wherever the seconds begin."""
    marks = set[int]()
    for block in blocks(len(signal), SECONDS_AT_ONCE * rate):
        samples = signal[block].astype(np.float32)
        seconds = np.abs(np.pad(samples, (0, -len(samples) % rate))).reshape(-1, rate)
        peaks = seconds.argmax(axis=1) + rate * np.arange(len(seconds))
        marks.update(_hashed(np.rint(samples.take(peaks[:, None] + WINDOW, mode="clip"))).tolist())
    return sorted(marks)


def _hashed(windows: Array) -> Array:
    telling = windows[np.ptp(windows, axis=1) >= LEAST_SWING]
    return (telling.astype(np.int64).view(np.uint64) @ MULTIPLIERS) >> np.uint64(8)
