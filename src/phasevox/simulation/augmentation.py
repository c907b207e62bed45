"""Which copies of background speech to make: degraded ones, and some as if from another speaker."""

from fractions import Fraction
from typing import Annotated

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


def at_speed(samples: Array, speed: float) -> Array:
    """Played faster or slower, which moves pitch and formants alike, as between two people."""
    from scipy.signal import resample_poly

    ratio = Fraction(speed).limit_denominator(100)
    return resample_poly(samples, ratio.denominator, ratio.numerator)
