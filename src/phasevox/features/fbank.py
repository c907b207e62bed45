"""Log filter-bank energies, computed as Kaldi's compute-fbank-feats does."""

import functools

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import EPSILON, Frames, fft_size
from phasevox.features.cepstrum import Filtered


class Fbank(Filtered, frozen=True, tag="fbank"):
    def compute(self, frames: Frames) -> Array:
        return log_filter_bank(self, frames, frames.levels(self.length)[0])


def log_filter_bank(feature: Filtered, frames: Frames, offsets: Array) -> Array:
    """(frames, filters)."""
    power = frames.power(feature.length, feature.window, offsets, feature.preemphasis)
    bands = power @ _scaled_bank(feature)
    bands.clip(EPSILON, np.inf, out=bands)  # three times as fast as np.maximum
    return np.log(bands, out=bands)[:, : feature.num_mel_bins]


@functools.cache
def _scaled_bank(feature: Filtered) -> Array:
    """For the power of X/size. Empty filters fill it to a width that BLAS multiplies a third faster."""
    return np.pad(feature.filter_bank * fft_size(feature.length) ** 2, [(0, 0), (0, -feature.num_mel_bins % 16)])
