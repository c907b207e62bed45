"""Analyses that use the evaluation's own labels. They belong in a report, never in a score file."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.fusion import paper_weights
from phasevox.scoring.metrics import Metrics
from phasevox.scoring.normalisation import NO_EVIDENCE, Normalisation, best_others
from phasevox.scoring.trials import Trials
from phasevox.system.backend import Backend, Combination, Group

OPEN_SET = "impostor's model left out"
STEPS = [step / 10 for step in range(11)]


@dataclass(frozen=True)
class SweepPoint:
    alpha: float
    beta: float | None
    metrics: Metrics


@dataclass(frozen=True)
class Sweep:
    """Fusion weights tried on the test itself."""

    formula: str
    points: list[SweepPoint]


def sweep(backend: Backend, final: Combination, phase: set[str], measure: Callable[[Array], Metrics]) -> Sweep:
    """The papers' α, or α and β; for more than three systems, α is the share of the phase systems."""
    names = list(final.weights)

    def point(alpha: float, beta: float | None, weights: list[float]) -> SweepPoint:
        scores = backend.scores(dataclasses.replace(final, weights=dict(zip(names, weights))))
        return SweepPoint(alpha, beta, measure(scores))

    if len(names) == 2:
        return Sweep("(1−α)·{} + α·{}".format(*names), [point(a, None, paper_weights(a)) for a in STEPS])
    if len(names) == 3:
        points = [point(alpha, beta, paper_weights(alpha, beta)) for beta in STEPS for alpha in STEPS]
        return Sweep("(1−β)·{} + β·((1−α)·{} + α·{})".format(*names), points)
    share = sum(abs(final.weights[name]) for name in names if name in phase)
    shares = [
        [w * (a / share if name in phase else (1 - a) / (1 - share)) for name, w in final.weights.items()]
        for a in STEPS
    ]
    return Sweep("(1−α)·magnitude + α·phase", [point(alpha, None, weights) for alpha, weights in zip(STEPS, shares)])


def without(combination: Combination, system: str) -> Combination:
    """The others fill its place, in the proportions that they had."""
    rest = {name: weight for name, weight in combination.weights.items() if name != system}
    total = sum(map(abs, rest.values()))
    return dataclasses.replace(combination, weights={name: weight / total for name, weight in rest.items()})


def cohort_variants(backend: Backend, combination: Combination, trials: Trials) -> dict[str, Array]:
    """The scores under each reading of the 2009 paper's cohort."""
    size = combination.normalisation.size

    def with_method(normalisation: Normalisation) -> Array:
        return backend.scores(Combination(combination.weights, normalisation))

    def open_set(group: Group) -> Array:
        # An impostor's own model is usually its best rival, but a real impostor is not enrolled.
        raw, is_target = group.fused(combination.weights), trials.is_target[group.trials]
        speaker = np.full(len(raw.pairs.tests), -1.0)
        speaker[raw.pairs.test[is_target]] = raw.model_speaker[raw.pairs.model[is_target]]
        return np.where(raw.has_speech, raw.scores - best_others(raw, size, also_without=speaker), NO_EVIDENCE)

    return {
        "best others for each test": with_method(Normalisation("cohort", size)),
        "fixed for each model": with_method(Normalisation("fixed_cohort", size)),
        OPEN_SET: backend.gather(open_set),
    }
