"""Mel-frequency cepstral coefficients, computed as Kaldi's compute-mfcc-feats does."""

import zlib

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import Frames, log_energy
from phasevox.features.cepstrum import Cepstral, cosine_transform
from phasevox.features.fbank import log_filter_bank
from phasevox.settings import Fraction, NonNegative


class Mfcc(Cepstral, frozen=True, tag="mfcc"):
    dither: NonNegative = 0.0
    remove_dc_offset: bool = True
    cepstral_lifter: NonNegative = 22.0
    use_energy: bool = True  # the frame's log energy in place of c0
    energy_floor: NonNegative = 0.0
    root: Fraction = 0.0  # r in (Eʳ − 1)/r, which tends to ln E; above 0, noise in quiet bands counts for less

    def compute(self, frames: Frames) -> Array:
        windows, log_energies = self._windows(frames)
        bands = log_filter_bank(self, windows)
        bands = np.expm1(self.root * bands) / self.root if self.root else bands
        cepstra = bands @ cosine_transform(self, self.cepstral_lifter)
        if self.use_energy and self.keep_c0:
            cepstra[:, 0] = np.maximum(log_energies, np.log(self.energy_floor)) if self.energy_floor else log_energies
        return cepstra

    def _windows(self, frames: Frames) -> tuple[Array, Array]:
        """With their log energies."""
        if self.remove_dc_offset and not self.dither:
            return frames.without_offset(self.length)
        windows = frames.windows(self.length)
        if self.dither:
            # Seeded by the audio, so that no job count or line order can change the features.
            rng = np.random.default_rng(zlib.crc32(windows.tobytes()))
            windows = windows + self.dither * rng.standard_normal(windows.shape, np.float32)
        if self.remove_dc_offset:
            windows = windows - windows.mean(axis=1, keepdims=True)
        return windows, log_energy(windows)
