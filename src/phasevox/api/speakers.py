"""Enrolling, verifying and identifying with an exported model."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

from phasevox.api.arguments import PathLike
from phasevox.api.audio import Audio, opened
from phasevox.errors import InputError
from phasevox.pipeline.exported import Exported, model_file, read_model
from phasevox.pipeline.speaker_set import SpeakerDescription, SpeakerSet, tidy_name
from phasevox.scoring.metrics import SRE08, Cost
from phasevox.system.trained import Heard, Voiceprint

MIN_SECONDS = 1.0
VOICES_AT_ONCE = 500


@dataclass(frozen=True)
class Enrolled:
    name: str
    seconds: float  # of speech
    recordings: int


@dataclass(frozen=True)
class Verification:
    speaker: str
    score: float
    likelihood_ratio: float | None  # e^score; None unless the model is calibrated
    threshold: float
    accepted: bool
    test_seconds: float  # of speech
    enrolment_seconds: float


@dataclass(frozen=True)
class Identification:
    speaker: str | None  # None is "none of these"
    candidates: list[Verification]  # everyone, the best first


class Model:
    """A recipe's `final` system, from its file or its work directory."""

    def __init__(self, path: PathLike) -> None:
        self.path = model_file(Path(path))
        self._exported: Exported = read_model(self.path)
        description = self._exported.description
        self.title, self.is_simulated = description.title, description.simulated
        self.is_calibrated = description.combination.calibration is not None

    def compare(
        self,
        enrolment: Audio | Iterable[Audio],
        test: Audio,
        *,
        cost: Cost = SRE08,
        gender: str | None = None,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
    ) -> Verification:
        """One trial, with nothing stored."""
        voice = self._enroll("", _listed(enrolment), (), gender, channel, min_seconds)
        return self._decide([voice], self._hear(test, channel, min_seconds), cost)[0]

    def _hear(self, audio: Audio, channel: int | None, least: float, text: str = "") -> Heard:
        with opened(audio, channel) as (signal, rate):
            heard = self._exported.system.hear(signal, rate, text)
            _require_speech("it has", heard.seconds, least)
        return heard

    def _enroll(
        self,
        name: str,
        audio: Sequence[Audio],
        texts: Sequence[str],
        gender: str | None,
        channel: int | None,
        least: float,
    ) -> Voiceprint:
        if not audio or len(texts) not in (0, len(audio)):
            raise InputError("enrolment needs one or more recordings, and a transcript for each of them or for none")
        files = [Path(own).resolve() for own in audio if isinstance(own, str | os.PathLike)]
        if repeated := [path for path, count in Counter(files).items() if count > 1]:
            raise InputError(f"{repeated[0]}: is given twice")
        heard = [self._hear(own, channel, 0, text) for own, text in itertools.zip_longest(audio, texts, fillvalue="")]
        _require_speech("the enrolment has", sum(own.seconds for own in heard), least)
        return self._exported.system.enroll(name, heard, gender)

    def _decide(self, voices: Iterable[Voiceprint], test: Heard, cost: Cost) -> list[Verification]:
        scored, voices = list[tuple[str, float, float]](), iter(voices)
        while block := list(itertools.islice(voices, VOICES_AT_ONCE)):
            scores = self._exported.system.scores(block, test).tolist()
            scored += ((voice.name, voice.seconds, score) for voice, score in zip(block, scores))
        threshold = self._exported.description.threshold(cost, among=len(scored))
        return [
            Verification(
                speaker=name,
                score=score,
                likelihood_ratio=math.exp(min(score, 700)) if self.is_calibrated else None,
                threshold=threshold,
                accepted=score >= threshold,
                test_seconds=round(test.seconds, 3),
                enrolment_seconds=round(seconds, 3),
            )
            for name, seconds, score in scored
        ]


class Speakers:
    """A directory of enrolled speakers. model : needed only to start one, which then keeps a copy."""

    def __init__(self, directory: PathLike, model: PathLike | Model | None = None) -> None:
        self._set = SpeakerSet(Path(directory))
        if model is not None:
            self.model = model if isinstance(model, Model) else Model(model)  # whole and sound, before it is copied
            self._set.make(self.model.path, self._identity)
        self._set.require_made()

    @cached_property
    def model(self) -> Model:
        return Model(self._set.model)

    def enrolled(self) -> list[Enrolled]:
        return list(map(_summary, self._set.descriptions()))

    def enroll(
        self,
        name: str,
        audio: Audio | Iterable[Audio],
        *,
        replace: bool = False,
        transcripts: Sequence[str] = (),
        gender: str | None = None,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
    ) -> Enrolled:
        """transcripts : only HMMs use them. gender : `f` or `m`, which only a model split by gender needs."""
        recordings, texts = _listed(audio), [transcripts] if isinstance(transcripts, str) else transcripts or ()
        voice = self.model._enroll(tidy_name(name), recordings, texts, gender, channel, min_seconds)
        return _summary(self._set.add(voice, len(recordings), self._identity, replace=replace))

    def remove(self, name: str) -> None:
        self._set.remove(tidy_name(name))

    def verify(
        self,
        name: str,
        audio: Audio,
        *,
        cost: Cost = SRE08,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
    ) -> Verification:
        voice = self._set.voice(tidy_name(name), self._identity)
        return self.model._decide([voice], self.model._hear(audio, channel, min_seconds), cost)[0]

    def identify(
        self, audio: Audio, *, cost: Cost = SRE08, channel: int | None = None, min_seconds: float = MIN_SECONDS
    ) -> Identification:
        """The best speaker, unless their score falls short."""
        test = self.model._hear(audio, channel, min_seconds)
        candidates = self.model._decide(self._set.voices(self._identity), test, cost)
        if not candidates:
            raise InputError(f"{self._set.directory}: nobody is enrolled")
        candidates.sort(key=lambda own: (-own.score, own.speaker))
        return Identification(candidates[0].speaker if candidates[0].accepted else None, candidates)

    @property
    def _identity(self) -> str:
        return self.model._exported.description.identity


def _listed(audio: Any) -> list[Audio]:
    has_rate = isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], Real)
    return [audio] if has_rate or isinstance(audio, str | os.PathLike) else list(audio)


def _summary(description: SpeakerDescription) -> Enrolled:
    return Enrolled(description.name, round(description.seconds, 3), description.recordings)


def _require_speech(subject: str, seconds: float, least: float) -> None:
    if not seconds:
        raise InputError(f"{subject} no speech")
    if seconds < least:
        raise InputError(f"{subject} only {seconds:.2f} s of speech, and {least:g} s is needed (--min-seconds)")
