"""ASVspoof's costs. The target is genuine speech, so a miss rejects that, and a false alarm passes a spoof."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.scoring.llr_metrics import evaluate_llrs
from phasevox.scoring.metrics import Cost, det_curve

ASVSPOOF_5 = Cost(p_target=0.95, c_miss=1, c_fa=10)
P_SPOOF, P_TARGET, P_NONTARGET = 0.05, 0.95 * 0.99, 0.95 * 0.01
C_MISS, C_FA = 1, 10


def nearest_to_equal(targets: Array, nontargets: Array) -> tuple[float, float]:
    """The EER as ASVspoof has it, the mean of the rates where they are nearest; and the last score rejected."""
    cuts = np.unique(np.concatenate([targets, nontargets]))
    missed, rejected = (np.searchsorted(np.sort(side), cuts, "right") for side in (targets, nontargets))
    passed = len(nontargets) - rejected
    at = np.abs(missed / len(targets) - passed / len(nontargets)).argmin()
    both = int(missed[at]) * len(nontargets) + int(passed[at]) * len(targets)
    return both / (2 * len(targets) * len(nontargets)), float(cuts[at])


@dataclass(frozen=True)
class VerifierErrors:
    """Of the speaker verifier that the countermeasure guards, at the threshold of its EER."""

    miss: float
    false_alarm: float
    spoofs_accepted: float

    @classmethod
    def of(cls, targets: Array, nontargets: Array, spoofs: Array) -> VerifierErrors:
        threshold = nearest_to_equal(targets, nontargets)[1]
        return cls(
            *(float(np.mean(wrong)) for wrong in (targets < threshold, nontargets >= threshold, spoofs >= threshold))
        )


@dataclass(frozen=True)
class SpoofMetrics:
    eer: float
    min_dcf: float  # this and the next two are ASVspoof 5's
    actual_dcf: float
    cllr: float
    min_cllr: float
    num_targets: int
    num_nontargets: int
    min_tdcf: float | None = None  # in its 2019 form (Kinnunen et al., 2018)
    min_tdcf_revised: float | None = None  # in that of 2021 (Kinnunen et al., 2020)


def evaluate_detection(
    scores: Array, is_genuine: Array, verifier: VerifierErrors | None = None, cost: Cost = ASVSPOOF_5
) -> SpoofMetrics:
    miss, false_alarm = det_curve(scores, is_genuine)
    llrs, least = evaluate_llrs(scores, is_genuine, cost), cost.of(miss, false_alarm).min() / cost.without_listening
    counts = int(is_genuine.sum()), int((~is_genuine).sum())
    tandem = _min_tdcfs(miss, false_alarm, verifier) if verifier else ()
    return SpoofMetrics(
        nearest_to_equal(scores[is_genuine], scores[~is_genuine])[0],
        float(least),
        llrs.actual_dcf,
        llrs.cllr,
        llrs.min_cllr,
        *counts,
        *tandem,
    )


def detection_failure(llrs: Array, is_genuine: Array) -> str | None:
    """How the ratios mislead, if deciding by them is worse than not listening."""
    metrics = evaluate_detection(llrs, is_genuine)
    if max(metrics.actual_dcf, metrics.cllr) > 1:
        return f"the actual DCF is {metrics.actual_dcf:.2f} and Cllr {metrics.cllr:.2f}, where saying nothing costs 1"
    return None


def _min_tdcfs(miss: Array, false_alarm: Array, verifier: VerifierErrors) -> tuple[float, float]:
    """t-DCF = C₀ + C₁·Pmiss + C₂·Pfa, over the best that no countermeasure can do. The 2019 form leaves out C₀."""
    c0 = P_TARGET * C_MISS * verifier.miss + P_NONTARGET * C_FA * verifier.false_alarm
    c1, c2 = P_TARGET * C_MISS - c0, P_SPOOF * C_FA * verifier.spoofs_accepted
    if min(c1, c2) <= 0:
        raise InputError("the t-DCF is undefined for a verifier that accepts no spoof, or is worse than chance")
    least = float((c1 * miss + c2 * false_alarm).min())
    return least / min(c1, c2), (c0 + least) / (c0 + min(c1, c2))
