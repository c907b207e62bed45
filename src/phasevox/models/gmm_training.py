"""Estimating a GMM: maximum likelihood by splitting and EM, and MAP adaptation."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.models.gmm import Gmm
from phasevox.models.statistics import Statistics, accumulate
from phasevox.settings import Count, Natural, Positive, Settings

STARVED_FRAMES = 1.0  # a component that explains less than this is re-seeded
SPLIT_DEVIATIONS = 0.5  # how far apart, in Mahalanobis distance, the halves of a split start
GROWTH_FRAMES_PER_COMPONENT = 300  # while a mixture is still growing, a sample this large will do


class MixtureSettings(Settings, frozen=True):
    components: Count = 64
    iterations: Count = 10  # of EM at full size
    iterations_per_split: Count = 4
    sampled_iterations: Natural = 0  # at full size, but still on a sample, before the others
    variance_floor: Positive = 0.01  # as a fraction of the variance of all the frames
    min_frames_per_component: Positive = 4.0  # a mixture grows no further than this allows


@dataclass
class Training:
    """What happened in training, for the step to report."""

    on_iteration: Callable[[str, float], None] = lambda phase, objective_per_frame: None
    repairs: Counter[str] = field(default_factory=Counter)
    left_out: dict[int, str] = field(default_factory=dict)  # why a recording, by its place among all, was of no use


def single_gaussian(frames: Array, training: Training) -> Gmm:
    """The Gaussian of all the frames, from which mixtures grow and take their variance floor."""
    variances = frames.var(axis=0, dtype=np.float64) if len(frames) else np.zeros(1)
    if not variances.any():
        raise InputError(f"its {len(frames)} frames do not vary, so no Gaussian can be fitted; give more speech")
    # A constant dimension gets a fixed variance, so that it adds the same to every model's score.
    training.repairs["constant dimensions given unit variance"] += int((variances == 0).sum())
    return Gmm(np.ones(1), frames.mean(axis=0, dtype=np.float64)[None], np.where(variances, variances, 1)[None])


def train_gmm(frames: Array, settings: MixtureSettings, training: Training, threads: int = 1) -> Gmm:
    """Grow a mixture from one Gaussian by doubling, with EM at each size. No randomness is involved."""
    gmm = single_gaussian(frames, training)
    floor = settings.variance_floor * gmm.variances[0]
    size = int(np.clip(len(frames) // settings.min_frames_per_component, 1, settings.components))
    training.repairs["components left out for lack of frames"] += settings.components - size

    def improved(gmm: Gmm, frames: Array, iterations: int, phase: str) -> Gmm:
        for _ in range(iterations):
            statistics = accumulate(gmm, frames, threads=threads)
            training.on_iteration(phase, statistics.log_likelihood / len(frames))
            gmm = reestimate(gmm, statistics, floor, training)
        return gmm

    while gmm.size < size:
        gmm = grow(gmm, min(2 * gmm.size, size))
        sample = frames[:: max(1, len(frames) // (GROWTH_FRAMES_PER_COMPONENT * gmm.size))]
        iterations = settings.iterations_per_split if gmm.size < size else settings.sampled_iterations
        gmm = improved(gmm, sample, iterations, f"{gmm.size} components, on a sample")
    return improved(gmm, frames, settings.iterations if size > 1 else 0, f"{size} components")


def reestimate(gmm: Gmm, statistics: Statistics, floor: Array, training: Training) -> Gmm:
    """The M-step: w = N/ΣN, μ' = μ + F/N, σ² = max(S/N − (F/N)², floor)."""
    alive = statistics.counts >= min(STARVED_FRAMES, statistics.counts.max())
    training.repairs["starved components re-seeded"] += int((~alive).sum())
    counts = statistics.counts[alive]
    moves = statistics.first[alive] / counts[:, None]
    variances = np.maximum(statistics.second[alive] / counts[:, None] - moves**2, floor)
    return grow(Gmm(counts / counts.sum(), gmm.means[alive] + moves, variances), gmm.size)


def grow(gmm: Gmm, size: int) -> Gmm:
    """Split the heaviest components in two, each along its widest dimension, until there are `size`."""
    while gmm.size < size:
        chosen = np.argsort(-gmm.weights, kind="stable")[: size - gmm.size]
        mean = gmm.weights @ gmm.means
        spread = gmm.weights @ (gmm.variances + (gmm.means - mean) ** 2)
        widest = np.round(gmm.variances[chosen] / spread, 3).argmax(axis=1)  # rounded: ties go to the first
        steps = SPLIT_DEVIATIONS * np.sqrt(gmm.variances[chosen]) * np.eye(gmm.dimension)[widest]
        weights, means = gmm.weights.copy(), gmm.means.copy()
        weights[chosen] /= 2
        means[chosen] -= steps
        gmm = Gmm(
            np.concatenate([weights, weights[chosen]]),
            np.vstack([means, means[chosen] + 2 * steps]),
            np.vstack([gmm.variances, gmm.variances[chosen]]),
        )
    return gmm


def adapt_means(prior: Gmm, statistics: Statistics, relevance: float) -> Gmm:
    """MAP adaptation, μ' = μ + F/(N + r): at r frames a mean moves halfway to its data."""
    moves = statistics.first / (statistics.counts[:, None] + relevance)
    return Gmm(prior.weights, prior.means + moves, prior.variances)
