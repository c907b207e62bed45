"""A finished system in memory: from audio to the score that its recipe would write for the same trial."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.features.signal import Signal
from phasevox.models.gmm_training import Training
from phasevox.scoring.calibration import reliability
from phasevox.scoring.normalisation import RawScores
from phasevox.scoring.trials import Pairs, positions
from phasevox.system.backend import Backend, Combination, Group
from phasevox.system.embedders import Embedder
from phasevox.system.frontend import extract
from phasevox.system.gmm import GmmRecogniser
from phasevox.system.hmm import HmmRecogniser
from phasevox.system.map import MapRecogniser
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm

POOLED = "pooled"  # in place of a gender, where one set of models serves both

Likelihoods: TypeAlias = GmmRecogniser | MapRecogniser | HmmRecogniser


@dataclass(frozen=True)
class EmbeddingStream:
    feature: AnyFeature
    cohort_speakers: list[str]
    ubm: Ubm
    embedder: Embedder
    cohort_models: Array
    cohort_tests: Array

    def enroll(self, utterances: Sequence[Speech]) -> tuple[Array, Array]:
        """A speaker's model, and its scores against the cohort."""
        model = self.embedder.enroll([[self.ubm.statistics(own) for own in utterances]])[0]
        return model, self.cohort_tests @ model

    def score(self, models: Sequence[Array], test: Speech) -> tuple[Array, Array]:
        """The test's scores against the models, and against the cohort."""
        vector = self.embedder.embed_tests([self.ubm.statistics(test)])[0]
        return np.array([model @ vector for model in models]), self.cohort_models @ vector

    @cached_property
    def cohort_cohort(self) -> Array:
        return self.cohort_models @ self.cohort_tests.T


@dataclass(frozen=True)
class LikelihoodStream:
    feature: AnyFeature
    cohort_speakers: list[str]
    recogniser: Likelihoods
    cohort: Sequence[Array]

    def enroll(self, utterances: Sequence[Speech]) -> tuple[Array, Array]:
        model = self.recogniser.enroll(utterances, Training()).astype(np.float32)
        return model, self.recogniser.score(self.cohort, utterances).mean(axis=0)

    def score(self, models: Sequence[Array], test: Speech) -> tuple[Array, Array]:
        scores = self.recogniser.score([*models, *self.cohort], [test])[0]
        return scores[: len(models)], scores[len(models) :]


Stream: TypeAlias = EmbeddingStream | LikelihoodStream


@dataclass(frozen=True)
class Heard:
    """One recording, as each stream's feature has it."""

    speech: Mapping[AnyFeature, Speech]
    seconds: float  # of speech, by the first stream's VAD; 0 if any stream finds none


@dataclass(frozen=True)
class Voiceprint:
    name: str
    gender: str
    seconds: float
    models: Mapping[str, Array]  # by stream
    against_cohort: Mapping[str, Array]


@dataclass(frozen=True)
class TrainedSystem:
    streams: Mapping[str, Mapping[str, Stream]]  # by gender, or POOLED, and then by name
    combination: Combination

    def hear(self, signal: Signal, rate: int, text: str = "") -> Heard:
        """signal : on the 16-bit scale. text : its transcript, with which HMMs enrol better."""
        features = list(dict.fromkeys(own.feature for own in next(iter(self.streams.values())).values()))
        if rate < (needed := max(feature.sample_rate for feature in features)):
            raise InputError(f"its sample rate is {rate} Hz, and this model needs {needed} Hz or more")
        speech = {feature: Speech(*extract(feature, signal, rate), text) for feature in features}
        audible = all(own.is_speech.any() for own in speech.values())
        return Heard(speech, features[0].seconds(speech[features[0]].is_speech) if audible else 0)

    def enroll(self, name: str, recordings: Sequence[Heard], gender: str | None = None) -> Voiceprint:
        if (gender := POOLED if POOLED in self.streams else str(gender)) not in self.streams:
            raise InputError(f"this model is split by gender, so it needs the speaker's: {' or '.join(self.streams)}")
        models, against_cohort = {}, {}
        for key, stream in self.streams[gender].items():
            models[key], against_cohort[key] = stream.enroll([own.speech[stream.feature] for own in recordings])
        return Voiceprint(name, gender, math.fsum(own.seconds for own in recordings), models, against_cohort)

    def scores(self, voices: Sequence[Voiceprint], test: Heard) -> Array:
        groups = []
        for gender, streams in self.streams.items():
            if at := [number for number, voice in enumerate(voices) if voice.gender == gender]:
                own = [voices[number] for number in at]
                groups.append(
                    Group({key: self._raw(key, stream, own, test) for key, stream in streams.items()}, np.array(at))
                )
        reliabilities = reliability(np.array([voice.seconds for voice in voices]), np.array(test.seconds))
        return Backend(groups, reliabilities).scores(self.combination)

    def _raw(self, key: str, stream: Stream, voices: Sequence[Voiceprint], test: Heard) -> RawScores:
        scores, against_cohort = stream.score([voice.models[key] for voice in voices], test.speech[stream.feature])
        names, speakers = [voice.name for voice in voices], sorted(set(stream.cohort_speakers))
        wants_zt = isinstance(stream, EmbeddingStream) and self.combination.normalisation.method == "zt"
        return RawScores(
            pairs=Pairs(names, ["test"], np.arange(len(names)), np.zeros(len(names), int)),
            scores=scores,
            test_cohort=against_cohort[None],
            model_cohort=np.array([voice.against_cohort[key] for voice in voices]),
            cohort_cohort=stream.cohort_cohort if wants_zt else np.empty((0, 0)),  # type: ignore[union-attr]
            model_speaker=positions(names, speakers),
            cohort_speaker=positions(stream.cohort_speakers, speakers),
            has_speech=np.ones(len(names), bool),
        )
