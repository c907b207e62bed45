"""What people whom a model never trained on have shown of it, which is all that its decisions may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.calibration import Calibration
from phasevox.system.familiarity import Familiarity, Traits

SHARED_FALSE_ACCEPTS = 0.03  # of impostors who share a degradation with their target
UNKNOWN_SHARING = 0.5


@dataclass(frozen=True)
class Strangers:
    """The steady scores of different people against each other."""

    mean: float
    deviation: float
    shared_rise: float = 0.0  # above the mean, for each unit of reliability, that few reach even in a shared condition

    @classmethod
    def fit(cls, scores: Array) -> "Strangers":
        return cls(float(scores.mean()), float(scores.std()))

    def sharing(self, scores: Array, reliabilities: Array) -> "Strangers":
        """With the scores of strangers who were put in the same room, noise or line."""
        rise = np.quantile((scores - self.mean) / reliabilities, 1 - SHARED_FALSE_ACCEPTS)
        return Strangers(self.mean, self.deviation, float(rise))


@dataclass(frozen=True)
class Validation:
    """By default, that of a model of format 1, which recorded none."""

    people: int | None = None
    strangers: Strangers | None = None
    familiarity: Familiarity | None = None
    jackknife: list[Calibration] = field(default_factory=list)  # each without one group of the people

    def sharing(self, voice: Traits, test: Traits, others: Sequence[Traits]) -> float:
        """From 0 to 1: how much of an unfamiliar condition the two may share, beyond what the others share too."""
        if self.people == 0:
            return 1.0
        if not self.familiarity:
            return UNKNOWN_SHARING
        with_others = np.median([self.familiarity.sharing(other, test) for other in others] or [0])
        return float(np.clip(self.familiarity.sharing(voice, test) - max(float(with_others), 0), 0, 1))

    def interval(self, llr: float, fused: float, reliability: float) -> tuple[float, float] | None:
        """95%, of a log-likelihood ratio: Student's t, on the variance (n − 1)/n·Σ(LLRᵢ − mean)²."""
        if not self.jackknife:
            return None
        from scipy.special import stdtrit

        without = np.array([calibration.apply(np.array(fused), reliability) for calibration in self.jackknife])
        half = float(stdtrit(len(without) - 1, 0.975) * np.sqrt((len(without) - 1) * without.var()))
        return llr - half, llr + half
