"""The frame grid that every feature type shares, and the windows cut around its centres.

Conventions: frames run along axis 0; the DFT is X(k) = Σ x(n)·e^(−j2πkn/N) with n = 0 at the
window's first sample; angles lie in [−π, π]; a bin with no energy has phase 0.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from phasevox.compute import Array, blocks
from phasevox.dsp.signal import Signal, padded
from phasevox.settings import Settings

Window = Literal["povey", "hamming", "hanning", "blackman", "rectangular"]
WindowSamples = Annotated[int, Meta(ge=8, le=16384)]
Milliseconds = Annotated[float, Meta(ge=1, le=1000)]

EPSILON = np.finfo(np.float32).eps
FRAMES_PER_READ = 8192
FRAMES_PER_BLOCK = 512  # a block's windows and spectra stay in cache


class Grid(Settings, frozen=True):
    """Kaldi's framing, which fixes how many frames a signal has and where they are centred."""

    length_ms: Milliseconds = 25.0
    shift_ms: Milliseconds = 10.0
    snip_edges: bool = True

    def length(self, rate: int) -> int:
        return int(rate * self.length_ms / 1000)

    def shift(self, rate: int) -> int:
        return int(rate * self.shift_ms / 1000)

    def count(self, num_samples: int, rate: int) -> int:
        length, shift = self.length(rate), self.shift(rate)
        if self.snip_edges:
            return max(0, 1 + (num_samples - length) // shift)
        return (num_samples + shift // 2) // shift

    def first_centre(self, rate: int) -> int:
        return (self.length(rate) if self.snip_edges else self.shift(rate)) // 2

    def centres(self, num_samples: int, rate: int) -> Array:
        return self.first_centre(rate) + self.shift(rate) * np.arange(self.count(num_samples, rate))


@dataclass
class Frames:
    """A block of consecutive frames: `count` centres `shift` apart, from `samples[centre]` on."""

    samples: Array
    centre: int
    shift: int
    count: int
    shared: dict[object, Any] = field(default_factory=dict)  # what one feature has worked out, for the others to use

    def windows(self, length: int, *, earlier: int = 0, preemphasis: float = 0.0) -> Array:
        """A (earlier + count, length) view of the samples around each centre.

        earlier     : how many frames from before the block to put first.
        preemphasis : p in y(n) = x(n) − p·x(n−1), applied to the signal and not to each window.
        """
        rows = earlier + self.count
        start = self.centre - length // 2 - earlier * self.shift
        stop = start + (rows - 1) * self.shift + length
        if start < 1 or stop > len(self.samples):
            raise ValueError("the windows reach further than the feature's `reach` declares")
        span = self.samples[start:stop]
        if preemphasis:
            span = span - np.float32(preemphasis) * self.samples[start - 1 : stop - 1]
        return np.ndarray((rows, length), span.dtype, span, strides=(self.shift * span.itemsize, span.itemsize))

    def without_offset(self, length: int) -> tuple[Array, Array]:
        """The windows less each one's mean, and their log energies. The VAD and the MFCCs share them."""
        if length not in self.shared:
            windows = self.windows(length)
            windows = windows - (np.vecdot(windows, taper("rectangular", length)) / np.float32(length))[:, None]
            self.shared[length] = windows, log_energy(windows)
        return self.shared[length]


def frame_blocks(signal: Signal, rate: int, grid: Grid, reach: int) -> Iterator[Frames]:
    """Cut a signal into blocks of frames that can see `reach` samples to each side of a centre."""
    shift, length, count = grid.shift(rate), grid.length(rate), grid.count(len(signal), rate)
    reach = max(reach, length // 2 + 1) + 1
    first = grid.first_centre(rate)
    covered = range(first - length // 2, first + (count - 1) * shift - length // 2 + length)
    for read in blocks(count, FRAMES_PER_READ):
        start = first + read.start * shift - reach
        samples = padded(signal, start, first + (read.stop - 1) * shift + reach)
        if not grid.snip_edges:
            _mirror_ends(samples, start, len(signal), covered)
        for block in blocks(read.stop - read.start, FRAMES_PER_BLOCK):
            yield Frames(samples, reach + block.start * shift, shift, block.stop - block.start)


def _mirror_ends(samples: Array, start: int, num_samples: int, covered: range) -> None:
    """Where the grid's own frames overhang the signal, reflect it into them as Kaldi does."""
    outside = np.r_[max(covered.start, start) : 0, num_samples : min(covered.stop, start + len(samples))]
    folded = outside % (2 * num_samples)
    samples[outside - start] = samples[np.minimum(folded, 2 * num_samples - 1 - folded) - start]


def log_energy(windows: Array) -> Array:
    """ln Σx² of each window, floored so that digital silence stays finite."""
    return np.log(np.maximum(np.vecdot(windows, windows), EPSILON))


@functools.cache
def taper(window: Window, length: int) -> Array:
    """A symmetric window function."""
    shapes = {
        "povey": np.hanning(length) ** 0.85,
        "hamming": np.hamming(length),
        "hanning": np.hanning(length),
        "blackman": np.blackman(length),
        "rectangular": np.ones(length),
    }
    return shapes[window].astype(np.float32)


def spectrum(windows: Array, window: Window, size: int) -> Array:
    """X(k)/size for k = 0..size/2, of tapered windows padded with zeros to `size` samples."""
    rows, length = windows.shape
    tapered = np.empty((rows, size), np.float32)
    tapered[:, length:] = 0
    np.multiply(windows, taper(window, length), out=tapered[:, :length])
    # NumPy stays in single precision, at eight times the speed, only when it has a scale to apply.
    return np.fft.rfft(tapered, norm="forward")


def power_spectra(signal: Signal, rate: int, grid: Grid, window: Window) -> Iterator[Array]:
    """|X(k)/size|² of the grid's own frames, a block at a time."""
    length = grid.length(rate)
    for frames in frame_blocks(signal, rate, grid, length // 2):
        magnitudes = np.abs(spectrum(frames.windows(length), window, fft_size(length)))
        yield np.square(magnitudes, out=magnitudes)


@functools.cache
def triangles(rate: int, length: int, low_hz: float, high_hz: float, count: int, *, on_mel: bool = True) -> Array:
    """(DFT bins, count): filters of peak 1, evenly spaced and straight on the mel scale, or else in Hz."""
    hz = np.append([low_hz, high_hz], np.fft.rfftfreq(fft_size(length), 1 / rate))
    scaled = 1127 * np.log1p(hz / 700) if on_mel else hz
    points, step = np.linspace(scaled[0], scaled[1], count + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(scaled[2:, None] - points[1:-1]) / step).astype(np.float32)


def fft_size(length: int) -> int:
    """The smallest power of two that holds `length` samples."""
    return 1 << (length - 1).bit_length()
