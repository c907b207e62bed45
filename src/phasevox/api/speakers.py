"""Enrolling, verifying and identifying with an exported model."""

import dataclasses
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

import numpy as np

from phasevox.api.arguments import PathLike
from phasevox.api.audio import MIN_SECONDS, Audio, opened, require_speech
from phasevox.api.detector import Detector
from phasevox.api.results import Enrolled, Identification, Verification
from phasevox.compute import on_one_thread
from phasevox.errors import InputError
from phasevox.experiment.layout import model_file
from phasevox.installation import READY_MODEL, READY_TITLE
from phasevox.scoring.metrics import SRE08, Cost
from phasevox.store.model_file import Exported, read_model
from phasevox.store.speaker_set import SpeakerDescription, SpeakerSet, tidy_name
from phasevox.system.decisions.familiarity import Traits
from phasevox.system.decisions.judge import CHOOSE, Trial
from phasevox.system.decisions.voices import examined
from phasevox.system.hearing import Heard, Listener
from phasevox.system.trained import Voiceprint

VOICES_AT_ONCE = 500
MAX_OTHERS = 50  # people of a set that a decision consults
FLAGGED = "The detector finds the recording spoofed."
UNCHECKED = "The detector cannot tell whether the recording is genuine."
SIMULATED = "This model was trained on simulated voices, so what it says of real ones means nothing."


@dataclass(frozen=True)
class Reading:
    """How to read a recording."""

    channel: int | None
    min_seconds: float
    start: float | None = None
    end: float | None = None


