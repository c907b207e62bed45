"""What happens to a voice on its way into a file: a channel, and noise."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array

TAPS = 128
LEVEL = 2000  # the speech's root mean square, on the 16-bit scale


@dataclass(frozen=True)
class Channel:
    impulse_response: Array
    snr_db: float

    @classmethod
    def random(cls, rng: np.random.Generator, rate: int, *, ripple_db: float, telephone: bool) -> Channel:
        """A minimum-phase filter with a smooth random response; a telephone passes about 300 to 3400 Hz."""
        hz = np.fft.rfftfreq(4 * TAPS, 1 / rate)
        order = np.arange(1, 9)
        decibels = np.cos(np.outer(hz / hz[-1], np.pi * order)) @ (ripple_db * rng.standard_normal(8) / np.sqrt(order))
        if telephone:
            low, high = rng.uniform(200, 350), rng.uniform(3200, 3700)
            decibels -= 10 * np.log10(1 + (low / np.maximum(hz, 40)) ** 4 + (hz / high) ** 24)
        cepstrum = np.fft.irfft(decibels * np.log(10) / 20)
        cepstrum[1 : 2 * TAPS] *= 2  # folding the cepstrum onto positive time gives minimum phase
        cepstrum[2 * TAPS + 1 :] = 0
        response = np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:TAPS]
        return cls(response.astype(np.float32), rng.uniform(22, 35) if telephone else rng.uniform(36, 40))

    def record(self, samples: Array, rng: np.random.Generator) -> Array:
        """16-bit samples."""
        heard = np.convolve(samples, self.impulse_response)[: len(samples)]
        noise = (rng.random(len(heard), np.float32) - 0.5) * np.float32(np.sqrt(12) * 10 ** (-self.snr_db / 20))
        return np.rint(LEVEL * (heard / heard.std() + noise)).clip(-32768, 32767).astype(np.int16)
