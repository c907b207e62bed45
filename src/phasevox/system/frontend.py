"""From audio to static features and speech decisions."""

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import frame_blocks
from phasevox.dsp.signal import Signal, at_rate
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.speech.band import NARROW_RATE, standard_band
from phasevox.speech.energy import Vad
from phasevox.speech.survey import Survey


def require_rate(rate: int, feature: Feature) -> None:
    """With a detector comes a survey of the band, and so telephone speech will do for a wideband feature."""
    if rate < (feature.sample_rate if isinstance(feature.vad, Vad) else min(feature.sample_rate, NARROW_RATE)):
        raise InputError(
            f"its sample rate is {rate} Hz, below the {feature.sample_rate} Hz of the feature config; "
            f"use a config with `sample_rate: {rate}`"
        )


def conditioned(signal: Signal, rate: int, wanted: int, survey: Survey | None) -> Signal:
    """At the wanted rate and, if the survey found it narrow, in the standard band."""
    if survey and survey.is_narrowband and wanted > NARROW_RATE:
        return standard_band(signal, rate, wanted)
    return at_rate(signal, rate, wanted)


def extract(feature: Feature, signal: Signal, rate: int, survey: Survey | None = None) -> tuple[Array, Array]:
    """(frames, dimensions) static features and (frames,) speech decisions, of samples on the 16-bit scale.

    survey : of this signal, if the feature's detector has seen it already.
    """
    require_rate(rate, feature)
    vad, grid = feature.vad, feature.grid
    if survey is None and not isinstance(vad, Vad):
        survey = Survey.of(signal, rate, vad)
    signal, rate = conditioned(signal, rate, feature.sample_rate, survey), feature.sample_rate
    static, energies = [], []
    for frames in frame_blocks(signal, rate, grid, feature.reach):
        static.append(feature.compute(frames))
        if isinstance(vad, Vad):
            energies.append(frames.without_offset(grid.length(rate))[1])
    if not static:
        return np.empty((0, 0), np.float32), np.empty(0, bool)
    if isinstance(vad, Vad):
        return np.concatenate(static), vad.decide(np.concatenate(energies))
    assert survey
    return np.concatenate(static), survey.at(grid.centres(len(signal), rate), rate)
