"""Mel-frequency delta-phase (MFDP): Kanagasundaram, Dean and Sridharan (2012), section 2."""

import functools
from typing import ClassVar

import numpy as np

from phasevox.compute import Array, kernel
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
        bands = self.delta_phase(frames) @ self.filter_bank
        return (np.log(np.maximum(bands, EPSILON)) if self.log else bands) @ cosine_transform(self)

    def delta_phase(self, frames: Frames) -> Array:
        """Eq. (2): |arg(Xₘ(k)·conj(Xₘ₋₁(k))·e^(−jωₖD))| as (frames, bins), D being the grid's shift."""
        size = fft_size(self.length)
        windows = frames.windows(self.length, earlier=1, preemphasis=self.preemphasis)
        radians = np.empty((frames.count, size // 2 + 1), np.float32)
        _absolute_advance(spectrum(windows, self.window, size), _steady_advance(size, frames.shift), radians)
        return radians


@functools.cache
def _steady_advance(size: int, shift: int) -> Array:
    """e^(−jωₖD), which cancels the turn that a tone at bin k's centre makes between frames."""
    return np.exp(-2j * np.pi * np.arange(size // 2 + 1) * shift / size).astype(np.complex64)


@kernel
def _absolute_advance(spectra: Array, steady: Array, radians: Array) -> None:
    # libm's atan2 does not vectorise, and would cost ten times the FFT.
    f = np.float32
    for m in range(radians.shape[0]):
        for k in range(radians.shape[1]):
            z = spectra[m + 1, k] * spectra[m, k].conjugate() * steady[k]
            x, y = abs(z.real), abs(z.imag)
            t = min(x, y) / max(x, y, f(1e-30))
            s = t * t
            # arctan t on [0, 1]: a least-squares odd polynomial, within 1e-6 radians.
            p = f(0.07981017) + s * (f(-0.03372501) + s * f(0.00684231))
            angle = t * (f(0.99999663) + s * (f(-0.33318301) + s * (f(0.198132) + s * (f(-0.13247467) + s * p))))
            angle = f(np.pi / 2) - angle if y > x else angle
            radians[m, k] = f(np.pi) - angle if z.real < 0 else angle
