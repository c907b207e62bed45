"""A recording as an exported model hears it: the speech detector once, and then each stream's feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.dsp.signal import Signal
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.groups import grouped
from phasevox.speech.band import NARROW_RATE
from phasevox.speech.steps import STEPS_PER_SECOND, runs
from phasevox.speech.survey import Survey
from phasevox.system.decisions.familiarity import Traits, profile
from phasevox.system.frontend import conditioned, extract_all
from phasevox.system.speech import Speech

MAX_SECONDS = 600  # that are heard of one recording; scores stop improving long before


@dataclass(frozen=True)
class Heard:
    speech: Mapping[AnyFeature, Speech]
    traits: Traits
    share: float = 1.0  # of the recording's speech that was heard

    @classmethod
    def of(cls, speech: Mapping[AnyFeature, Speech]) -> Heard:
        """From features alone."""
        return cls(speech, Traits(_seconds(speech)))

    @property
    def seconds(self) -> float:
        """Of speech in the whole recording, as the first stream counts it; 0 if any stream finds none."""
        return self.traits.seconds


class Listener:
    """A recording less its long pauses and whatever fills them, so that a stream with the energy rule is safe too."""

    def __init__(self, signal: Signal, rate: int, max_seconds: float = MAX_SECONDS) -> None:
        """signal : on the 16-bit scale."""
        if rate < NARROW_RATE:
            raise InputError(f"its sample rate is {rate} Hz, and {NARROW_RATE} Hz or more is needed")
        self.survey = Survey.of(signal, rate)
        self._signal, self._rate = signal, rate
        self._kept = self.survey.worth_hearing(max_seconds)
        self._spliced = Survey(self.survey.is_speech[self._kept], is_narrowband=False)  # `_samples` sees to the band
        self._by_rate: dict[int, Signal] = {}

    def hear(self, features: Sequence[AnyFeature], text: str = "") -> Heard:
        """text : the transcript, with which HMMs enrol better."""
        if not self._spliced.seconds:
            return Heard({}, Traits(0))
        speech: dict[AnyFeature, Speech] = {}
        for rate, alike in grouped(features, lambda feature: feature.sample_rate).items():
            extracted = extract_all(alike, self._samples(rate), rate, self._spliced)
            speech |= {feature: Speech(*found, text) for feature, found in extracted.items()}
        speech = {feature: speech[feature] for feature in features}
        share = self._spliced.seconds / self.survey.seconds
        return Heard(speech, self.traits(features, _seconds(speech) / share), share)

    def traits(self, features: Sequence[AnyFeature], seconds: float) -> Traits:
        """Within the band that the features read."""
        rate = max(feature.sample_rate for feature in features)
        is_narrowband = self.survey.is_narrowband and rate > NARROW_RATE
        return Traits(seconds, profile(self._samples(rate), rate, self._spliced), is_narrowband)

    def _samples(self, rate: int) -> Signal:
        if rate not in self._by_rate:
            whole = conditioned(self._signal, self._rate, rate, self.survey)
            spans = np.minimum(runs(self._kept) * rate // STEPS_PER_SECOND, len(whole)).tolist()
            self._by_rate[rate] = np.concatenate([whole[start:stop] for start, stop in spans], dtype=np.float32)
        return self._by_rate[rate]


def _seconds(speech: Mapping[AnyFeature, Speech]) -> float:
    first = next(iter(speech))
    return first.seconds(speech[first].is_speech) if all(stream.is_speech.any() for stream in speech.values()) else 0
