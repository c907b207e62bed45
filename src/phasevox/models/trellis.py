"""Forward-backward and Viterbi over networks of left-to-right units.

A network joins units at junctions, which emit nothing. A path starts at junction 0 and ends at the
last. One form then serves a transcript (a chain, with parallel pronunciations and optional silences
that return to their own junction) and a free loop (every unit from junction 0 back to it).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasevox.compute import Array, kernel

NEVER = -1e30  # ln 0, for kernels that cannot hold infinity
BEAM = 1e-100  # a forward probability below this share of its frame's is dropped
EMISSION_FLOOR = -80.0  # below a frame's best state; one outlier must not end every path


@dataclass(frozen=True)
class Network:
    """Its arcs are in order of source, and none leads backwards."""

    unit: Array  # (arcs,)
    source: Array  # (arcs,) junction
    target: Array  # (arcs,) junction

    @classmethod
    def free_loop(cls, units: int) -> Network:
        return cls(np.arange(units), np.zeros(units, np.int64), np.zeros(units, np.int64))

    @classmethod
    def of_words(cls, words: Sequence[Sequence[Sequence[int]]], silence: int) -> Network:
        """From each word's pronunciations, as units; silence may come before, between and after."""
        arcs, start = [(0, 0, silence)], 0
        for pronunciations in words:
            inner, end = start + 1, start + 1 + sum(len(units) - 1 for units in pronunciations)
            for units in pronunciations:
                junctions = [start, *range(inner, inner + len(units) - 1), end]
                arcs += zip(junctions, junctions[1:], units)
                inner += len(units) - 1
            arcs.append((end, end, silence))
            start = end
        source, target, unit = np.array(sorted(arcs)).T.copy()
        return cls(unit, source, target)

    @cached_property
    def entry(self) -> Array:
        """The probability of taking each arc from its source: all are alike."""
        return 1 / np.bincount(self.source)[self.source]

    @cached_property
    def units_to_end(self) -> Array:
        """The fewest units between each junction and the last."""
        units = np.full(self.target.max() + 1, len(self.unit))
        units[-1] = 0
        for source, target in zip(self.source[::-1].tolist(), self.target[::-1].tolist()):
            units[source] = min(units[source], units[target] + 1)
        return units

    def shortest(self, states: int) -> int:
        """The fewest frames in which a path can cross, at `states` states a unit."""
        return max(1, int(self.units_to_end[0])) * states


def forward_backward(network: Network, stay: Array, emissions: Array) -> tuple[Array, Array, float]:
    """State posteriors (T, all states), expected self-transitions (all states,) and ln p(frames).

    stay      : (units, states a unit) self-transition probabilities.
    emissions : (all states, T) log-likelihoods, unit by unit. T must be at least `network.shortest`.
    """
    best = emissions.max(axis=0)
    likelihoods = np.ascontiguousarray(np.exp(np.maximum(emissions - best, EMISSION_FLOOR)).T)
    posteriors, stays = np.zeros_like(likelihoods), np.zeros(stay.size)
    frames_to_end = network.units_to_end * stay.shape[1]
    arcs = network.unit, network.source, network.target, network.entry
    total = _forward_backward(*arcs, frames_to_end, stay, likelihoods, posteriors, stays)
    return posteriors, stays, total + float(best.sum(dtype=np.float64))


