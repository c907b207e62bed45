"""Estimating HMMs: from a flat start by embedded re-estimation and splitting, and by MAP adaptation."""

from collections.abc import Sequence

import numpy as np

from phasevox.models.gmm_training import Training, adapt_means, grow, reestimate, single_gaussian
from phasevox.models.hmm import Hmm, Transcribed
from phasevox.settings import Count, Positive, Settings

FLAT_STAY = 0.6
MIN_STATE_FRAMES = 5.0  # a state that has fewer keeps what it had


class HmmTraining(Settings, frozen=True):
    states: Count = 4  # a unit
    components: Count = 16  # a state, at most
    min_frames_per_component: Positive = 50.0  # a state grows no further than this allows
    flat_start_iterations: Count = 10
    iterations_per_split: Count = 3
    variance_floor: Positive = 0.01  # as a fraction of the variance of all the frames


def train_hmm(
    utterances: Sequence[Transcribed], units: int, settings: HmmTraining, training: Training, threads: int = 1
) -> Hmm:
    """Speaker-independent HMMs from transcripts without time marks. Every state starts as the same Gaussian."""
    frames = np.vstack([frames for frames, _ in utterances])
    flat = single_gaussian(frames, training)
    floor = settings.variance_floor * flat.variances[0]
    hmm = Hmm(np.full((units, settings.states), FLAT_STAY), [flat] * (units * settings.states))
    iterations = settings.flat_start_iterations
    for _ in range(settings.components.bit_length() + 1):
        for _ in range(iterations):
            expected = hmm.expectations(utterances, threads)
            training.on_iteration(f"{hmm.bank.bounds[-1]} Gaussians", expected.log_likelihood / len(frames))
            counts = np.array([state.counts.sum() for state in expected.states])
            seen = counts >= MIN_STATE_FRAMES
            stay = np.where(seen, np.clip(expected.stays / np.maximum(counts, 1), 0.01, 0.99), hmm.stay.ravel())
            states = [
                reestimate(state, statistics, floor, training) if enough else state
                for state, statistics, enough in zip(hmm.states, expected.states, seen)
            ]
            hmm = Hmm(stay.reshape(hmm.stay.shape), states)
        supported = np.minimum(counts // settings.min_frames_per_component, settings.components).astype(int)
        if all(state.size >= size for state, size in zip(hmm.states, supported)):
            break
        hmm = Hmm(hmm.stay, [grow(state, min(2 * state.size, size)) for state, size in zip(hmm.states, supported)])
        iterations = settings.iterations_per_split
    return hmm


def adapt_hmm(prior: Hmm, utterances: Sequence[Transcribed], relevance: float) -> Hmm:
    """MAP adaptation of every state's means to one speaker."""
    expected = prior.expectations(utterances)
    return Hmm(prior.stay, [adapt_means(state, seen, relevance) for state, seen in zip(prior.states, expected.states)])
