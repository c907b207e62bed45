"""Linear fusion of systems' scores."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.scoring.normalisation import RawScores


def paper_weights(alpha: float, beta: float | None = None) -> list[float]:
    """(1−α)·L₁ + α·L₂, or (1−β)·L₁ + β·((1−α)·L₂ + α·L₃): equations (7) and (8) of the 2009 paper."""
    return [1 - alpha, alpha] if beta is None else [1 - beta, beta * (1 - alpha), beta * alpha]


def weighted_sum(scores: Sequence[Array], weights: Sequence[float]) -> Array:
    terms = (np.float64(weight) * system for system, weight in zip(scores, weights, strict=True))
    return sum(terms, np.zeros(scores[0].shape))


def fuse_raw(systems: Sequence[RawScores], weights: Sequence[float]) -> RawScores:
    """Fuse the trials' scores and the cohort's alike. The systems share their pairs and cohort."""
    if not all(
        np.array_equal(raw.model_speaker, systems[0].model_speaker)
        and raw.test_cohort.shape == systems[0].test_cohort.shape
        for raw in systems
    ):
        raise InputError("the systems to fuse have different cohorts; give their feature configs the same `vad`")
    return dataclasses.replace(
        systems[0],
        scores=weighted_sum([raw.scores for raw in systems], weights),
        test_cohort=weighted_sum([raw.test_cohort for raw in systems], weights),
        model_cohort=weighted_sum([raw.model_cohort for raw in systems], weights),
        has_speech=np.all([raw.has_speech for raw in systems], axis=0),
    )
