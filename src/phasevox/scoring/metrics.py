"""Error rates of verification and identification. Ties and the order of trials change nothing."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.scoring.trials import Trials


@dataclass(frozen=True)
class Cost:
    """The detection cost function; by default that of NIST SRE 2008."""

    p_target: float = 0.01
    c_miss: float = 10.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.p_target < 1 and 0 < self.c_miss < np.inf and 0 < self.c_fa < np.inf):
            raise InputError("the target prior must lie between 0 and 1, and both costs must be positive")

    def of(self, miss: Array | float, false_alarm: Array | float) -> Array:
        return np.asarray(self.c_miss * self.p_target * miss + self.c_fa * (1 - self.p_target) * false_alarm)

    @property
    def threshold(self) -> float:
        """The log-likelihood ratio from which accepting costs less than rejecting."""
        return float(np.log(self.of(0, 1) / self.of(1, 0)))

    @property
    def without_listening(self) -> float:
        """The cost of always saying yes or always no, whichever is less: what normalises the DCF."""
        return float(min(self.of(1, 0), self.of(0, 1)))


SRE08 = Cost()


@dataclass(frozen=True)
class Metrics:
    eer: float
    min_dcf: float
    min_dcf_raw: float
    num_targets: int
    num_nontargets: int
    identification_error: float | None  # None unless every test has one target among several models


def has_both_kinds(is_target: Array) -> bool:
    return bool(is_target.any() and not is_target.all())


def require_both_kinds(is_target: Array) -> None:
    if not has_both_kinds(is_target):
        raise InputError(
            f"error rates need both kinds of trial, but there are {is_target.sum()} target "
            f"and {(~is_target).sum()} non-target trials"
        )


def det_curve(scores: Array, is_target: Array) -> tuple[Array, Array]:
    """Miss and false-alarm rates at the corners of the DET curve, from accepting all to accepting none."""
    require_both_kinds(is_target)
    targets, nontargets = np.sort(scores[is_target]), np.sort(scores[~is_target])
    # The curve turns only at a target's score, so cut just below and just above each.
    cuts = np.unique(targets)

    def rejected(values: Array) -> Array:
        around = np.column_stack([np.searchsorted(values, cuts, "left"), np.searchsorted(values, cuts, "right")])
        return np.concatenate([[0], around.ravel(), [len(values)]]) / len(values)

    return rejected(targets), 1 - rejected(nontargets)


def equal_error_rate(miss: Array, false_alarm: Array) -> float:
    """Where the curve, joined by straight lines, crosses miss = false alarm."""
    gap = miss - false_alarm
    after = int(np.argmax(gap >= 0))
    return float(np.interp(0, gap[after - 1 : after + 1], miss[after - 1 : after + 1]))


def misidentified(trials: Trials, scores: Array, has_speech: Array | None = None) -> Array | None:
    """For each test, whether its own model fails to beat every other; a tie or a lack of speech is an error.

    None unless every test has one target among several models.
    """
    tests, is_target = len(trials.tests), trials.is_target
    targets, nontargets = trials.test[is_target], trials.test[~is_target]
    if (np.bincount(targets, minlength=tests) != 1).any() or not np.bincount(nontargets, minlength=tests).all():
        return None
    scores = scores if has_speech is None else np.where(has_speech, scores, -np.inf)
    rightful, best_rival = np.full((2, tests), -np.inf)
    rightful[targets] = scores[is_target]
    np.maximum.at(best_rival, nontargets, scores[~is_target].astype(np.float64))
    return rightful <= best_rival


def evaluate(trials: Trials, scores: Array, cost: Cost = SRE08, has_speech: Array | None = None) -> Metrics:
    """has_speech : False for a trial with no evidence, which can then never be identified."""
    miss, false_alarm = det_curve(scores, trials.is_target)
    raw = float(cost.of(miss, false_alarm).min())
    targets, wrong = int(trials.is_target.sum()), misidentified(trials, scores, has_speech)
    return Metrics(
        eer=equal_error_rate(miss, false_alarm),
        min_dcf=raw / cost.without_listening,
        min_dcf_raw=raw,
        num_targets=targets,
        num_nontargets=len(trials) - targets,
        identification_error=None if wrong is None else float(wrong.mean()),
    )
