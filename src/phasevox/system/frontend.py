"""From audio to static features and speech decisions."""

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.features.framing import frame_blocks
from phasevox.features.signal import Downsampled, Signal


def at_rate(signal: Signal, rate: int, wanted: int) -> Signal:
    if rate < wanted:
        raise InputError(
            f"its sample rate is {rate} Hz, below the {wanted} Hz of the feature config; "
            f"use a config with `sample_rate: {rate}`"
        )
    return signal if rate == wanted else Downsampled(signal, rate, wanted)


def extract(feature: Feature, signal: Signal, rate: int) -> tuple[Array, Array]:
    """(frames, dimensions) static features and (frames,) speech decisions, of samples on the 16-bit scale."""
    signal, rate = at_rate(signal, rate, feature.sample_rate), feature.sample_rate
    static, energies = [], []
    for frames in frame_blocks(signal, rate, feature.grid, feature.reach):
        static.append(feature.compute(frames))
        energies.append(frames.without_offset(feature.grid.length(rate))[1])
    if not static:
        return np.empty((0, 0), np.float32), np.empty(0, bool)
    return np.concatenate(static), feature.vad.decide(np.concatenate(energies))
