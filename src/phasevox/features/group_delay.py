"""Modified group delay cepstra: Hegde, Murthy and Gadde (2007)."""

import functools
from typing import ClassVar

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import EPSILON, Frames, Window, fft_size, spectrum
from phasevox.features.cepstrum import Cepstral, cosine_transform
from phasevox.settings import Count, Fraction


class GroupDelay(Cepstral, frozen=True, tag="group_delay"):
    uses_phase: ClassVar[bool] = True

    window: Window = "hamming"
    alpha: Fraction = 0.2
    gamma: Fraction = 0.9  # the further below 1, the more of the magnitude is left in
    smoothing_ceps: Count = 20  # of the spectrum that divides

    def compute(self, frames: Frames) -> Array:
        filters = self.filter_bank
        return self.group_delay(frames) @ (filters / filters.sum(axis=0)) @ cosine_transform(self)

    def group_delay(self, frames: Frames) -> Array:
        """sign(τ)·|τ|^α as (frames, bins), where τ = Re(Y·conj X)/S^2γ and Y is the DFT of n·x(n).

        With S = |X| and γ = 1, τ is −dθ/dω. A smoothed S keeps it finite near the spectrum's zeros.
        """
        size, windows = fft_size(self.length), frames.windows(self.length, preemphasis=self.preemphasis)
        x = spectrum(windows, self.window, size)
        y = spectrum(windows * np.arange(self.length, dtype=np.float32), self.window, size)
        to_cepstrum, to_spectrum = _low_quefrencies(size, self.smoothing_ceps)
        smoothed = np.log(np.maximum(np.abs(x), EPSILON)) @ to_cepstrum @ to_spectrum
        delay = (x.real * y.real + x.imag * y.imag) * np.exp(-2 * self.gamma * smoothed)
        return np.copysign(np.abs(delay) ** self.alpha, delay)


@functools.cache
def _low_quefrencies(size: int, count: int) -> tuple[Array, Array]:
    """From half a log spectrum to its first real cepstral coefficients, and back."""
    count, half = min(count, size // 2 + 1), size // 2 + 1
    cosines = np.cos(2 * np.pi / size * np.outer(np.arange(half), np.arange(count)))
    mirrored = np.where(np.arange(half) % (size // 2), 2, 1)  # all but the two ends stand for a pair
    return (cosines * mirrored[:, None] / size).astype(np.float32), (cosines * mirrored[:count]).T.astype(np.float32)
