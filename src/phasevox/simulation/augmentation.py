"""Which copies of background speech to make: degraded ones, and some as if from another speaker."""

import zlib
from fractions import Fraction
from typing import Annotated

import numpy as np
from msgspec import Meta

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.settings import Natural, Positive
from phasevox.simulation.degradation import Degradation


class Augmentation(Degradation, frozen=True, tag_field="type", tag="augmentation"):
    copies: Annotated[float, Meta(ge=0, le=20)] = 0.4  # of each recording; a fraction is the chance of one more
    speeds: tuple[Annotated[float, Meta(ge=0.5, le=2)], ...] = ()  # each makes new speakers
    max_seconds: Positive = 30.0  # of a recording that is copied
    seed: Natural = 0
    shared: dict[str, Degradation] = {}  # noqa: RUF012 conditions that both sides of a development trial are put in

    def __post_init__(self) -> None:
        super().__post_init__()
        if 1 in self.speeds or len(set(self.speeds)) < len(self.speeds):
            raise InputError("speeds must differ from 1 and from each other")

    def alterations(self, utterance: str) -> list[str]:
        """The names of a training utterance's copies."""
        count = int(self.copies + self._rng(utterance).random())
        return [f"degraded={number + 1}" for number in range(count)] + [f"speed={speed}" for speed in self.speeds]

    def altered(self, samples: Array, rate: int, utterance: str, alteration: str) -> Array:
        """One of those copies, or that in a `shared=NAME` condition. Each depends on no other."""
        kind, _, value = alteration.partition("=")
        rng = self._rng(utterance)
        if kind == "speed":
            return at_speed(samples, float(value))
        if kind == "shared":
            return self.shared[value].degraded(samples, rate, self._rng(value), rng)
        rng.random()  # the draw that counted the copies
        for _ in range(1, int(value)):
            (rng,) = rng.spawn(1)
        return self.degraded(samples, rate, rng, rng)

    def _rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])


def at_speed(samples: Array, speed: float) -> Array:
    """Played faster or slower, which moves pitch and formants alike, as between two people."""
    from scipy.signal import resample_poly

    ratio = Fraction(speed).limit_denominator(100)
    return resample_poly(samples, ratio.denominator, ratio.numerator)
