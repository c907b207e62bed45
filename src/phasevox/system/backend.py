"""From several systems' raw scores to one normalised, fused and perhaps calibrated score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from phasevox.compute import Array
from phasevox.features.transforms import Transform
from phasevox.scoring.calibration import Calibration, fit_fusion
from phasevox.scoring.fusion import fuse_raw, weighted_sum
from phasevox.scoring.normalisation import Normalisation, RawScores


@dataclass(frozen=True)
class Combination:
    """Weighted systems, or just one, and how their scores are normalised."""

    weights: Mapping[str, float]
    normalisation: Normalisation
    calibration: Calibration | None = None  # with one, the scores are log-likelihood ratios

    @property
    def uncalibrated(self) -> Combination:
        return Combination(self.weights, self.normalisation)

    def steady(self, transforms: Mapping[str, Transform]) -> Combination:
        """Of its systems that a fixed channel does not move, if it has any, with weights that sum to 1."""
        weights = {name: weight for name, weight in self.weights.items() if weight > 0}
        weights = {name: weight for name, weight in weights.items() if transforms[name].removes_channel} or weights
        total = sum(weights.values())
        return Combination({name: weight / total for name, weight in weights.items()}, self.normalisation)


@dataclass
class Group:
    """Trials that share their models' background and cohort, as those of one gender do."""

    raw: Mapping[str, RawScores]  # by system, all over the same pairs
    trials: Array  # where those pairs are in the whole list
    _normalised: dict[tuple[str, Normalisation], Array] = field(default_factory=dict)

    def scores(self, weights: Mapping[str, float], normalisation: Normalisation) -> Array:
        if normalisation.follows_fusion:
            total = sum(weights.values())  # a fitted weight may be negative, which would turn the cohort's order round
            return total * normalisation.apply(self.fused({name: weight / total for name, weight in weights.items()}))
        # Keep just the latest: a sweep asks for the same ones many times.
        keys = [(name, normalisation) for name in weights]
        self._normalised = {key: self._normalised[key] for key in keys if key in self._normalised}
        self._normalised |= {key: normalisation.apply(self.raw[key[0]]) for key in keys if key not in self._normalised}
        return weighted_sum([self._normalised[key] for key in keys], list(weights.values()))

    def fused(self, weights: Mapping[str, float]) -> RawScores:
        return fuse_raw([self.raw[name] for name in weights], list(weights.values()))


@dataclass(frozen=True)
class Backend:
    """A list of trials as every system scored it, ready to be combined in any way."""

    groups: Sequence[Group]
    reliabilities: Array = field(default_factory=lambda: np.ones(1))  # of each trial, which only calibration needs
    outside: Mapping[str, Array] = field(default_factory=dict)  # other programs' scores, which are taken as they are

    def scores(self, combination: Combination) -> Array:
        ours = {name: weight for name, weight in combination.weights.items() if name not in self.outside}
        parts = [weight * self.outside[name] for name, weight in combination.weights.items() if name in self.outside]
        if any(ours.values()):
            parts.append(self.gather(lambda group: group.scores(ours, combination.normalisation)))
        scores = sum(parts[1:], parts[0])
        return combination.calibration.apply(scores, self.reliabilities) if combination.calibration else scores

    def calibrated(self, combination: Combination, is_target: Array, speakers: int) -> Combination:
        """The combination with weights and a calibration fitted to these trials, which are for development."""
        weights, normalisation = combination.weights, combination.normalisation
        ours = {name: weight for name, weight in weights.items() if name not in self.outside}
        is_outside = len(ours) < len(weights)
        if is_outside or normalisation.follows_fusion:  # ours then count as one system
            terms = [{name: 1.0} for name in weights if name in self.outside] + [ours] * bool(ours)
        else:
            terms = [{name: 1.0} for name in weights]
        heard = self.reliabilities > 0
        systems = [self.scores(Combination(term, normalisation))[heard] for term in terms]
        if is_outside:  # without durations, so that any gain over the outside system is that of ours
            fitted, calibration = fit_fusion(systems, is_target[heard])
        else:
            configured = list(weights.values()) if terms[1:] else None
            fitted, calibration = fit_fusion(
                systems, is_target[heard], self.reliabilities[heard], configured=configured, speakers=speakers
            )
        weights = {name: weight * share for weight, term in zip(fitted, terms) for name, share in term.items()}
        return Combination(weights, normalisation, calibration.moderated(speakers))

    def gather(self, per_pair: Callable[[Group], Array]) -> Array:
        """One value for each trial of the whole list."""
        values = np.empty(sum(len(group.trials) for group in self.groups))
        for group in self.groups:
            values[group.trials] = per_pair(group)
        return values

    @property
    def has_speech(self) -> Array:
        return self.gather(lambda group: np.all([raw.has_speech for raw in group.raw.values()], axis=0)) > 0
