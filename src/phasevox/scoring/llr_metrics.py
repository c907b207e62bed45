"""How good scores are as log-likelihood ratios, in natural logarithms."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.metrics import SRE08, Cost, det_curve

MAX_DCF_LOST, MAX_CLLR_LOST = 0.25, 0.5


@dataclass(frozen=True)
class LlrMetrics:
    cllr: float  # in bits; 1 is what saying nothing costs
    min_cllr: float  # the same after the best rising transform of the scores
    actual_dcf: float  # normalised, at the Bayes threshold


def evaluate_llrs(llrs: Array, is_target: Array, cost: Cost = SRE08) -> LlrMetrics:
    least = min_cllr(llrs, is_target)
    targets, nontargets = llrs[is_target], llrs[~is_target]
    cllr = (np.logaddexp(0, -targets).mean() + np.logaddexp(0, nontargets).mean()) / (2 * np.log(2))
    actual = cost.of((targets < cost.threshold).mean(), (nontargets >= cost.threshold).mean())
    return LlrMetrics(float(cllr), least, float(actual / cost.without_listening))


def calibration_failure(llrs: Array, is_target: Array) -> str | None:
    """How the ratios mislead, if they do. Being too modest is no failure."""
    metrics = evaluate_llrs(llrs, is_target)
    least_dcf = SRE08.of(*det_curve(llrs, is_target)).min() / SRE08.without_listening
    false_alarms = SRE08.of(0, (llrs[~is_target] >= SRE08.threshold).mean()) / SRE08.without_listening
    if metrics.actual_dcf > 1 or false_alarms > least_dcf + MAX_DCF_LOST:
        return f"the actual DCF is {metrics.actual_dcf:.2f} against a minDCF of {least_dcf:.2f}"
    if metrics.cllr > min(1, metrics.min_cllr + MAX_CLLR_LOST):
        return f"Cllr is {metrics.cllr:.2f} against a minCllr of {metrics.min_cllr:.2f}"
    return None


def min_cllr(scores: Array, is_target: Array) -> float:
    """Pool adjacent violators: merge stretches of the DET curve until their likelihood ratios rise."""
    miss, false_alarm = det_curve(scores, is_target)
    pools: list[tuple[float, float]] = []  # each one's share of the targets, and of the non-targets
    for targets, others in zip(np.diff(miss).tolist(), (-np.diff(false_alarm)).tolist()):
        while pools and pools[-1][0] * others >= targets * pools[-1][1]:
            targets, others = targets + pools[-1][0], others + pools.pop()[1]
        pools.append((targets, others))
    return sum(share * np.log2(sum(pool) / share).item() for pool in pools for share in pool if share) / 2
