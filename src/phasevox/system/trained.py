"""A finished system in memory: from what it heard to the score that its recipe would write for the same trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.scoring.calibration import reliability
from phasevox.scoring.normalisation import RawScores
from phasevox.scoring.trials import Pairs, positions
from phasevox.system.backend import Backend, Combination, Group
from phasevox.system.decisions.familiarity import Traits
from phasevox.system.hearing import Heard
from phasevox.system.model_types.base import Cohort, Parameters
from phasevox.system.model_types.encoder import NAME, SHARE, EncoderConfig
from phasevox.system.stream import Stream

POOLED = "pooled"  # in place of a gender, where one set of models serves both


@dataclass(frozen=True)
class Voiceprint:
    """An enrolled speaker."""

    gender: str
    traits: Traits
    models: Mapping[str, Array]  # by stream
    against_cohort: Mapping[str, Array]


@dataclass(frozen=True)
class TrainedSystem:
    """Every stream of a fusion, and how their scores are combined. It knows no speaker's name."""

    streams: Mapping[str, Mapping[str, Stream]]  # by gender, or POOLED, and then by name
    combination: Combination
    cohorts_of_enrolled: Sequence[str] = ()  # streams whose cohort is the very people that it was built to recognise

    @property
    def features(self) -> list[AnyFeature]:
        streams = next(iter(self.streams.values()))
        return list(dict.fromkeys(stream.feature for stream in streams.values()))

    @property
    def steady(self) -> Combination:
        streams = next(iter(self.streams.values()))
        return self.combination.steady({name: stream.transform for name, stream in streams.items()})

    def steady_only(self, gender: str) -> TrainedSystem:
        steady = self.steady
        streams = {name: self.streams[gender][name] for name in steady.weights}
        return TrainedSystem({gender: streams}, steady, [name for name in self.cohorts_of_enrolled if name in streams])

    def with_encoder(self, feature: AnyFeature, config: EncoderConfig) -> TrainedSystem:
        """As one more stream, in place of any that it has. That still needs a cohort."""
        stream = Stream(feature, config, config.load(Parameters()), None, Cohort([], []), config.encoder())
        others = {name: weight for name, weight in self.combination.weights.items() if name != NAME}
        weights = {name: (1 - SHARE) * weight / sum(others.values()) for name, weight in others.items()}
        streams = {gender: {**named, NAME: stream} for gender, named in self.streams.items()}
        return TrainedSystem(streams, Combination(weights | {NAME: SHARE}, self.combination.normalisation))

    def enroll(self, speakers: Sequence[Sequence[Heard]], gender: str | None = None) -> list[Voiceprint]:
        """speakers : each one's recordings."""
        if (gender := POOLED if POOLED in self.streams else str(gender)) not in self.streams:
            raise InputError(f"this model is split by gender, so it needs the speaker's: {' or '.join(self.streams)}")
        enrolled = {
            name: stream.enroll([[heard.speech[stream.feature] for heard in speaker] for speaker in speakers])
            for name, stream in self.streams[gender].items()
        }
        return [
            Voiceprint(
                gender,
                Traits.pooled([heard.traits for heard in speaker]),
                {name: models[number] for name, (models, _) in enrolled.items()},
                {name: against_cohort[number] for name, (_, against_cohort) in enrolled.items()},
            )
            for number, speaker in enumerate(speakers)
        ]

    def fits(self, voice: Voiceprint) -> bool:
        """Whether this system could have enrolled it."""
        streams = self.streams.get(voice.gender, {})
        if streams.keys() != voice.models.keys() or not voice.traits.seconds > 0:
            return False
        for name, stream in streams.items():
            model, scores = voice.models[name], voice.against_cohort[name]
            if not (stream.fits(model) and scores.shape == (len(stream.cohort.speakers),)):
                return False
            if not (np.isfinite(model).all() and np.isfinite(scores).all()):
                return False
        return True

    def backend(self, voices: Sequence[Voiceprint], tests: Sequence[Heard]) -> Backend:
        """Every voice against every test: its scores reshape to (voices, tests)."""
        groups, trials = [], np.arange(len(voices) * len(tests)).reshape(len(voices), len(tests))
        for gender in self.streams:
            if rows := [row for row, voice in enumerate(voices) if voice.gender == gender]:
                groups.append(Group(self._raw([voices[row] for row in rows], tests), trials[rows].ravel()))
        enrolled = np.array([voice.traits.seconds for voice in voices])
        tested = np.array([test.seconds for test in tests])
        return Backend(groups, reliability(enrolled[:, None], tested).ravel())

    def _raw(self, voices: Sequence[Voiceprint], tests: Sequence[Heard]) -> dict[str, RawScores]:
        model, test = np.indices((len(voices), len(tests))).reshape(2, -1)
        pairs = Pairs([""] * len(voices), [""] * len(tests), model, test)
        themselves = [self._in_cohort(voice) for voice in voices]
        raw = {}
        for name, stream in self.streams[voices[0].gender].items():
            models = [voice.models[name] for voice in voices]
            scores, test_cohort = stream.score(models, [heard.speech[stream.feature] for heard in tests])
            cohort = sorted(set(stream.cohort.speakers))
            raw[name] = RawScores(
                pairs=pairs,
                scores=scores.T.ravel(),
                test_cohort=test_cohort,
                model_cohort=np.array([voice.against_cohort[name] for voice in voices]),
                cohort_cohort=stream.cohort_cohort if self.combination.normalisation.method == "zt" else np.empty(0),
                model_speaker=positions(themselves, cohort),
                cohort_speaker=positions(stream.cohort.speakers, cohort),
                has_speech=np.ones(len(pairs), bool),
            )
        return raw

    def likeness(self, voice: Voiceprint) -> float:
        """How far the closest of a cohort of enrolled people stands out from the rest, for this voice."""
        if not self.cohorts_of_enrolled:
            return 0.0
        scores = voice.against_cohort[self._heaviest]
        return float(scores.max() - np.quantile(scores, 0.25))

    def _in_cohort(self, voice: Voiceprint) -> str:
        """Who to leave out of a voice's cohort. If the speaker is in it, they are the one who sounds most alike."""
        if not self.cohorts_of_enrolled:
            return ""
        closest = int(np.argmax(voice.against_cohort[self._heaviest]))
        return self.streams[voice.gender][self._heaviest].cohort.speakers[closest]

    @property
    def _heaviest(self) -> str:
        return max(self.cohorts_of_enrolled, key=self.combination.weights.__getitem__)
