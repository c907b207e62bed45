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

from phasevox.compute import Array, blocks, kernel
from phasevox.dsp.fourier import power_of, real_spectrum
from phasevox.dsp.signal import Signal, padded
from phasevox.settings import Settings

Window = Literal["povey", "hamming", "hanning", "blackman", "rectangular"]
WindowSamples = Annotated[int, Meta(ge=8, le=16384)]
Milliseconds = Annotated[float, Meta(ge=1, le=1000)]

EPSILON = np.finfo(np.float32).eps
FRAMES_PER_READ = 8192
FRAMES_PER_BLOCK = 1024  # most utterances are one block, and its spectra stay in cache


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
        start, stop = self._span(length, earlier)
        span = self.samples[start:stop]
        if preemphasis:
            span = span - np.float32(preemphasis) * self.samples[start - 1 : stop - 1]
        strides = self.shift * span.itemsize, span.itemsize
        return np.ndarray((earlier + self.count, length), span.dtype, span, strides=strides)

    def levels(self, length: int, *, about_mean: bool = True) -> tuple[Array, Array]:
        """Each window's offset m, and ln Σ(x − m)², floored for digital silence. The VAD and the MFCCs share them."""
        if (key := (length, about_mean)) not in self.shared:
            offsets, energies = np.empty((2, self.count), np.float32)
            _levels(self.samples[self._span(length)[0] :], self.shift, length, about_mean, offsets, energies)
            self.shared[key] = offsets, np.log(np.maximum(energies, EPSILON))
        return self.shared[key]

    def power(self, length: int, window: Window, offsets: Array | None = None, preemphasis: float = 0.0) -> Array:
        """|X(k)/size|² of the windows, each less its offset and then pre-emphasised by itself, as in Kaldi."""
        offsets = np.zeros(self.count, np.float32) if offsets is None else offsets
        tapered = np.empty((self.count, fft_size(length)), np.float32)
        samples = self.samples[self._span(length)[0] :]
        _taper(samples, self.shift, offsets, np.float32(preemphasis), taper(window, length), tapered)
        return power_of(tapered)

    def _span(self, length: int, earlier: int = 0) -> tuple[int, int]:
        start = self.centre - length // 2 - earlier * self.shift
        stop = start + (earlier + self.count - 1) * self.shift + length
        if start < 1 or stop > len(self.samples):
            raise ValueError("the windows reach further than the feature's `reach` declares")
        return start, stop


@kernel
def _levels(samples: Array, shift: int, length: int, about_mean: bool, offsets: Array, energies: Array) -> None:
    for frame in range(len(offsets)):
        window, total, energy = samples[frame * shift :], np.float32(0), np.float32(0)
        for n in range(length if about_mean else 0):
            total += window[n]
        offset = np.float32(np.float64(total) / length)  # rounded once, so that a constant leaves exactly nothing
        for n in range(length):
            energy += (window[n] - offset) * (window[n] - offset)
        offsets[frame], energies[frame] = offset, energy


@kernel
def _taper(samples: Array, shift: int, offsets: Array, preemphasis: np.float32, shape: Array, tapered: Array) -> None:
    """w(n)·(y(n) − p·y(n−1)) with y = x − offset and y(−1) = y(0); then zeros."""
    for frame in range(len(tapered)):
        window, offset, row = samples[frame * shift :], offsets[frame], tapered[frame]
        row[0] = shape[0] * (window[0] - offset) * (1 - preemphasis)
        for n in range(1, len(shape)):
            row[n] = shape[n] * ((window[n] - offset) - preemphasis * (window[n - 1] - offset))
        row[len(shape) :] = 0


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
    if window == "rectangular" and length == size:
        return real_spectrum(windows.astype(np.float32, copy=False))
    tapered = np.empty((rows, size), np.float32)
    tapered[:, length:] = 0
    np.multiply(windows, taper(window, length), out=tapered[:, :length])
    return real_spectrum(tapered)


def power_spectra(signal: Signal, rate: int, grid: Grid, window: Window) -> Iterator[Array]:
    """|X(k)/size|² of the grid's own frames, a block at a time."""
    length = grid.length(rate)
    for frames in frame_blocks(signal, rate, grid, length // 2):
        yield frames.power(length, window)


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
