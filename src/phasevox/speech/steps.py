"""A detector's decisions: one for each step of 10 ms, whatever the sample rate."""

import numpy as np

from phasevox.compute import Array

STEPS_PER_SECOND = 100


def count_steps(num_samples: int, rate: int) -> int:
    """The last may be incomplete."""
    return -(-num_samples * STEPS_PER_SECOND // rate)


def runs(mask: Array) -> Array:
    """(runs, 2): where each run of True starts and stops."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def covered(spans: Array, length: int) -> Array:
    """True within any of the (start, stop) spans, which may overlap or pass the ends."""
    starts, stops = (np.bincount(ends, minlength=length + 1) for ends in spans.clip(0, length).T)
    return np.cumsum(starts - stops)[:length] > 0
