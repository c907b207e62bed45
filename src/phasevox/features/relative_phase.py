"""Relative phase: Wang, Ohtsuka and Nakagawa (2009), section 2."""

import functools
from typing import ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasevox.compute import Array
from phasevox.dsp.framing import Frames, Milliseconds, Window, WindowSamples, taper
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.settings import Count, Fraction, Positive


class RelativePhase(Feature, frozen=True, tag="relative_phase"):
    uses_phase: ClassVar[bool] = True

    representation: Literal["cos_sin", "theta"] = "cos_sin"
    base_hz: Positive = 1000.0
    first_bin: Count = 1
    last_bin: Count = 12
    dft_samples: WindowSamples = 256
    window: Window = "hamming"
    window_samples: WindowSamples = 200
    preemphasis: Fraction = 0.97
    remove_dc_offset: bool = True
    pitch_synchronous: bool = False
    pitch_search_ms: Milliseconds = 2.5
    ignore_polarity: bool = False

    def __post_init__(self) -> None:
        if not self.first_bin <= self.last_bin <= self.dft_samples // 2:
            raise InputError(f"first_bin and last_bin must rise within 1 to {self.dft_samples // 2}")
        if self.window_samples > self.dft_samples:
            raise InputError(f"window_samples ({self.window_samples}) exceeds dft_samples ({self.dft_samples})")
        if self.ignore_polarity and not self.pitch_synchronous:
            raise InputError("ignore_polarity needs `pitch_synchronous: true`")
        if self.base_hz >= self.sample_rate / 2:
            raise InputError(f"base_hz must lie below half the sample_rate ({self.sample_rate / 2:g} Hz)")

    @property
    def bins(self) -> Array:
        return np.arange(self.first_bin, self.last_bin + 1, dtype=np.float32)

    @property
    def base_bin(self) -> float:
        return self.base_hz * self.dft_samples / self.sample_rate

    @property
    def search_samples(self) -> int:
        return int(self.pitch_search_ms * self.sample_rate / 1000) if self.pitch_synchronous else 0

    @property
    def reach(self) -> int:
        return self.window_samples // 2 + self.search_samples + 1

    def compute(self, frames: Frames) -> Array:
        # Adding zero turns −0 into +0, so that a silent bin has phase 0 and never ±π.
        imaginary, real = np.split(self._windows(frames) @ _dft_columns(self) + 0, 2, axis=1)
        theta = np.arctan2(imaginary, real)
        # Eq. (3): θ̃(k) = θ(k) + (k/b)·(π/4 − θ(b)), which turns the base bin b to π/4.
        relative = theta[:, :-1] + self.bins / self.base_bin * (np.pi / 4 - theta[:, -1:])
        cos, sin = np.cos(relative), np.sin(relative)  # eq. (6)
        return np.hstack([cos, sin]) if self.representation == "cos_sin" else np.arctan2(sin, cos)

    def _windows(self, frames: Frames) -> Array:
        length, search = self.window_samples, self.search_samples
        wide = frames.windows(length + 2 * search, preemphasis=self.preemphasis)
        if not search:
            return np.ascontiguousarray(wide)
        # Pseudo pitch synchronisation: centre each window on the largest sample near the grid's centre.
        moves = np.abs(wide[:, length // 2 :][:, : 2 * search + 1]).argmax(axis=1)
        windows = sliding_window_view(wide, length, axis=1)[np.arange(len(wide)), moves]
        # Swapped wires negate a recording, which turns every bin by π. Make that sample positive either way.
        return windows * np.sign(windows[:, length // 2, None]) if self.ignore_polarity else windows


@functools.cache
def _dft_columns(feature: RelativePhase) -> Array:
    """The tapered DFT at the wanted bins and then the base, as [imaginary | real] columns.

    So few bins are wanted that one product beats an FFT.
    """
    bins = np.append(feature.bins, feature.base_bin)
    angles = -2 * np.pi / feature.dft_samples * np.outer(np.arange(feature.window_samples), bins)
    columns = np.hstack([np.sin(angles), np.cos(angles)])
    columns *= taper(feature.window, feature.window_samples)[:, None]
    if feature.remove_dc_offset:  # subtracting a window's mean is linear, so it folds into the columns
        columns -= columns.mean(axis=0)
    return columns.astype(np.float32)
