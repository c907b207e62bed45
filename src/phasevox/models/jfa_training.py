"""Training V, then U, then D, each by EM with minimum-divergence steps (Kenny et al., 2008)."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.models.gmm_training import Training
from phasevox.models.jfa import Jfa, Recordings, residual_gain
from phasevox.models.subspace import Subspace, per_gaussian
from phasevox.settings import Count, Natural, NonNegative, Positive, Settings

BATCH = 256  # rows of statistics: enough for efficient products, and under 100 MB at rank 400
MAX_VALUES_KEPT = 2**27  # of statistics between iterations, half a gigabyte; more are read again
SAMPLED_RECORDINGS, FULL_ITERATIONS = 2400, 2  # a sample takes U from its random start; all of them then refine it
HELD_OUT = 5  # one speaker in this many is kept out of V, to train D


type Speaker = Sequence[Array]  # [N | F] of each of their recordings, which may be read anew each time
Speakers = Sequence[Speaker]


class JfaTraining(Settings, frozen=True):
    speaker_rank: Count = 400
    channel_rank: Count = 100
    iterations: Count = 5  # for each of V and U
    residual_iterations: Natural = 2  # for D; with none, it stays as it starts
    relevance: Positive = 4.0  # D starts as relevance MAP: D² = 1/r
    residual_prior_speakers: NonNegative = 30.0  # how many speakers that starting value counts as
    seed: Natural = 0


def batches(speakers: Iterable[Speaker], deviations: Array) -> Iterator[Recordings]:
    """Whole speakers, about BATCH recordings at a time."""
    batch: list[list[Array]] = []
    for speaker in speakers:
        batch.append(list(speaker))
        if sum(map(len, batch)) >= BATCH:
            yield Recordings.of(batch, deviations)
            batch = []
    if batch:
        yield Recordings.of(batch, deviations)


def train_jfa(speakers: Speakers, deviations: Array, settings: JfaTraining, training: Training) -> Jfa:
    """deviations: the UBM's (C, D) standard deviations. Ranks are capped by what the data spans."""
    rng = np.random.default_rng(settings.seed)

    # V leaves nothing unexplained in the speakers that trained it, so D would learn zero from them.
    held_out = range(HELD_OUT - 1, len(speakers), HELD_OUT) if settings.residual_iterations else range(0)
    for_voices = [speaker for index, speaker in enumerate(speakers) if index not in held_out]
    voices = Subspace.random(min(settings.speaker_rank, len(for_voices) - 1), deviations.shape, rng)
    pooled = list(speaker_statistics(for_voices, deviations))
    for _ in range(settings.iterations):
        voices, objective = voices.improved(pooled)
        training.on_iteration("V", objective)

    residual = np.full(deviations.size, settings.relevance**-0.5, np.float32)
    repeated = [speaker for speaker in speakers if len(speaker) > 1]
    y = speaker_factors(voices, repeated, deviations)
    repeats = sum(len(speaker) - 1 for speaker in repeated)
    channels = Subspace.random(min(settings.channel_rank, repeats), deviations.shape, rng)
    left = functools.partial(channel_statistics, voices, residual, y, repeated, deviations)
    recordings = sum(map(len, repeated))
    kept = list(left()) if deviations.size * recordings <= MAX_VALUES_KEPT else None
    for remaining in range(settings.iterations, 0, -1):
        step = max(1, recordings // SAMPLED_RECORDINGS) if remaining > FULL_ITERATIONS else 1
        channels, objective = channels.improved((counts[::step], first[::step]) for counts, first in kept or left())
        training.on_iteration("U" if step == 1 else "U, on a sample", objective)

    jfa = Jfa(voices, channels, residual)
    for _ in range(settings.residual_iterations if held_out else 0):
        jfa, objective = improve_residual(jfa, batches((speakers[index] for index in held_out), deviations), settings)
        training.on_iteration("D", objective)
    return jfa


def speaker_statistics(speakers: Speakers, deviations: Array) -> Iterator[tuple[Array, Array]]:
    """(N, F) summed over each speaker's recordings, in which channels are taken to average out."""
    for block in blocks(len(speakers), BATCH):
        pooled = Recordings.of([[sum(speaker, np.zeros(1))] for speaker in speakers[block]], deviations)
        yield pooled.counts, pooled.first


def speaker_factors(voices: Subspace, speakers: Speakers, deviations: Array) -> Array:
    return np.vstack([voices.posterior_means(*batch) for batch in speaker_statistics(speakers, deviations)])


def channel_statistics(
    voices: Subspace, residual: Array, y: Array, speakers: Speakers, deviations: Array
) -> Iterator[tuple[Array, Array]]:
    """(N, F − N·(V·y + D·z)) of each recording. Without z, U would learn the voices that V misses."""
    done = 0
    for batch in batches(speakers, deviations):
        totals, offsets = batch.pooled(batch.counts), y[done : done + len(batch.sizes)] @ voices.basis
        offsets += (
            residual * residual_gain(residual, totals) * (batch.pooled(batch.first) - per_gaussian(totals, offsets))
        )
        done += len(batch.sizes)
        yield batch.counts, batch.first - per_gaussian(batch.counts, batch.spread(offsets))


def improve_residual(jfa: Jfa, speakers: Iterable[Recordings], settings: JfaTraining) -> tuple[Jfa, float]:
    """One iteration for D, given y and x: the subspace update at rank one in every dimension."""
    d = jfa.residual
    weighted_moments, cross, prior = np.zeros((3, len(d)))
    objective = frames = items = 0.0
    for batch in speakers:
        y, x, z = jfa.factors(batch)
        offsets = jfa.offsets(batch, y, x)
        unexplained = batch.first - per_gaussian(batch.counts, offsets)
        left = batch.pooled(unexplained)
        counts = per_gaussian(batch.pooled(batch.counts), np.ones_like(z))
        precisions = 1 + counts * d**2
        moments = 1 / precisions + z**2
        weighted_moments += (counts * moments).sum(axis=0)
        cross += (z * left).sum(axis=0)
        prior += moments.sum(axis=0)
        # ln p(F, y, x) with z integrated out, above the UBM's.
        terms = offsets * (batch.first + unexplained), -(y**2), -(x**2), precisions * z**2 - np.log(precisions)
        objective += 0.5 * sum(term.sum(dtype=np.float64) for term in terms)
        frames, items = frames + batch.counts.sum(dtype=np.float64), items + len(z)
    # One frame's worth of the old D keeps a Gaussian that these speakers never visited as it was.
    likeliest = (cross + d) / (weighted_moments + 1)
    # Minimum divergence, D² ← D²·mean E[z²], with some imagined speakers at D² = 1/r: each of its
    # thousands of variances has only one sample from each real speaker.
    imagined = settings.residual_prior_speakers
    improved = np.sqrt((likeliest**2 * prior + imagined / settings.relevance) / (items + imagined))
    return Jfa(jfa.voices, jfa.channels, improved.astype(np.float32)), float(objective / frames)
