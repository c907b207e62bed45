"""Mel-frequency delta-phase (MFDP): Kanagasundaram, Dean and Sridharan (2012), section 2."""

import functools
from typing import ClassVar

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.dsp.angles import advances
from phasevox.dsp.framing import EPSILON, Frames, Window, fft_size, spectrum
from phasevox.features.cepstrum import Cepstral, cosine_transform


class DeltaPhase(Cepstral, frozen=True, tag="mfdp"):
    uses_phase: ClassVar[bool] = True

    window: Window = "rectangular"
    log: bool = True  # of the filter bank's output; the paper mentions none

    @property
    def reach(self) -> int:
        return self.length // 2 + self.grid.shift(self.sample_rate) + 1

    def compute(self, frames: Frames) -> Array:
        if (key := _without_log(self)) not in frames.shared:  # the paper's setup has it both ways
            frames.shared[key] = self.delta_phase(frames) @ self.filter_bank
        bands = frames.shared[key]
        return (np.log(np.maximum(bands, EPSILON)) if self.log else bands) @ cosine_transform(self)

    def delta_phase(self, frames: Frames) -> Array:
        """Eq. (2): |arg(Xₘ(k)·conj(Xₘ₋₁(k))·e^(−jωₖD))| as (frames, bins), D being the grid's shift."""
        size = fft_size(self.length)
        windows = frames.windows(self.length, earlier=1, preemphasis=self.preemphasis)
        return np.abs(advances(spectrum(windows, self.window, size), _steady_advance(size, frames.shift)))


@functools.cache
def _without_log(feature: DeltaPhase) -> DeltaPhase:
    return msgspec.structs.replace(feature, log=False)


@functools.cache
def _steady_advance(size: int, shift: int) -> Array:
    """e^(−jωₖD), which cancels the turn that a tone at bin k's centre makes between frames."""
    return np.exp(-2j * np.pi * np.arange(size // 2 + 1) * shift / size).astype(np.complex64)
