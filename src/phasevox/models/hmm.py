"""A set of left-to-right HMMs, one per unit, whose states are GMMs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasevox.compute import Array, threaded
from phasevox.models.gmm import Gmm, MixtureBank
from phasevox.models.statistics import Statistics, accumulate
from phasevox.models.trellis import Network, forward_backward, viterbi

MIN_POSTERIOR = 1e-4  # a frame less likely than this to be in a state is left out of its statistics

Transcribed = tuple[Array, Network]  # an utterance's frames, and the paths that its words allow


@dataclass(frozen=True)
class Expectations:
    """The E-step's result, per state."""

    states: list[Statistics]
    stays: Array  # expected self-transitions
    log_likelihood: float


@dataclass(frozen=True)
class Hmm:
    stay: Array  # (units, states a unit) self-transition probabilities
    states: list[Gmm]  # unit by unit

    @cached_property
    def bank(self) -> MixtureBank:
        return MixtureBank.of(self.states)

    @cached_property
    def free_loop(self) -> Network:
        return Network.free_loop(len(self.stay))

    @property
    def means(self) -> Array:
        return np.vstack([state.means for state in self.states])

    def with_means(self, means: Array) -> Hmm:
        parts = np.split(means.astype(np.float64), self.bank.bounds[1:-1])
        return Hmm(self.stay, [dataclasses.replace(state, means=part) for state, part in zip(self.states, parts)])

    def align(self, frames: Array, network: Network | None = None) -> tuple[Array, Array]:
        """Each frame's state on the best path, by default of the free loop, and its log-likelihood there."""
        network, emissions = network or self.free_loop, self.bank.log_likelihoods(frames)
        if len(frames) < network.shortest(self.stay.shape[1]):  # no path is so short: each frame stands alone
            path = emissions.argmax(axis=0)
        else:
            path = viterbi(network, self.stay, emissions)[0]
        return path, emissions[path, np.arange(len(frames))]

    def expectations(self, utterances: Sequence[Transcribed], threads: int = 1) -> Expectations:
        """Embedded re-estimation's E-step: forward-backward, then each state's weighted GMM statistics."""

        def occupy(utterance: Transcribed) -> tuple[Array, Array, Array, Array, float]:
            frames, network = utterance
            posteriors, stays, total = forward_backward(network, self.stay, self.bank.log_likelihoods(frames))
            frame, state = np.nonzero(posteriors > MIN_POSTERIOR)
            return frame.astype(np.int32), state.astype(np.int32), posteriors[frame, state], stays, total

        frame, state, weight, stays, totals = zip(*threaded(occupy, utterances, threads))
        starts = np.cumsum([0, *(len(frames) for frames, _ in utterances)])
        rows = np.concatenate([numbers + start for numbers, start in zip(frame, starts)])
        frames, states, weights = (np.vstack([f for f, _ in utterances]), np.concatenate(state), np.concatenate(weight))
        by_state = np.split(
            np.argsort(states, kind="stable"), np.cumsum(np.bincount(states, minlength=len(self.states)))
        )

        def of_state(index: int) -> Statistics:
            return accumulate(self.states[index], frames[rows[by_state[index]]], weights[by_state[index]])

        return Expectations(
            list(threaded(of_state, range(len(self.states)), threads)), np.sum(stays, axis=0), sum(totals)
        )
