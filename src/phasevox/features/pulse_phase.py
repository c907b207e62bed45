"""Pulse phase: the shape of one glottal pulse, in a short window on a peak of the residual."""

import functools
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.lib.stride_tricks import sliding_window_view

from phasevox.compute import Array
from phasevox.dsp.excitation import Excitation, reach_of_excitation
from phasevox.dsp.framing import Frames
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.settings import Positive

ShortMilliseconds = Annotated[float, Meta(ge=2, le=16)]


class PulsePhase(Feature, frozen=True, tag="pulse_phase"):
    uses_phase: ClassVar[bool] = True
    window_ms: ShortMilliseconds = 6.0
    pitch_search_ms: Annotated[float, Meta(ge=1, le=10)] = 5.0
    bins: Annotated[int, Meta(ge=1, le=64)] = 12
    spacing_hz: Positive = 166.0

    def __post_init__(self) -> None:
        if self.bins * self.spacing_hz >= self.sample_rate / 2:
            raise InputError(f"bins × spacing_hz must stay below half the sample_rate ({self.sample_rate / 2:g} Hz)")

    @property
    def reach(self) -> int:
        return reach_of_excitation(self.sample_rate)

    def compute(self, frames: Frames) -> Array:
        """[cos θ, sin θ] at each multiple of the spacing, with time counted from the peak."""
        residuals, columns = Excitation.of(frames, self.sample_rate).residuals, _dft_columns(self)
        centre, search = residuals.shape[1] // 2, int(self.pitch_search_ms * self.sample_rate / 1000)
        peaks = centre - search + residuals[:, centre - search : centre + search + 1].argmax(axis=1)
        pulses = sliding_window_view(residuals, len(columns), axis=1)[np.arange(len(peaks)), peaks - len(columns) // 2]
        parts = (pulses @ columns).reshape(len(pulses), 2, -1)
        return (parts / np.maximum(np.hypot(parts[:, :1], parts[:, 1:]), 1e-20)).reshape(len(pulses), -1)


@functools.cache
def _dft_columns(feature: PulsePhase) -> Array:
    """[real | imaginary], under a Hann window."""
    half = int(feature.window_ms * feature.sample_rate / 2000)
    seconds = np.arange(-half, half + 1) / feature.sample_rate
    angles = -2 * np.pi * np.outer(seconds, feature.spacing_hz * np.arange(1, feature.bins + 1))
    return (np.hstack([np.cos(angles), np.sin(angles)]) * np.hanning(2 * half + 3)[1:-1, None]).astype(np.float32)
