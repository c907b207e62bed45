"""An exported model: hearing recordings, and deciding on them."""

import dataclasses
import itertools
import math
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from phasevox.api.arguments import PathLike
from phasevox.api.audio import MIN_SECONDS, Audio, opened, require_speech
from phasevox.api.results import Verification
from phasevox.compute import on_one_thread
from phasevox.errors import InputError
from phasevox.experiment.layout import model_file
from phasevox.installation import READY_MODEL
from phasevox.scoring.metrics import SRE08, Cost
from phasevox.store.model_file import Exported, read_model
from phasevox.system.decisions.familiarity import Traits
from phasevox.system.decisions.judge import CHOOSE, Trial
from phasevox.system.decisions.voices import examined
from phasevox.system.hearing import Heard, Listener
from phasevox.system.trained import Voiceprint

VOICES_AT_ONCE = 500
MAX_OTHERS = 50  # people of a set that a decision consults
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
        voice, warnings = self._enroll(listed(enrolment), (), gender, Reading(channel, min_seconds))
        heard = self._test(test, Reading(channel, min_seconds, start, end))
        ((result,),) = self._decide([("", voice)], [heard], cost, claims=1)
        return dataclasses.replace(result, warnings=result.warnings + warnings)

    def _hear(self, audio: Audio, reading: Reading, text: str = "") -> Heard:
        with on_one_thread(), opened(audio, reading.channel, reading.start, reading.end) as (signal, rate):
            listener = Listener(signal, rate)
            require_speech("it has", listener.survey.seconds, reading.min_seconds)
            heard = listener.hear(self._exported.system.features, text)
            require_speech("it has", heard.seconds, reading.min_seconds)
        return heard

    def _test(self, audio: Audio, reading: Reading) -> Heard:
        return self._as_tests([self._hear(audio, reading)])[0]

    def _as_tests(self, recordings: Sequence[Heard]) -> list[Heard]:
        traits = self._examined([[heard] for heard in recordings], next(iter(self._exported.system.streams)))
        return [dataclasses.replace(heard, traits=found) for heard, found in zip(recordings, traits)]

    def _examined(self, sides: Sequence[Sequence[Heard]], gender: str) -> list[Traits]:
        strangers = self._exported.description.validation.strangers
        with on_one_thread():
            return examined(self._exported.system, sides, gender, strangers)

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
        (traits,) = self._examined([recordings], voice.gender)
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
        self, voices: Iterable[tuple[str, Voiceprint]], tests: Sequence[Heard], cost: Cost, claims: int | None
    ) -> list[list[Verification]]:
        """For each test: on the first `claims` voices, or else on all. Each decision consults the other voices too."""
        names, by_test = list[str](), [list[Trial]() for _ in tests]
        for block in map(dict, itertools.batched(voices, VOICES_AT_ONCE)):
            names += block
            for trials, more in zip(by_test, self._trials(list(block.values()), tests)):
                trials += more
        return [self._judged(names, trials, test, cost, claims) for trials, test in zip(by_test, tests)]

    def _judged(
        self, names: Sequence[str], trials: Sequence[Trial], test: Heard, cost: Cost, claims: int | None
    ) -> list[Verification]:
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


def listed(audio: Any) -> list[Audio]:
    has_rate = isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], Real)
    return [audio] if has_rate or isinstance(audio, str | os.PathLike) else list(audio)


def _if_mixed(subject: str, traits: Traits) -> list[str]:
    return [f"{subject} seems to hold several voices. {CHOOSE}"] * traits.has_several_voices


def _if_sampled(subject: str, heard: Heard) -> list[str]:
    used = heard.share * heard.seconds
    return [f"{subject} is long, so {used:.0f} s spread evenly over it were used."] * (heard.share < 1)


def _exp(llr: float) -> float:
    return math.exp(min(llr, 700))
