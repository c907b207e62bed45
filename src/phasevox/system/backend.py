"""From several systems' raw scores to one normalised, fused score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.fusion import fuse_raw, weighted_sum
from phasevox.scoring.normalisation import Normalisation, RawScores


@dataclass(frozen=True)
class Combination:
    """Weighted systems, or just one, and how their scores are normalised."""

    weights: Mapping[str, float]
    normalisation: Normalisation


@dataclass
class Group:
    """Trials that share their models' background and cohort, as those of one gender do."""

    raw: Mapping[str, RawScores]  # by system, all over the same pairs
    trials: Array  # where those pairs are in the whole list
    _normalised: dict[tuple[str, Normalisation], Array] = field(default_factory=dict)

    def scores(self, combination: Combination) -> Array:
        normalisation = combination.normalisation
        if normalisation.follows_fusion:
            return normalisation.apply(self.fused(combination))
        # Keep just the latest: a sweep asks for the same ones many times.
        keys = [(name, normalisation) for name in combination.weights]
        self._normalised = {key: self._normalised[key] for key in keys if key in self._normalised}
        self._normalised |= {key: normalisation.apply(self.raw[key[0]]) for key in keys if key not in self._normalised}
        return weighted_sum([self._normalised[key] for key in keys], list(combination.weights.values()))

    def fused(self, combination: Combination) -> RawScores:
        return fuse_raw([self.raw[name] for name in combination.weights], list(combination.weights.values()))


@dataclass(frozen=True)
class Backend:
    groups: Sequence[Group]

    def scores(self, combination: Combination) -> Array:
        return self.gather(lambda group: group.scores(combination))

    def gather(self, per_pair: Callable[[Group], Array]) -> Array:
        """One value for each trial of the whole list."""
        values = np.empty(sum(len(group.trials) for group in self.groups))
        for group in self.groups:
            values[group.trials] = per_pair(group)
        return values
