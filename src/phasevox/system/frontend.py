"""From audio to static features and speech decisions."""

from collections.abc import Iterable, Sequence

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import frame_blocks
from phasevox.dsp.signal import Signal, at_rate
from phasevox.errors import InputError
from phasevox.features.base import Feature
from phasevox.groups import grouped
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
    return extract_all([feature], signal, rate, survey)[feature]


def extract_all[F: Feature](
    features: Iterable[F], signal: Signal, rate: int, survey: Survey | None = None
) -> dict[F, tuple[Array, Array]]:
    """The same for several. Those of one rate, grid and VAD share the resampling, and whatever else they can."""
    extracted = dict.fromkeys(features, (np.empty(0), np.empty(0)))  # so that they keep their order
    surveys = dict[object, Survey]()
    for alike in grouped(extracted, lambda feature: (feature.sample_rate, feature.grid, feature.vad)).values():
        vad = alike[0].vad
        require_rate(rate, alike[0])
        if not isinstance(vad, Vad) and vad not in surveys:
            surveys[vad] = survey or Survey.of(signal, rate, vad)
        found = surveys.get(vad)
        static, is_speech = _on_one_grid(alike, conditioned(signal, rate, alike[0].sample_rate, found), found)
        extracted |= {feature: (frames, is_speech) for feature, frames in zip(alike, static)}
    return extracted


def _on_one_grid(features: Sequence[Feature], signal: Signal, survey: Survey | None) -> tuple[list[Array], Array]:
    rate, grid, vad = features[0].sample_rate, features[0].grid, features[0].vad
    blocks, energies = [], []
    for frames in frame_blocks(signal, rate, grid, max(feature.reach for feature in features)):
        blocks.append([feature.compute(frames) for feature in features])
        if isinstance(vad, Vad):
            energies.append(frames.levels(grid.length(rate))[1])
        frames.shared.clear()  # which refers back to the block
    if not blocks:
        return [np.empty((0, 0), np.float32)] * len(features), np.empty(0, bool)
    static = blocks[0] if len(blocks) == 1 else list(map(np.concatenate, zip(*blocks)))
    if isinstance(vad, Vad):
        return static, vad.decide(np.concatenate(energies))
    assert survey
    return static, survey.at(grid.centres(len(signal), rate), rate)
