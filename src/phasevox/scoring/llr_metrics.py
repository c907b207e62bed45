"""How good scores are as log-likelihood ratios, in natural logarithms."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.scoring.metrics import SRE08, Cost, det_curve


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


def min_cllr(scores: Array, is_target: Array) -> float:
    """Pool adjacent violators: merge stretches of the DET curve until their likelihood ratios rise."""
    miss, false_alarm = det_curve(scores, is_target)
    pools: list[tuple[float, float]] = []  # each one's share of the targets, and of the non-targets
    for targets, others in zip(np.diff(miss).tolist(), (-np.diff(false_alarm)).tolist()):
        while pools and pools[-1][0] * others >= targets * pools[-1][1]:
            targets, others = targets + pools[-1][0], others + pools.pop()[1]
        pools.append((targets, others))
    return sum(own * np.log2(sum(pool) / own).item() for pool in pools for own in pool if own) / 2
