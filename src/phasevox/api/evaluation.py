"""Error rates from arrays of scores."""

import numpy as np
from numpy.typing import ArrayLike

from phasevox.api.arguments import real_array
from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.scoring import llr_metrics, metrics
from phasevox.scoring.llr_metrics import LlrMetrics
from phasevox.scoring.metrics import SRE08, Cost, Metrics
from phasevox.scoring.trials import Trials


def evaluate(scores: ArrayLike, is_target: ArrayLike, cost: Cost = SRE08) -> Metrics:
    """Of a list of trials, or of a (models, tests) matrix, which also gives the identification error."""
    values, labels = _checked(scores, is_target)
    model, test = np.indices(np.atleast_2d(values).shape).reshape(2, -1)
    models, tests = ([""] * size for size in np.atleast_2d(values).shape)  # only their numbers matter here
    return metrics.evaluate(Trials(models, tests, model, test, labels.ravel()), values.ravel(), cost)


def evaluate_llrs(llrs: ArrayLike, is_target: ArrayLike, cost: Cost = SRE08) -> LlrMetrics:
    """Cllr, minCllr and the actual DCF of natural logarithms of likelihood ratios."""
    values, labels = _checked(llrs, is_target)
    return llr_metrics.evaluate_llrs(values.ravel(), labels.ravel(), cost)


def det_curve(scores: ArrayLike, is_target: ArrayLike) -> tuple[Array, Array]:
    """Miss and false-alarm rates, from accepting all to accepting none."""
    values, labels = _checked(scores, is_target)
    return metrics.det_curve(values.ravel(), labels.ravel())


def _checked(scores: ArrayLike, is_target: ArrayLike) -> tuple[Array, Array]:
    values = real_array(scores, "a list or matrix of scores", 1, 2).astype(float)
    labels = real_array(is_target, "True or False for each score", 1, 2)
    if values.shape != labels.shape or not np.isin(labels, (0, 1)).all():
        raise InputError(f"expected a label for each of {values.shape} scores, True or False, not {labels!r:.60}")
    return values, labels.astype(bool)