@kernel
def _forward_backward(
    unit: Array,
    source: Array,
    target: Array,
    entry: Array,
    frames_to_end: Array,
    stay: Array,
    likelihoods: Array,
    posteriors: Array,
    stays: Array,
) -> float:
    frames, arcs, states, junctions = len(likelihoods), len(unit), stay.shape[1], len(frames_to_end)
    # alpha[t] is P(state | the first t frames), kept only where the end can still be reached in time;
    # passing[t] is what then leaves for each junction. Scaling to sum 1 needs no logarithms.
    alpha, passing = np.zeros((frames + 1, arcs, states)), np.zeros((frames + 1, junctions))
    first_arc = np.searchsorted(source, np.arange(junctions + 1))
    passing[0, 0], total, low, high = 1.0, 0.0, 0, 0  # the junctions between which anything is alive
    for t in range(frames):
        before, now, scale, alive = alpha[t], alpha[t + 1], 0.0, range(first_arc[low], first_arc[high + 1])
        for arc in alive:
            model, arriving = unit[arc], passing[t, source[arc]] * entry[arc]
            too_late = states + frames_to_end[target[arc]] - (frames - t)
            for state in range(states):
                staying = before[arc, state] * stay[model, state]
                now[arc, state] = (arriving + staying) * likelihoods[t, model * states + state] * (state >= too_late)
                scale += now[arc, state]
                arriving = before[arc, state] - staying
        total += np.log(scale)
        low, high = junctions, 0
        for arc in alive:
            mass = 0.0
            for state in range(states):
                now[arc, state] = now[arc, state] / scale if now[arc, state] > BEAM * scale else 0.0
                mass += now[arc, state]
            passing[t + 1, target[arc]] += now[arc, states - 1] * (1 - stay[unit[arc], states - 1])
            if mass:
                low, high = min(low, source[arc]), max(high, target[arc])

    # Backwards, each state's posterior is shared among its predecessors by what they sent it. `ratio`
    # and `through` hold posterior ÷ forward probability, for states and for junctions.
    ratio, through, occupied = np.zeros((arcs, states)), np.zeros(junctions), np.zeros(arcs, np.bool_)
    through[-1] = 1 / passing[frames, -1]
    for t in range(frames - 1, -1, -1):
        earlier = np.zeros(junctions)
        for arc in range(arcs):
            if not occupied[arc] and not through[target[arc]]:
                continue
            model, occupied[arc] = unit[arc], False
            for state in range(states):
                onward = ratio[arc, state + 1] if state + 1 < states else through[target[arc]]
                staying = alpha[t + 1, arc, state] * stay[model, state] * ratio[arc, state]
                posterior = staying + alpha[t + 1, arc, state] * (1 - stay[model, state]) * onward
                ratio[arc, state] = 0.0
                if posterior > 1e-20:
                    posteriors[t, model * states + state] += posterior
                    stays[model * states + state] += staying
                    if state:
                        arriving = alpha[t, arc, state - 1] * (1 - stay[model, state - 1])
                    else:
                        arriving = passing[t, source[arc]] * entry[arc]
                    ratio[arc, state] = posterior / (arriving + alpha[t, arc, state] * stay[model, state])
                    occupied[arc] = True
            earlier[source[arc]] += entry[arc] * ratio[arc, 0]
        through = earlier
    return total + np.log(passing[frames, -1])


def viterbi(network: Network, stay: Array, emissions: Array) -> tuple[Array, float]:
    """The most likely state at each frame, and that path's log-probability. Arguments as above."""
    path = np.empty(emissions.shape[1], np.int64)
    arcs = network.unit, network.source, network.target, np.log(network.entry)
    return path, _viterbi(*arcs, np.log(stay), np.log1p(-stay), np.ascontiguousarray(emissions.T), path)


@kernel
def _viterbi(
    unit: Array, source: Array, target: Array, entry: Array, stay: Array, leave: Array, emissions: Array, path: Array
) -> float:
    frames, arcs, states, junctions = len(emissions), len(unit), stay.shape[1], target.max() + 1
    best, passing = np.full((arcs, states), NEVER), np.full(junctions, NEVER)
    moved, came_by = np.empty((frames, arcs, states), np.bool_), np.zeros((frames, junctions), np.int32)
    passing[0] = 0.0
    for t in range(frames):
        for arc in range(arcs):
            model = unit[arc]
            arriving = passing[source[arc]] + entry[arc]
            for state in range(states):
                staying, leaving = best[arc, state] + stay[model, state], best[arc, state] + leave[model, state]
                moved[t, arc, state] = arriving > staying
                best[arc, state] = max(arriving, staying) + emissions[t, model * states + state]
                arriving = leaving
        passing[:] = NEVER
        for arc in range(arcs):
            leaving = best[arc, states - 1] + leave[unit[arc], states - 1]
            if leaving > passing[target[arc]]:
                passing[target[arc]], came_by[t, target[arc]] = leaving, arc
    arc, state = came_by[frames - 1, junctions - 1], states - 1
    for t in range(frames - 1, -1, -1):
        path[t] = unit[arc] * states + state
        if moved[t, arc, state] and state:
            state -= 1
        elif moved[t, arc, state] and t:
            arc, state = came_by[t - 1, source[arc]], states - 1
    return passing[junctions - 1]
