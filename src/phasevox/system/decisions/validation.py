"""What people whom a model never trained on have shown of it, which is all that its decisions may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.calibration import Calibration
from phasevox.system.decisions.familiarity import Familiarity, Traits

SHARED_FALSE_ACCEPTS = 0.05  # of impostors who share a degradation with their target
ONE_VOICE_ALLOWED = 1.7  # times the sharing that one voice usually shows
UNKNOWN_SHARING = 0.5
ENOUGH_FOR_A_TAIL = 200  # trials


@dataclass(frozen=True)
class Strangers:
    """The steady scores of different people against each other."""

    mean: float
    deviation: float  # of a Gaussian with their upper tail, if that is plainly the shorter one
    shared_rise: float = 0.0  # above the mean, for each unit of reliability, that few reach even in a shared condition
    spread: float = 0.0  # their plain deviation

    @classmethod
    def fit(cls, scores: Array) -> Strangers:
        mean, spread = float(scores.mean()), float(scores.std())
        upper = (float(np.quantile(scores, 0.99)) - mean) / 2.326
        return cls(mean, upper if len(scores) >= ENOUGH_FOR_A_TAIL and upper < 0.8 * spread else spread, spread=spread)

    def sharing(self, scores: Array, reliabilities: Array) -> Strangers:
        """With the scores of strangers who were put in the same room, noise or line."""
        rise = np.quantile((scores - self.mean) / reliabilities, 1 - SHARED_FALSE_ACCEPTS)
        return replace(self, shared_rise=float(rise))


@dataclass(frozen=True)
class TrainedOn:
    """A voice that is enrolled from the very recordings that trained the model scores on a scale apart.

    These are of such voices, against their own other recordings and against people who were never trained on.
    """

    likenesses: tuple[float, float]  # to the cohort: the most that a new voice has, and what such a voice has
    calibration: Calibration  # only to place the threshold
    strangers: Strangers

    def share(self, likeness: float) -> float:
        """How much of a voice was trained on."""
        return float(np.interp(likeness, self.likenesses, (0, 1)))


@dataclass(frozen=True)
class Validation:
    """By default, that of a model of format 1, which recorded none."""

    people: int | None = None
    strangers: Strangers | None = None
    familiarity: Familiarity | None = None
    reliability: float | None = None  # of the trials that placed the threshold, where the scores are not calibrated
    jackknife: list[Calibration] = field(default_factory=list)  # each without one group of the people
    trained_on: TrainedOn | None = None

    def sharing(self, voice: Traits, test: Traits, others: Sequence[Traits], kept: float) -> float:
        """From 0 to 1: how much of an unfamiliar condition the two may share.

        kept : how much of it still counts if the others share it too, and so show part of its effect.
        """
        if not self.familiarity:
            return UNKNOWN_SHARING
        sharing = self.familiarity.sharing(voice, test)
        if others:
            common = max(float(np.median([self.familiarity.sharing(other, test) for other in others])), 0)
            # To a model that was trained on few people, any new voice is a condition of its own.
            allowed = ONE_VOICE_ALLOWED * max(self.familiarity.sharing_of_one_voice, 0) if self.trained_on else 0
            sharing = max(sharing - common - allowed, kept * min(common - allowed, 1))
        return float(np.clip(sharing, 0, 1))

    def interval(self, llr: float, fused: float, reliability: float) -> tuple[float, float] | None:
        """95%, of a log-likelihood ratio: Student's t, on the variance (n − 1)/n·Σ(LLRᵢ − mean)²."""
        if not self.jackknife:
            return None
        from scipy.special import stdtrit

        without = np.array([calibration.apply(np.array(fused), reliability) for calibration in self.jackknife])
        half = float(stdtrit(len(without) - 1, 0.975) * np.sqrt((len(without) - 1) * without.var()))
        return llr - half, llr + half
