"""What is done to static features on reading: deltas, frame selection and normalisation."""

import functools
from statistics import NormalDist
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from phasevox.compute import Array, kernel
from phasevox.errors import InputError, suggestion
from phasevox.settings import Settings

Normaliser = Literal["none", "level", "mean", "mean_variance", "warp"]


class Transform(Settings, frozen=True):
    """Deltas over all frames, then the speech frames, then normalisation."""

    deltas: Annotated[int, Meta(ge=0, le=3)] = 0  # the highest order
    delta_window: Annotated[int, Meta(ge=1, le=20)] = 2
    speech_only: bool = True
    normalise: Normaliser = "none"
    normalise_frames: Annotated[int, Meta(ge=0, le=10000)] = 300  # the sliding window; 0 is the utterance
    normalise_first: bool = False  # before selecting frames, as Kaldi's recipes do

    def __post_init__(self) -> None:  # a config file is checked as it is read, but a call from Python is not
        if self.normalise not in get_args(Normaliser):
            raise InputError(
                f"unknown normalise '{self.normalise}'; {suggestion(self.normalise, get_args(Normaliser))}"
            )
        if self.deltas < 0 or self.delta_window < 1 or self.normalise_frames < 0:
            raise InputError("deltas and normalise_frames cannot be negative, and delta_window must be 1 or more")

    @property
    def removes_channel(self) -> bool:
        """A fixed filter adds a constant to every frame's cepstrum."""
        return self.normalise in ("mean", "mean_variance", "warp")

    def apply(self, static: Array, speech: Array) -> Array:
        features = add_deltas(static, self.deltas, self.delta_window)
        kept = speech.astype(bool, copy=False) if self.speech_only else slice(None)
        return self._normalised(features)[kept] if self.normalise_first else self._normalised(features[kept])

    def _normalised(self, features: Array) -> Array:
        if self.normalise == "none" or not len(features):
            return features
        window = min(self.normalise_frames or len(features), len(features))
        if self.normalise == "warp":
            return warp(features, window)
        if self.normalise == "level":  # a gain moves c0 alone
            return np.hstack([standardise(features[:, :1], window, variance=False), features[:, 1:]])
        return standardise(features, window, variance=self.normalise == "mean_variance")


def add_deltas(static: Array, order: int, window: int) -> Array:
    """[x, Δx, ΔΔx, ...] with Δx(t) = Σ j·x(t+j) / Σ j², repeating the edge frames as Kaldi does."""
    if not order or not len(static):
        return np.tile(static, order + 1) if order else static
    count, reach = len(static), order * window
    level = static[np.clip(np.arange(-reach, count + reach), 0, count - 1)]
    scale = 2 * sum(j * j for j in range(1, window + 1))
    orders = [static]
    for _ in range(order):
        rows = len(level) - 2 * window
        steps = [j / scale * (level[window + j :][:rows] - level[window - j :][:rows]) for j in range(1, window + 1)]
        level = functools.reduce(np.add, steps)
        reach -= window
        orders.append(level[reach : reach + count])
    return np.hstack(orders)


def _window_starts(count: int, window: int) -> Array:
    """Where each frame's window starts: centred, and slid inward at the utterance's ends."""
    return np.clip(np.arange(count) - window // 2, 0, count - window)


def standardise(features: Array, window: int, *, variance: bool) -> Array:
    """Subtract the sliding mean and, if asked, divide by the sliding standard deviation."""
    centred = features - features.mean(axis=0, dtype=np.float64)
    standardised = np.empty(features.shape, np.float32)
    _standardise_rows(
        np.ascontiguousarray(centred), _window_starts(len(features), window), window, variance, standardised
    )
    return standardised


@kernel
def _standardise_rows(rows: Array, starts: Array, window: int, variance: bool, standardised: Array) -> None:
    dimension = rows.shape[1]
    sums, squares, stop = np.zeros(dimension), np.zeros(dimension), 0
    means, scales = np.zeros(dimension), np.ones(dimension)
    for t in range(len(rows)):
        while stop < starts[t] + window:  # the window takes in a row and, once it is full, drops one
            for d in range(dimension):
                entering, leaving = rows[stop, d], rows[stop - window, d] if stop >= window else 0.0
                sums[d] += entering - leaving
                squares[d] += entering * entering - leaving * leaving
                means[d] = sums[d] / window
            stop += 1
            for d in range(dimension if variance and stop >= window else 0):
                scales[d] = 1 / np.sqrt(max(squares[d] / window - means[d] * means[d], 1e-10))
        for d in range(dimension):
            standardised[t, d] = (rows[t, d] - means[d]) * scales[d]


def warp(features: Array, window: int) -> Array:
    """Feature warping (Pelecanos and Sridharan, 2001): each value becomes Φ⁻¹ of its rank in the window.

    Tied values share their mean rank, so a constant dimension maps to 0.
    """
    columns = np.ascontiguousarray(features.T, np.float32)
    warped = np.empty(features.shape, np.float32)
    has_ties = (np.diff(np.sort(columns)) == 0).any(axis=1)
    _warp_columns(columns, has_ties, _window_starts(len(features), window), _normal_quantiles(window), warped)
    return warped


@functools.lru_cache(maxsize=1024)
def _normal_quantiles(window: int) -> Array:
    """Φ⁻¹(i / 2W) for i = 1..2W−1."""
    lower = np.fromiter(map(NormalDist().inv_cdf, (np.arange(1, window) / (2 * window)).tolist()), np.float32)
    return np.concatenate([lower, np.zeros(1, np.float32), -lower[::-1]])


@kernel
def _warp_columns(columns: Array, has_ties: Array, starts: Array, quantiles: Array, warped: Array) -> None:
    window = (len(quantiles) + 1) // 2
    for d in range(columns.shape[0]):
        for t in range(columns.shape[1]):
            value, neighbours = columns[d, t], columns[d, starts[t] : starts[t] + window]
            lower, equal = np.int32(0), np.int32(not has_ties[d])  # 32 bits fill a vector as the floats do
            for i in range(window):
                lower = np.int32(lower + np.int32(neighbours[i] < value))
            for i in range(window if has_ties[d] else 0):
                equal = np.int32(equal + np.int32(neighbours[i] == value))
            warped[t, d] = quantiles[2 * lower + equal - 1]
