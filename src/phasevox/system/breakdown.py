"""Where a system's errors lie: by the length of the test, and by speaker."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.comparison import speakers_of
from phasevox.scoring.metrics import has_both_kinds
from phasevox.scoring.trials import Trials


@dataclass(frozen=True)
class SpeakerErrors:
    """At the threshold of the whole list's EER."""

    miss: float
    false_alarm: float  # of other speakers' tests against this one's models


@dataclass(frozen=True)
class SpeakerResults:
    targets: int
    systems: dict[str, SpeakerErrors]


def by_duration(trials: Trials, test_seconds: Array) -> dict[str, Array]:
    """Masks for the shortest, middle and longest third of the tests."""
    thirds = np.searchsorted(np.quantile(test_seconds, [1 / 3, 2 / 3]), test_seconds)
    masks = {}
    for third in np.unique(thirds):
        seconds, mask = test_seconds[thirds == third], thirds[trials.test] == third
        if has_both_kinds(trials.is_target[mask]):
            masks[f"{seconds.min():.2f} to {seconds.max():.2f} s"] = mask
    return masks


def by_speaker(
    trials: Trials, systems: dict[str, Array], eers: dict[str, float], names: list[str]
) -> dict[str, SpeakerResults]:
    """Each speaker who has target trials. names : that of each model's speaker."""
    of_model, is_target = speakers_of(trials, names)[0], trials.is_target
    speaker, count = of_model[trials.model], of_model.max() + 1

    def rate(wrong: Array, kind: Array) -> list[float]:
        return (
            np.bincount(speaker[kind], wrong[kind], count) / np.maximum(np.bincount(speaker[kind], None, count), 1)
        ).tolist()

    errors = {}
    for name, scores in systems.items():
        wrong = (scores > np.quantile(scores[~is_target], 1 - eers[name])) != is_target
        errors[name] = list(map(SpeakerErrors, rate(wrong, is_target), rate(wrong, ~is_target)))
    targets, (numbers, firsts) = np.bincount(speaker[is_target], None, count), np.unique(of_model, return_index=True)
    return {
        names[first]: SpeakerResults(int(targets[number]), {name: rates[number] for name, rates in errors.items()})
        for number, first in zip(numbers, firsts)
        if targets[number]
    }
