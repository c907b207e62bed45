"""The filter bank and DCT that turn any per-bin quantity into a few cepstral coefficients."""

import functools
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from phasevox.compute import Array
from phasevox.dsp.framing import Window, WindowSamples, triangles
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.settings import Count, Fraction, NonNegative, Real


class Filtered(Feature, frozen=True):
    """The options of a window and its filter bank, under Kaldi's names."""

    window: Window = "povey"
    window_samples: WindowSamples | None = None  # the grid's frame length if not given
    preemphasis: Fraction = 0.97
    frequency_scale: Literal["mel", "linear"] = "mel"
    num_mel_bins: Annotated[int, Meta(ge=3, le=1024)] = 23
    low_freq: NonNegative = 20.0
    high_freq: Real = 0.0  # zero or less: an offset from the Nyquist frequency

    def __post_init__(self) -> None:
        if not self.low_freq < self.top_freq <= self.sample_rate / 2:
            raise InputError(
                f"low_freq and high_freq give the band {self.low_freq:g} to {self.top_freq:g} Hz, "
                f"which must rise and end by half the sample_rate ({self.sample_rate / 2:g} Hz)"
            )
        if not self.filter_bank.any(axis=0).all():
            raise InputError(
                f"num_mel_bins ({self.num_mel_bins}) leaves a filter with no DFT bin; use fewer, or a longer window"
            )

    @property
    def length(self) -> int:
        return self.window_samples or self.grid.length(self.sample_rate)

    @property
    def reach(self) -> int:
        return self.length // 2 + 1

    @property
    def filter_bank(self) -> Array:
        band, on_mel = (self.low_freq, self.top_freq), self.frequency_scale == "mel"
        return triangles(self.sample_rate, self.length, *band, self.num_mel_bins, on_mel=on_mel)

    @property
    def top_freq(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_rate / 2 + self.high_freq


class Cepstral(Filtered, frozen=True):
    num_ceps: Count = 13  # counting c0
    keep_c0: bool = True

    def __post_init__(self) -> None:
        if not 1 - self.keep_c0 < self.num_ceps <= self.num_mel_bins:
            raise InputError(
                f"num_ceps ({self.num_ceps}) must leave a coefficient and not exceed num_mel_bins ({self.num_mel_bins})"
            )
        super().__post_init__()


def cosine_transform(feature: Cepstral, lifter: float = 0.0) -> Array:
    return dct_basis(feature.num_mel_bins, 0 if feature.keep_c0 else 1, feature.num_ceps, lifter)


@functools.cache
def dct_basis(filters: int, first: int, stop: int, lifter: float = 0.0) -> Array:
    """(filters, coefficients): the orthonormal DCT-II, with coefficient i scaled by 1 + L/2·sin(πi/L)."""
    order = np.arange(first, stop)
    basis = np.cos(np.pi / filters * np.outer(np.arange(filters) + 0.5, order))
    basis *= np.sqrt(np.where(order == 0, 1, 2) / filters)
    if lifter:
        basis *= 1 + lifter / 2 * np.sin(np.pi * order / lifter)
    return basis.astype(np.float32)