class Model:
    """A recipe's `final` system, from its file or its work directory. By default it is the ready model."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = READY_MODEL if path is None else model_file(Path(path))
        self._exported: Exported = read_model(self.path)
        description = self._exported.description
        self.title, self.is_simulated = description.title, description.simulated
        self.is_calibrated = description.combination.calibration is not None
        self.warnings = [SIMULATED] * description.simulated + description.warnings

    def compare(
        self,
        enrolment: Audio | Iterable[Audio],
        test: Audio,
        *,
        cost: Cost = SRE08,
        gender: str | None = None,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
        start: float | None = None,
        end: float | None = None,
    ) -> Verification:
        """One trial, with nothing stored. start, end : the stretch of the test to use, in seconds."""
        voice, warnings = self._enroll(_listed(enrolment), (), gender, Reading(channel, min_seconds))
        heard = self._test(test, Reading(channel, min_seconds, start, end))
        (result,) = self._decide([("", voice)], heard, cost, claims=1)
        return dataclasses.replace(result, warnings=result.warnings + warnings)

    def _hear(self, audio: Audio, reading: Reading, text: str = "") -> Heard:
        with on_one_thread(), opened(audio, reading.channel, reading.start, reading.end) as (signal, rate):
            listener = Listener(signal, rate)
            require_speech("it has", listener.survey.seconds, reading.min_seconds)
            heard = listener.hear(self._exported.system.features, text)
            require_speech("it has", heard.seconds, reading.min_seconds)
        return heard

    def _test(self, audio: Audio, reading: Reading) -> Heard:
        heard = self._hear(audio, reading)
        return dataclasses.replace(heard, traits=self._examined([heard], next(iter(self._exported.system.streams))))

    def _examined(self, recordings: Sequence[Heard], gender: str) -> Traits:
        strangers = self._exported.description.validation.strangers
        with on_one_thread():
            return examined(self._exported.system, recordings, gender, strangers)

    def _enroll(
        self, audio: Sequence[Audio], texts: Sequence[str], gender: str | None, reading: Reading
    ) -> tuple[Voiceprint, list[str]]:
        """With warnings about the recordings."""
        if not audio or len(texts) not in (0, len(audio)):
            raise InputError("enrolment needs one or more recordings, and a transcript for each of them or for none")
        if len(audio) > 1 and (reading.start, reading.end) != (None, None):
            raise InputError("--start and --end choose a stretch of one recording, but there are several")
        files = [Path(source).resolve() for source in audio if isinstance(source, str | os.PathLike)]
        if repeated := [path for path, count in Counter(files).items() if count > 1]:
            raise InputError(f"{repeated[0]}: is given twice")
        recordings, warnings = [], []
        for number, (source, text) in enumerate(itertools.zip_longest(audio, texts, fillvalue=""), 1):
            recordings.append(heard := self._hear(source, dataclasses.replace(reading, min_seconds=0), text))
            warnings += _if_sampled(
                str(source) if isinstance(source, str | os.PathLike) else f"Recording {number}", heard
            )
        require_speech("the enrolment has", sum(heard.seconds for heard in recordings), reading.min_seconds)
        with on_one_thread():
            (voice,) = self._exported.system.enroll([recordings], gender)
        traits = self._examined(recordings, voice.gender)
        return dataclasses.replace(voice, traits=traits), warnings + _if_mixed("The enrolment", traits)

    def _trials(self, voices: Sequence[Voiceprint], tests: Sequence[Heard]) -> list[list[Trial]]:
        """Each test against every voice."""
        system = self._exported.system
        with on_one_thread():
            backend = system.backend(voices, tests)
        columns = [
            backend.scores(system.combination.uncalibrated),
            backend.scores(system.steady),
            backend.reliabilities,
        ]
        by_test = np.reshape(columns, (3, len(voices), len(tests))).T.tolist()
        sides = [(voice.traits, system.likeness(voice)) for voice in voices]
        return [
            [Trial(traits, fused, steady, q, likeness) for (traits, likeness), (fused, steady, q) in zip(sides, rows)]
            for rows in by_test
        ]

    def _decide(
        self, voices: Iterable[tuple[str, Voiceprint]], test: Heard, cost: Cost, claims: int | None
    ) -> list[Verification]:
        """On the first `claims` voices, or else on all. Each decision consults the other voices too."""
        names, trials, voices = list[str](), list[Trial](), iter(voices)
        while block := dict(itertools.islice(voices, VOICES_AT_ONCE)):
            names += block
            trials += self._trials(list(block.values()), [test])[0]

        warnings = self.warnings + _if_sampled("The test", test) + _if_mixed("The test", test.traits)
        judge, results = self._exported.description.judge, []
        for number, trial in enumerate(trials[:claims]):
            others = [other for index, other in enumerate(trials[: MAX_OTHERS + 1]) if index != number]
            judged = judge.judge(trial, test.traits, others, cost, among=claims or len(trials))
            interval = judged.interval
            results.append(
                Verification(
                    speaker=names[number],
                    score=judged.score,
                    likelihood_ratio=_exp(judged.score) if judged.is_llr else None,
                    threshold=judged.threshold,
                    accepted=judged.verdict == "accepted",
                    test_seconds=round(test.seconds, 3),
                    enrolment_seconds=round(trial.voice.seconds, 3),
                    verdict=judged.verdict,
                    likelihood_ratio_interval=(_exp(interval[0]), _exp(interval[1])) if interval else None,
                    doubts=[doubt.why for doubt in judged.doubts],
                    advice=list(dict.fromkeys(doubt.remedy for doubt in judged.doubts)),
                    warnings=warnings,
                )
            )
        return results


class Speakers:
    """A directory of enrolled speakers. It keeps a copy of the model that it starts with, by default the ready one."""

    def __init__(self, directory: PathLike, model: PathLike | Model | None = None) -> None:
        self._set = SpeakerSet(Path(directory))
        if model is not None:
            self._start(model if isinstance(model, Model) else Model(model))  # whole and sound, before it is copied

    def _start(self, model: Model) -> None:
        if model.path == READY_MODEL and self._set.is_made and self.model.title.startswith(READY_TITLE):
            return  # its own may be of an earlier release
        self._set.make(model.path, model._exported.description.identity)
        self.model = model

    @cached_property
    def model(self) -> Model:
        self._set.require_made()
        return Model(self._set.model)

    def enrolled(self) -> list[Enrolled]:
        self._set.require_made()
        return [_summary(description, []) for description in self._set.descriptions()]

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
        start: float | None = None,
        end: float | None = None,
    ) -> Enrolled:
        """transcripts : only HMMs use them. gender : `f` or `m`, which only a model split by gender needs."""
        name, recordings = tidy_name(name), _listed(audio)
        texts = [transcripts] if isinstance(transcripts, str) else transcripts or ()
        model = self.model if self._set.is_made else Model()
        voice, warnings = model._enroll(recordings, texts, gender, Reading(channel, min_seconds, start, end))
        if model.path == READY_MODEL:
            self._set.make(model.path, model._exported.description.identity)
        return _summary(self._set.add(name, voice, len(recordings), self._identity, replace=replace), warnings)

    def load(self) -> None:
        """Read everyone now, and not at the first decision."""
        if not sum(1 for _ in self._set.voices(self.model._exported)):
            raise InputError(f"{self._set.directory}: nobody is enrolled")

    def remove(self, name: str) -> None:
        self._set.require_made()
        self._set.remove(tidy_name(name))

    def verify(
        self,
        name: str,
        audio: Audio,
        *,
        cost: Cost = SRE08,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
        start: float | None = None,
        end: float | None = None,
        detector: PathLike | Detector | None = None,
    ) -> Verification:
        """detector : of spoofing. Nothing is then accepted unless it is found genuine."""
        name = tidy_name(name)
        claimed = name, self._set.voice(name, self.model._exported)
        others = (voice for voice in self._set.voices(self.model._exported) if voice[0] != name)
        reading = Reading(channel, min_seconds, start, end)
        voices = [claimed, *itertools.islice(others, MAX_OTHERS)]
        results = self.model._decide(voices, self.model._test(audio, reading), cost, claims=1)
        return _guarded(results, detector, audio, reading)[0]

    def identify(
        self,
        audio: Audio,
        *,
        cost: Cost = SRE08,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
        start: float | None = None,
        end: float | None = None,
        detector: PathLike | Detector | None = None,
    ) -> Identification:
        """The best speaker, unless the evidence for them falls short."""
        reading = Reading(channel, min_seconds, start, end)
        test = self.model._test(audio, reading)
        candidates = self.model._decide(self._set.voices(self.model._exported), test, cost, claims=None)
        candidates = _guarded(candidates, detector, audio, reading)
        if not candidates:
            raise InputError(f"{self._set.directory}: nobody is enrolled")
        candidates.sort(key=lambda candidate: (-candidate.score, candidate.speaker))
        best = candidates[0]
        speaker = best.speaker if best.accepted else None
        return Identification(speaker, candidates, best.verdict, best.doubts, best.advice, best.warnings)

    @property
    def _identity(self) -> str:
        return self.model._exported.description.identity


def _guarded(
    results: list[Verification], detector: PathLike | Detector | None, audio: Audio, reading: Reading
) -> list[Verification]:
    if detector is None:
        return results
    found = (detector if isinstance(detector, Detector) else Detector(detector)).detect(audio, **vars(reading))

    def guarded(result: Verification) -> Verification:
        result = dataclasses.replace(result, warnings=result.warnings + found.warnings)
        if found.verdict == "genuine":
            return result
        why = FLAGGED if found.verdict == "spoofed" else UNCHECKED
        return dataclasses.replace(
            result,
            accepted=False,
            verdict="rejected" if found.verdict == "spoofed" or result.verdict == "rejected" else "cannot tell",
            threshold=None,
            likelihood_ratio=None,
            likelihood_ratio_interval=None,
            doubts=[why, *found.doubts, *result.doubts],
            advice=found.advice + result.advice,
        )

    return list(map(guarded, results))


def _listed(audio: Any) -> list[Audio]:
    has_rate = isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], Real)
    return [audio] if has_rate or isinstance(audio, str | os.PathLike) else list(audio)


def _summary(description: SpeakerDescription, warnings: list[str]) -> Enrolled:
    return Enrolled(description.name, round(description.seconds, 3), description.recordings, warnings)


def _if_mixed(subject: str, traits: Traits) -> list[str]:
    return [f"{subject} seems to hold several voices. {CHOOSE}"] * traits.has_several_voices


def _if_sampled(subject: str, heard: Heard) -> list[str]:
    used = heard.share * heard.seconds
    return [f"{subject} is long, so {used:.0f} s spread evenly over it were used."] * (heard.share < 1)


def _exp(llr: float) -> float:
    return math.exp(min(llr, 700))
