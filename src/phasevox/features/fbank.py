"""Log filter-bank energies, computed as Kaldi's compute-fbank-feats does."""

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import EPSILON, Frames, fft_size, spectrum
from phasevox.features.cepstrum import Filtered


class Fbank(Filtered, frozen=True, tag="fbank"):
    def compute(self, frames: Frames) -> Array:
        return log_filter_bank(self, frames.without_offset(self.length)[0])


def log_filter_bank(feature: Filtered, windows: Array) -> Array:
    """(frames, filters)."""
    size = fft_size(feature.length)
    power = np.abs(spectrum(_preemphasise(windows, feature.preemphasis), feature.window, size))
    power *= power
    return np.log(np.maximum(power @ feature.filter_bank * size**2, EPSILON))  # `spectrum` is X/size


def _preemphasise(windows: Array, coefficient: float) -> Array:
    """y(n) = x(n) − p·x(n−1) within each window, taking x(−1) = x(0)."""
    flat = windows.ravel()  # one long vector is faster than many rows; their first samples are mended below
    emphasised = np.empty(windows.shape, np.float32)
    np.multiply(flat[:-1], -coefficient, out=emphasised.ravel()[1:])
    emphasised[:, 0] = -coefficient * windows[:, 0]
    emphasised += windows
    return emphasised
