"""Mel-frequency cepstral coefficients, computed as Kaldi's compute-mfcc-feats does."""

import zlib

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import Frames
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
        frames = self._dithered(frames) if self.dither else frames
        offsets, log_energies = frames.levels(self.length, about_mean=self.remove_dc_offset)
        bands = log_filter_bank(self, frames, offsets)
        bands = np.expm1(self.root * bands) / self.root if self.root else bands
        cepstra = bands @ cosine_transform(self, self.cepstral_lifter)
        if self.use_energy and self.keep_c0:
            cepstra[:, 0] = np.maximum(log_energies, np.log(self.energy_floor)) if self.energy_floor else log_energies
        return cepstra

    def _dithered(self, frames: Frames) -> Frames:
        """Each window has its own noise, so they are laid end to end."""
        windows = frames.windows(self.length)
        # Seeded by the audio, so that no job count or line order can change the features.
        rng = np.random.default_rng(zlib.crc32(windows.tobytes()))
        noisy = windows + self.dither * rng.standard_normal(windows.shape, np.float32)
        return Frames(np.pad(noisy.ravel(), (1, 0)), 1 + self.length // 2, self.length, frames.count)
