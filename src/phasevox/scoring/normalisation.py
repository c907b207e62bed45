"""Score normalisation against a cohort of background or enrolled speakers, never of other tests."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.scoring.trials import Pairs
from phasevox.settings import Count, Settings

NO_EVIDENCE = 0.0  # the score of a trial without speech: no better and no worse than the cohort

Method = Literal["none", "cohort", "fixed_cohort", "z", "t", "zt", "s", "adaptive_s"]


@dataclass(frozen=True)
class RawScores:
    """A system's scores of M models, T tests and a cohort of K, before normalisation."""

    pairs: Pairs
    scores: Array  # (pairs,)
    test_cohort: Array  # (T, K) each test against the cohort's models
    model_cohort: Array  # (M, K) each model against the cohort
    cohort_cohort: Array  # (K, K) the cohort's models against its own speech, for ZT-norm
    model_speaker: Array  # (M,) numbers that tell which of the cohort are a model's own speaker
    cohort_speaker: Array  # (K,)
    has_speech: Array  # (pairs,) False where the model or the test had none to score


class Normalisation(Settings, frozen=True):
    """
    cohort        s − the mean score of the `size` best other speakers for this test
    fixed_cohort  s − the mean score of the `size` speakers closest to the model
    z, t          (s − μ)/σ over the model's, or the test's, cohort scores
    zt            T-norm of Z-normalised scores
    s             the mean of z and t
    adaptive_s    the same over each side's `size` highest cohort scores
    """

    method: Method = "none"
    size: Count = 3

    @property
    def follows_fusion(self) -> bool:
        """The 2009 paper's cohorts are chosen from fused likelihoods; the others put systems on one scale."""
        return self.method in ("cohort", "fixed_cohort")

    def apply(self, raw: RawScores) -> Array:
        return np.where(raw.has_speech, self._normalised(raw), NO_EVIDENCE)

    def _normalised(self, raw: RawScores) -> Array:
        model, test = raw.pairs.model, raw.pairs.test
        if self.method == "none":
            return raw.scores
        if self.method == "cohort":
            return raw.scores - best_others(raw, self.size)
        if self.method == "fixed_cohort":
            return raw.scores - _closest_others(raw, self.size)
        top = self.size if self.method == "adaptive_s" else None
        z = _standardise(raw.scores, model, _moments(_others(raw.model_cohort, raw.model_speaker, raw), top))
        if self.method == "z":
            return z
        if self.method == "zt":
            mean, deviation = _moments(_others(raw.cohort_cohort, raw.cohort_speaker, raw))
            return _standardise(z, test, _moments((raw.test_cohort - mean) / deviation))
        t = _standardise(raw.scores, test, _moments(raw.test_cohort, top))
        return t if self.method == "t" else (z + t) / 2


def best_others(raw: RawScores, size: int, also_without: Array | None = None) -> Array:
    """For each pair, the mean of the test's `size` best cohort scores, without the model's own speaker.

    also_without : (T,) a second speaker to leave out for each test.
    """
    pairs = raw.pairs
    ranked = np.argsort(-raw.test_cohort, axis=1, kind="stable")[:, : size + 2]
    scores, speakers = np.take_along_axis(raw.test_cohort, ranked, axis=1), raw.cohort_speaker[ranked]
    means = np.empty(len(pairs))
    for block in blocks(len(pairs), 2**16):
        test = pairs.test[block]
        used = speakers[test] != raw.model_speaker[pairs.model[block], None]
        if also_without is not None:
            used &= speakers[test] != also_without[test, None]
        means[block] = _mean_where(scores[test], used & (np.cumsum(used, axis=1) <= size))
    return means


def _closest_others(raw: RawScores, size: int) -> Array:
    """For each pair, the test's mean score on the speakers whose models best fit the model's speech."""
    others = _others(raw.model_cohort, raw.model_speaker, raw)
    closest = np.argsort(-others, axis=1, kind="stable")[:, :size]
    used = np.isfinite(np.take_along_axis(others, closest, axis=1))
    return _mean_where(raw.test_cohort[raw.pairs.test[:, None], closest[raw.pairs.model]], used[raw.pairs.model])


def _others(scores: Array, speakers: Array, raw: RawScores) -> Array:
    """Cohort scores, with −∞ where a row meets its own speaker."""
    return np.where(speakers[:, None] == raw.cohort_speaker, -np.inf, scores)


def _mean_where(values: Array, used: Array) -> Array:
    return np.sum(values, axis=1, where=used, dtype=np.float64) / np.maximum(used.sum(axis=1), 1)


def _moments(scores: Array, top: int | None = None) -> tuple[Array, Array]:
    """The mean and standard deviation of each row's finite scores, or of the `top` highest of them."""
    if top is not None and top < scores.shape[1]:
        scores = np.partition(scores, -top, axis=1)[:, -top:]
    used = np.isfinite(scores)
    mean = _mean_where(scores, used)
    deviation = np.sqrt(_mean_where((scores - mean[:, None]) ** 2, used))
    return mean, np.where(deviation > 0, deviation, 1)


def _standardise(scores: Array, rows: Array, moments: tuple[Array, Array]) -> Array:
    return (scores - moments[0][rows]) / moments[1][rows]
