"""Copies of background speech as if through another microphone and room, in noise, or from another speaker."""

from fractions import Fraction
from typing import Annotated

import numpy as np
from msgspec import Meta

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.settings import Natural, Positive, Real, Settings
from phasevox.simulation.recording import Channel

NOISE_RIPPLE_DB = 8.0  # how far the noise is from white


class Augmentation(Settings, frozen=True, tag_field="type", tag="augmentation"):
    copies: Annotated[float, Meta(ge=0, le=20)] = 0.4  # of each recording; a fraction is the chance of one more
    ripple_db: Annotated[float, Meta(ge=0, le=20)] = 3.0
    reverberation_seconds: Annotated[float, Meta(ge=0, le=3)] = 0.0  # the longest RT60
    snr_db: tuple[Real, Real] = (15.0, 40.0)
    speeds: tuple[Annotated[float, Meta(ge=0.5, le=2)], ...] = ()  # each makes new speakers
    max_seconds: Positive = 30.0  # of a recording that is copied
    seed: Natural = 0

    def __post_init__(self) -> None:
        if self.snr_db[0] > self.snr_db[1] or 1 in self.speeds or len(set(self.speeds)) < len(self.speeds):
            raise InputError("snr_db must be [lowest, highest], and speeds must differ from 1 and from each other")

    def degraded(self, samples: Array, rate: int, rng: np.random.Generator) -> Array:
        """Through a random filter and room, with coloured noise, at the level that it had."""
        response = Channel.random(rng, rate, ripple_db=self.ripple_db, telephone=False).impulse_response
        if self.reverberation_seconds:
            response = np.convolve(response, _room(rng.uniform(0.2, 1) * self.reverberation_seconds, rate, rng))
        colour = Channel.random(rng, rate, ripple_db=NOISE_RIPPLE_DB, telephone=False).impulse_response
        heard, noise = _filtered(samples, response), _filtered(rng.standard_normal(len(samples), np.float32), colour)
        gain = 10 ** (-rng.uniform(*self.snr_db) / 20)
        return samples.std() * (heard / (heard.std() or 1) + gain * noise / (noise.std() or 1))


def at_speed(samples: Array, speed: float) -> Array:
    """Played faster or slower, which moves pitch and formants alike, as between two people."""
    from scipy.signal import resample_poly

    ratio = Fraction(speed).limit_denominator(100)
    return resample_poly(samples, ratio.denominator, ratio.numerator)


def _room(rt60: float, rate: int, rng: np.random.Generator) -> Array:
    """The direct sound, then noise that falls by 60 dB in `rt60` seconds and is 3 to 20 dB weaker in all."""
    seconds = np.arange(1, max(2, int(rt60 * rate))) / rate
    echoes = rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / rt60)
    return np.append(1, echoes / np.linalg.norm(echoes) * 10 ** (-rng.uniform(3, 20) / 20)).astype(np.float32)


def _filtered(samples: Array, response: Array) -> Array:
    from scipy.signal import oaconvolve

    return oaconvolve(samples, response)[: len(samples)]
