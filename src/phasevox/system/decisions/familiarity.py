"""Whether a recording is like those that a model was validated on, by the levels in its bands and how they move."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import Grid, power_spectra, triangles
from phasevox.dsp.signal import Signal
from phasevox.speech.survey import Survey

BANDS, BANDS_POOLED = 24, 3
LOW_HZ, HIGHEST_HZ = 50, 7600
FLOOR = -16  # of a band's log power, below a loud frame's total
LAG_FRAMES = 3
# What each row of a profile is most sensitive to.
SPECTRUM = "another microphone, line or manner of speaking"
RANGE = "noise, compression or denoising"
MOVEMENT = "echo or noise"
NARROWBAND = "telephone bandwidth"
ASPECTS = (SPECTRUM, RANGE, RANGE, MOVEMENT, MOVEMENT, MOVEMENT, MOVEMENT)
FILLED, DROWNED = (5, 7), (2.3, 3.3)  # how far a band's log power falls between sounds; 8 or more if clean

FAMILIAR_SHARE = 0.9  # of other people's recordings, made like the known ones
UNSTEADY_SECONDS = 3.0  # a recording this short strays twice as far by chance
SHRINKAGE_PEOPLE = 5
SHARING_RANGE = (0.1, 0.7)  # as shares of the limit
FOLDS = 10
REMEMBERED = 2000  # profiles


@dataclass(frozen=True)
class Traits:
    """What a recording, or an enrolment as a whole, is like, whoever is speaking."""

    seconds: float
    profile: tuple[float, ...] = ()
    is_narrowband: bool = False
    has_several_voices: bool = False
    self_score: float = 0.0  # the steady score of one half of its speech against the other
    self_reliability: float = 0.0  # of that trial; 0 if it was not made

    @property
    def echo(self) -> float:
        """From 0 to 1: how far the gaps in the speech are filled in every band, though noise drowns none."""
        if not self.profile:
            return 0.0
        depths = np.sort(np.reshape(self.profile, (len(ASPECTS), -1))[1])
        return float(np.interp(np.median(depths), FILLED, (1, 0)) * np.interp(depths[:3].mean(), DROWNED, (0, 1)))

    @classmethod
    def pooled(cls, recordings: Sequence[Traits]) -> Traits:
        """What holds for most of their speech."""
        seconds = np.array([traits.seconds for traits in recordings])
        shares = seconds / seconds.sum()
        return cls(
            float(seconds.sum()),
            tuple((shares @ np.array([traits.profile for traits in recordings])).tolist()),
            bool(shares @ [traits.is_narrowband for traits in recordings] > 0.5),
        )


def profile(signal: Signal, rate: int, survey: Survey) -> tuple[float, ...]:
    """Of the speech, in each band: the peak level, two ranges below it, and four measures of its change."""
    grid = Grid(snip_edges=False)
    filters = triangles(rate, grid.length(rate), LOW_HZ, min(HIGHEST_HZ, 0.475 * rate), BANDS)
    power = np.concatenate([powers @ filters for powers in power_spectra(signal, rate, grid, "hamming")]) + 1e-20
    is_speech = survey.at(grid.centres(len(signal), rate), rate)
    levels = np.logaddexp(np.log(power / np.quantile(power[is_speech].sum(axis=1), 0.9)), FLOOR)

    def changes(lag: int) -> Array:
        return (levels - np.roll(levels, lag, axis=0))[is_speech]

    low, middle, high = np.quantile(levels[is_speech], [0.1, 0.5, 0.9], axis=0)
    fall, lower, upper, rise = np.quantile(changes(LAG_FRAMES), [0.05, 0.25, 0.75, 0.95], axis=0)
    rows = np.array([high, high - low, high - middle, fall, rise, upper - lower, np.abs(changes(1)).mean(axis=0)])
    return tuple(rows.reshape(-1, BANDS_POOLED).mean(axis=1).tolist())


@dataclass(frozen=True)
class Familiarity:
    """A Gaussian over the profiles of known recordings, and how far from its mean other people's like them lie."""

    mean: list[float]
    deviations: list[float]
    whitening: list[list[float]]  # of standardised profiles
    limit: float
    narrowband_share: float
    one_voice: float = 0.0  # how far a new person's recordings often depart in one direction, just for being theirs

    @classmethod
    def fit(cls, recordings: Sequence[Traits], speakers: Sequence[str]) -> Familiarity:
        """Of two or more speakers. The limit comes from each one's distances while they are left out."""
        profiles = np.array([traits.profile for traits in recordings])
        names, person = np.unique(speakers, return_inverse=True)
        distances, products = list[float](), list[float]()
        for fold in range(min(FOLDS, len(names))):
            others = cls._gaussian(profiles[person % FOLDS != fold], len(names))
            for number in range(fold, len(names), FOLDS):
                theirs = [recordings[index] for index in np.flatnonzero(person == number).tolist()]
                distances += map(others.distance, theirs)
                products += [others._product(first, second) for first, second in itertools.pairwise(theirs)]
        return replace(
            cls._gaussian(profiles, len(names)),
            limit=max(float(np.quantile(distances, FAMILIAR_SHARE)), 1),
            narrowband_share=float(np.mean([traits.is_narrowband for traits in recordings])),
            one_voice=float(np.median(products or [0])),
        )

    @classmethod
    def _gaussian(cls, profiles: Array, people: int) -> Familiarity:
        mean, deviations = profiles.mean(axis=0), np.maximum(profiles.std(axis=0), 0.01)
        standard, shrinkage = (profiles - mean) / deviations, max(SHRINKAGE_PEOPLE / (SHRINKAGE_PEOPLE + people), 0.05)
        correlation = (1 - shrinkage) * standard.T @ standard / len(standard) + shrinkage * np.eye(len(mean))
        whitening = np.linalg.cholesky(np.linalg.inv(correlation))
        return cls(mean.tolist(), deviations.tolist(), whitening.round(5).tolist(), limit=1, narrowband_share=0)

    def distance(self, traits: Traits) -> float:
        """Mahalanobis's, squared, and scaled to what a long recording would show."""
        whitened = self._whitened(traits)
        return float(whitened @ whitened) / (1 + UNSTEADY_SECONDS / traits.seconds)

    def strangeness(self, traits: Traits) -> str | None:
        """What seems to make it unlike the known recordings, if it is."""
        if traits.is_narrowband and self.narrowband_share < 1 - FAMILIAR_SHARE:
            return NARROWBAND
        if self.distance(traits) <= self.limit:
            return None
        by_aspect = (self._standard(traits) ** 2).reshape(len(ASPECTS), -1).mean(axis=1)
        return f"perhaps {ASPECTS[by_aspect.argmax()]}"

    def sharing(self, first: Traits, second: Traits) -> float:
        """How far both depart from the known recordings in one direction: 0 if hardly, and from 1 plainly."""
        return self._graded(self._product(first, second))

    @property
    def sharing_of_one_voice(self) -> float:
        return self._graded(self.one_voice)

    def _graded(self, product: float) -> float:
        hardly, plainly = SHARING_RANGE
        return (product / self.limit - hardly) / (plainly - hardly)

    def _product(self, first: Traits, second: Traits) -> float:
        return float(self._whitened(first) @ self._whitened(second))

    def _standard(self, traits: Traits) -> Array:
        return (np.array(traits.profile) - self.mean) / self.deviations

    def _whitened(self, traits: Traits) -> Array:
        """Remembered, since a decision asks about each person of a set many times."""
        if (whitened := self._remembered.get(traits.profile)) is None:
            if len(self._remembered) >= REMEMBERED:
                self._remembered.clear()
            whitened = self._remembered[traits.profile] = self._standard(traits) @ self._whitening
        return whitened

    @functools.cached_property
    def _remembered(self) -> dict[tuple[float, ...], Array]:
        return {}

    @functools.cached_property
    def _whitening(self) -> Array:
        return np.array(self.whitening)
