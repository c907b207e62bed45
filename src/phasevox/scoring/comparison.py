"""Is one system really better than another? A paired bootstrap over speakers.

Trials that share a speaker err together, so resampling trials would give intervals that are far too
narrow. A resample draws speakers with replacement, and weights each trial by how often its speakers
were drawn; both systems are measured on the same resamples.

Resamples can only repeat the errors that were seen, so with few errors they are too sure. Each therefore also gets an
imagined error, Poisson-distributed, for and against each system. And as for a mean, they are widened by Student's t.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.metrics import SRE08, Cost, equal_error_rate, evaluate, misidentified
from phasevox.scoring.trials import Trials

Measure = Literal["eer", "min_dcf", "identification_error"]

RESAMPLES = 1000
MAX_TRIALS_RESAMPLED = 10**9  # a long list gets fewer resamples, though never under 200
MIN_SPEAKERS = 8  # with fewer, the resamples say too little of other people


@dataclass(frozen=True)
class Change:
    before: float
    after: float
    interval: tuple[float, float] | None  # 95%, of after − before; None if there are too few speakers
    after_interval: tuple[float, float] | None = None  # of `after` itself
    errors: int = 0  # targets missed at the EER, or tests misidentified, by the worse of the two


@dataclass(frozen=True)
class Comparison:
    speakers: int
    changes: dict[Measure, Change]


def speakers_of(trials: Trials, names: Sequence[str] | None = None) -> tuple[Array, Array]:
    """A number for each model's and each test's speaker, by the target trials and any `names` of the models'."""
    _, namesake, group = np.unique(names or trials.models, return_index=True, return_inverse=True)
    first_test, (model, test) = len(trials.models), (side[trials.is_target] for side in (trials.model, trials.test))
    speaker, before = np.arange(first_test + len(trials.tests)), None
    while before is None or (speaker != before).any():  # spread the lowest number along the target trials
        before = speaker.copy()
        np.minimum.at(speaker, first_test + test, speaker[model])
        np.minimum.at(speaker, namesake[group[model]], speaker[first_test + test])
        speaker[:first_test] = speaker[namesake[group]]
    speaker = np.unique(speaker, return_inverse=True)[1].astype(np.int32)
    return speaker[:first_test], speaker[first_test:]


class _Resampled:
    """One system's error rates under any weighting of the speakers."""

    def __init__(self, trials: Trials, scores: Array, speakers: tuple[Array, Array], has_speech: Array | None) -> None:
        cuts, is_target = np.unique(scores[trials.is_target]), trials.is_target
        # Even places lie between two targets' scores and odd ones on a target's, so ties stay together.
        place = (np.searchsorted(cuts, scores, "left") + np.searchsorted(cuts, scores, "right")).astype(np.int32)
        self.places, self.target_place, self.nontarget_place = 2 * len(cuts) + 1, place[is_target], place[~is_target]
        self.wrong, self.test_speaker = misidentified(trials, scores, has_speech), speakers[1]

    def measures(self, drawn: Array, targets: Array, nontargets: Array, cost: Cost) -> dict[Measure, float]:
        def rejected(places: Array, weights: Array) -> Array:
            below = np.cumsum(np.bincount(places, weights, self.places))
            return np.append(0, below / below[-1])

        miss, false_alarm = rejected(self.target_place, targets), 1 - rejected(self.nontarget_place, nontargets)
        measures: dict[Measure, float] = {
            "eer": equal_error_rate(miss, false_alarm),
            "min_dcf": cost.of(miss, false_alarm).min() / cost.without_listening,
        }
        if self.wrong is not None:
            measures["identification_error"] = np.average(self.wrong, weights=drawn[self.test_speaker])
        return measures


def compare(
    trials: Trials,
    before: Array,
    after: Array,
    cost: Cost = SRE08,
    has_speech: Array | None = None,
    names: Sequence[str] | None = None,
) -> Comparison:
    """The change in each measure from one system's scores to another's. names : of each model's speaker, if known."""
    speakers, is_target = speakers_of(trials, names), trials.is_target
    model, test = speakers[0][trials.model], speakers[1][trials.test]
    target, claimed, impostor = model[is_target], model[~is_target], test[~is_target]
    everyone, with_targets = 1 + max(side.max() for side in speakers), len(np.unique(target))
    systems = [_Resampled(trials, scores, speakers, has_speech) for scores in (before, after)]
    rng, drawn_figures = np.random.default_rng(0), dict[Measure, list[tuple[float, float]]]()
    resamples = np.clip(MAX_TRIALS_RESAMPLED // len(trials), 200, RESAMPLES) if with_targets >= MIN_SPEAKERS else 0
    for _ in range(resamples):
        drawn = np.bincount(rng.integers(everyone, size=everyone), minlength=everyone).astype(float)
        targets, nontargets = drawn[target], drawn[claimed] * drawn[impostor]
        if targets.any() and nontargets.any():
            old, new = (system.measures(drawn, targets, nontargets, cost) for system in systems)
            for measure in old:
                drawn_figures.setdefault(measure, []).append((old[measure], new[measure]))

    first, second = (evaluate(trials, scores, cost, has_speech) for scores in (before, after))
    changes: dict[Measure, Change] = {}
    for measure in ("eer", "min_dcf", "identification_error"):
        if getattr(first, measure) is not None:
            counted = "eer" if measure == "min_dcf" else measure
            errors = round(max(getattr(first, counted), getattr(second, counted)) * len(target))
            changes[measure] = Change(getattr(first, measure), getattr(second, measure), None, None, errors)
        if measure in drawn_figures:
            old_figures, new_figures = np.transpose(drawn_figures[measure])
            imagined = (rng.poisson(size=len(new_figures)) - rng.poisson(size=len(new_figures))) / len(target)
            difference = new_figures - old_figures + imagined * (not np.array_equal(before, after))
            level = tuple(np.clip(_interval(new_figures + imagined, with_targets), 0, 1).tolist())
            changes[measure] = replace(
                changes[measure], interval=_interval(difference, with_targets), after_interval=level
            )
    return Comparison(with_targets, changes)


def _interval(resampled: Array, speakers: int) -> tuple[float, float]:
    low, middle, high = np.quantile(resampled, [0.025, 0.5, 0.975]).tolist()
    widening = 1 + 1.25 / (speakers - 2)  # t over z, at 97.5% and `speakers` − 1 degrees of freedom, to within 1%
    return middle + widening * (low - middle), middle + widening * (high - middle)
