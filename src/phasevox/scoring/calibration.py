"""From scores to log-likelihood ratios, by prior-weighted logistic regression (Brümmer and du Preez, 2006)."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.fusion import weighted_sum
from phasevox.scoring.metrics import SRE08, require_both_kinds

PRIOR = 0.5  # how much of the objective the target trials carry; at ½ it is Cllr
RIDGE = 1e-4  # keeps the fit finite where the development trials have no error
SPEAKERS_FOR_WEIGHTS = 4.0  # how firmly configured weights are held: this over the number of development speakers
HALF_RELIABLE_SECONDS = 3.0


def reliability(model_seconds: Array, test_seconds: Array) -> Array:
    """q, from 0 without speech to 1 with plenty: how much of a voice's similarity to itself can show."""
    model, test = (seconds / (seconds + HALF_RELIABLE_SECONDS) for seconds in (model_seconds, test_seconds))
    return np.sqrt(model * test)


@dataclass(frozen=True)
class Calibration:
    """LLR = q·(scale·s + offset + offset_by_reliability·q).

    If target scores are N(q·μ, 1) and non-target scores N(0, 1), the true LLR has just this form.
    A few speakers cannot vouch for extreme ratios, so with `moderation` m it becomes m·asinh(LLR/m).
    """

    scale: float
    offset: float
    offset_by_reliability: float = 0.0
    uses_reliability: bool = False
    moderation: float | None = None
    reliabilities_seen: tuple[float, float] = (0.0, 1.0)

    def apply(self, scores: Array, reliabilities: Array | float = 1.0) -> Array:
        q = reliabilities if self.uses_reliability else np.sign(reliabilities)
        # Over a narrow range of q the two offsets trade off freely, so beyond it they may only count against.
        slope = self.offset_by_reliability
        offset = self.offset + np.minimum(slope * q, slope * np.clip(q, *self.reliabilities_seen))
        llrs = q * (self.scale * scores + offset)
        return self.moderation * np.arcsinh(llrs / self.moderation) if self.moderation else llrs

    def score_for(self, llr: float) -> float:
        """The inverse of `apply`, for a plain scale and offset."""
        return (llr - self.offset) / self.scale

    def moderated(self, speakers: int) -> Calibration:
        """For a fit to this many speakers."""
        return dataclasses.replace(self, moderation=speakers**0.5 / 2)


def fit_fusion(
    systems: Sequence[Array],
    is_target: Array,
    reliabilities: Array | None = None,
    *,
    configured: Sequence[float] | None = None,
    speakers: int = 1,
    ridge: float = RIDGE,
) -> tuple[list[float], Calibration]:
    """Weights whose sizes sum to 1, and the calibration of the weighted sum.

    configured : weights to stay near, the more so the fewer `speakers` the trials have. A few dozen
    speakers cannot set many weights better than a careful guess does.
    """
    q = np.ones(len(is_target)) if reliabilities is None else reliabilities
    columns, ridges = [q * scores for scores in systems], [ridge] * len(systems)
    if configured is not None:
        columns.append(weighted_sum(columns, configured))
        ridges = [SPEAKERS_FOR_WEIGHTS / speakers] * len(systems) + [RIDGE]
    if reliabilities is not None:
        columns, ridges = [*columns, q * q], [*ridges, RIDGE]
    *slopes, offset = logistic_regression(np.column_stack(columns), q, is_target, np.array(ridges)).tolist()
    by_reliability = slopes.pop() if reliabilities is not None else 0.0
    if configured is not None:
        together = slopes.pop()
        slopes = [slope + together * weight for slope, weight in zip(slopes, configured)]
    scale = sum(map(abs, slopes))
    weights = [slope / scale if scale else 1 / len(slopes) for slope in slopes]
    seen = float(q.min()), float(q.max())
    return weights, Calibration(scale, offset, by_reliability, reliabilities is not None, reliabilities_seen=seen)


def fit_gaussians(targets: Array, nontargets: Array) -> Calibration:
    """To place a threshold: the ratio of two Gaussians of one variance, which is kept within useful bounds."""
    if not (targets.size and nontargets.size):
        return Calibration(0, 0)
    gap = targets.mean() - nontargets.mean()
    variance = max((targets.var() + nontargets.var()) / 2, gap**2 / 100, 1e-30)
    if variance < gap**2:  # it tells speakers apart, so let the mean target pass the default threshold
        variance = min(variance, gap**2 / (2 * SRE08.threshold))
    scale = gap / variance
    return Calibration(float(scale), float(-scale * (targets.mean() - gap / 2)))


def logistic_regression(columns: Array, constant: Array, is_target: Array, ridges: Array) -> Array:
    """The coefficients of [columns | constant] that make log-likelihood ratios, by Newton's method.

    Minimises P·mean ln(1 + e^−z) over targets + (1 − P)·mean ln(1 + e^z) over the rest, with
    z = LLR + logit P, plus ½·ridge·w² for each column scaled to unit deviation.
    """
    require_both_kinds(is_target)
    shares = np.where(is_target, PRIOR / is_target.sum(), (1 - PRIOR) / (~is_target).sum())
    levels = (shares * constant) @ columns / (shares @ constant**2)
    centred = columns - np.outer(constant, levels)
    deviations = np.sqrt(shares @ centred**2)
    deviations[deviations <= 1e-12 * np.abs(levels)] = np.inf  # a column that does not vary gets no weight
    design, ridges = np.column_stack([centred / deviations, constant]), np.append(ridges, 1e-12)
    signs, prior_odds = np.where(is_target, 1.0, -1.0), np.log(PRIOR / (1 - PRIOR))

    def objective(w: Array) -> float:
        return shares @ np.logaddexp(0, -signs * (design @ w + prior_odds)) + 0.5 * ridges @ w**2

    w = np.zeros(design.shape[1])
    for _ in range(100):
        posterior = 0.5 + 0.5 * np.tanh(0.5 * (design @ w + prior_odds))
        gradient = shares * (posterior - is_target) @ design + ridges * w
        hessian = (design.T * (shares * posterior * (1 - posterior))) @ design + np.diag(ridges)
        step, before = np.linalg.solve(hessian, gradient), objective(w)
        if step @ gradient < 1e-14:
            break
        while objective(w - step) > before:
            step /= 2
        w -= step
    slopes = w[:-1] / deviations
    return np.append(slopes, w[-1] - slopes @ levels)
