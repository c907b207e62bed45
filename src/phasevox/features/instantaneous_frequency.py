"""Instantaneous-frequency cepstra, after Vijayan, Reddy and Murty (2016)."""

import functools
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.lib.stride_tricks import sliding_window_view

from phasevox.compute import Array
from phasevox.dsp.angles import advances
from phasevox.dsp.framing import Frames, Milliseconds
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.features.cepstrum import dct_basis
from phasevox.settings import Count, NonNegative, Real

DEVIATIONS = 3.5  # at which a band's Gaussian window is cut off


class InstantaneousFrequency(Feature, frozen=True, tag="instantaneous_frequency"):
    """Band k is zₖ(t) = Σ g(n)·x(t + n)·e^(−jωₖn), for a Gaussian g. Only the angle of zₖ is used."""

    uses_phase: ClassVar[bool] = True
    bands: Annotated[int, Meta(ge=2, le=256)] = 40
    low_freq: NonNegative = 100.0
    high_freq: Real = -100.0  # zero or less: an offset from the Nyquist frequency
    width_hz: Annotated[float, Meta(ge=10, le=2000)] = 133.0  # the deviation of each band's response
    steps: Annotated[int, Meta(ge=1, le=80)] = 8  # at which the angle is taken, in each shift of the grid
    window_ms: Milliseconds = 25.0
    num_ceps: Count = 20

    def __post_init__(self) -> None:
        if self.grid.shift(self.sample_rate) % self.steps:
            raise InputError(f"steps must divide the grid's shift of {self.grid.shift(self.sample_rate)} samples")
        if not self.low_freq < self.centres[-1] <= self.sample_rate / 2 + 1e-6 or self.num_ceps > self.bands:
            raise InputError(
                "low_freq and high_freq must rise within half the sample_rate, and num_ceps not exceed bands"
            )

    @property
    def centres(self) -> Array:
        top = self.high_freq if self.high_freq > 0 else self.sample_rate / 2 + self.high_freq
        return np.linspace(self.low_freq, top, self.bands)

    @property
    def step(self) -> int:
        """In samples."""
        return self.grid.shift(self.sample_rate) // self.steps

    @property
    def span(self) -> int:
        """The steps that a frame covers."""
        return max(round(self.window_ms * self.sample_rate / 1000 / self.step), 1)

    @property
    def reach(self) -> int:
        return (self.span * self.step + len(_analysers(self)[0])) // 2 + 2

    def compute(self, frames: Frames) -> Array:
        return self.frequencies(frames) @ dct_basis(self.bands, 0, self.num_ceps)

    def frequencies(self, frames: Frames) -> Array:
        """(frames, bands): over a frame, the mean of each band's frequency less its centre, in widths."""
        filters, steady = _analysers(self)
        count = (frames.count - 1) * self.steps + self.span + 1
        steps = Frames(frames.samples, frames.centre - self.span * self.step // 2, self.step, count)
        bands = np.ascontiguousarray(steps.windows(len(filters))) @ filters
        radians = advances(bands.view(np.complex64), steady)
        windows = sliding_window_view(radians, self.span, axis=0)[:: self.steps].transpose(0, 2, 1)
        weights = np.hamming(self.span) / np.hamming(self.span).sum()
        return (weights * self.sample_rate / (2 * np.pi * self.step * self.width_hz)).astype(np.float32) @ windows


@functools.cache
def _analysers(feature: InstantaneousFrequency) -> tuple[Array, Array]:
    """(taps, real and imaginary by turns); and e^(−jωₖD), which cancels a step's turn at a band's centre."""
    deviation = feature.sample_rate / (2 * np.pi * feature.width_hz)
    n = np.arange(-int(DEVIATIONS * deviation), int(DEVIATIONS * deviation) + 1)
    omega, window = 2 * np.pi * feature.centres / feature.sample_rate, np.exp(-0.5 * (n / deviation) ** 2)
    filters = window[:, None] * np.exp(-1j * np.outer(n, omega))
    filters -= np.outer(window, filters.sum(axis=0)) / window.sum()  # so that an offset reaches no band
    steady = np.exp(-1j * omega * feature.step).astype(np.complex64)
    return (filters / len(n)).astype(np.complex64).view(np.float32), steady
