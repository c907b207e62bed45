"""A set of enrolled speakers: enrolling, verifying and identifying."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from phasevox.api.arguments import PathLike
from phasevox.api.audio import MIN_SECONDS, Audio
from phasevox.api.detector import Detection, Detector
from phasevox.api.model import MAX_OTHERS, Model, Reading, listed
from phasevox.api.results import Enrolled, Identification, Verification
from phasevox.errors import InputError
from phasevox.installation import READY_MODEL, READY_TITLE
from phasevox.scoring.metrics import SRE08, Cost
from phasevox.store.speaker_set import SpeakerDescription, SpeakerSet, tidy_name
from phasevox.system.hearing import Heard

TESTS_AT_ONCE = 8  # which share each pass over the model's matrices
FLAGGED = "The detector finds the recording spoofed."
UNCHECKED = "The detector cannot tell whether the recording is genuine."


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
        name, recordings = tidy_name(name), listed(audio)
        texts = [transcripts] if isinstance(transcripts, str) else transcripts or ()
        model = self.model if self._set.is_made else Model()
        voice, warnings = model._enroll(recordings, texts, gender, Reading(channel, min_seconds, start, end))
        identity = model._exported.description.identity
        if model.path == READY_MODEL:
            self._set.make(model.path, identity)
        return _summary(self._set.add(name, voice, len(recordings), identity, replace=replace), warnings)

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
        (results,) = self.model._decide(voices, [self.model._test(audio, reading)], cost, claims=1)
        detector = _opened(detector)
        return _guarded(results, detector.detect(audio, **vars(reading)) if detector else None)[0]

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
        (result,) = self.identify_each(
            [audio], cost=cost, channel=channel, min_seconds=min_seconds, start=start, end=end, detector=detector
        )
        if isinstance(result, Exception):
            raise result
        return result

    def identify_each(
        self,
        recordings: Iterable[Audio],
        *,
        cost: Cost = SRE08,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
        start: float | None = None,
        end: float | None = None,
        detector: PathLike | Detector | None = None,
    ) -> Iterator[Identification | InputError | OSError]:
        """The same for many, and faster. A recording that cannot be used gives its error, and the rest go on."""
        model, reading = self.model, Reading(channel, min_seconds, start, end)
        detector = _opened(detector)

        def hear(audio: Audio) -> tuple[Heard, Detection | None] | InputError | OSError:
            try:
                return model._hear(audio, reading), detector.detect(audio, **vars(reading)) if detector else None
            except (InputError, OSError) as error:
                return error

        for block in itertools.batched(map(hear, recordings), TESTS_AT_ONCE):
            tests = model._as_tests([outcome[0] for outcome in block if isinstance(outcome, tuple)])
            decided = iter(model._decide(self._set.voices(model._exported) if tests else (), tests, cost, claims=None))
            for outcome in block:
                yield self._best(_guarded(next(decided), outcome[1])) if isinstance(outcome, tuple) else outcome

    def _best(self, candidates: list[Verification]) -> Identification:
        if not candidates:
            raise InputError(f"{self._set.directory}: nobody is enrolled")
        candidates.sort(key=lambda candidate: (-candidate.score, candidate.speaker))
        best = candidates[0]
        speaker = best.speaker if best.accepted else None
        return Identification(speaker, candidates, best.verdict, best.doubts, best.advice, best.warnings)


def _opened(detector: PathLike | Detector | None) -> Detector | None:
    return detector if detector is None or isinstance(detector, Detector) else Detector(detector)


def _guarded(results: list[Verification], found: Detection | None) -> list[Verification]:
    if found is None:
        return results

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


def _summary(description: SpeakerDescription, warnings: list[str]) -> Enrolled:
    return Enrolled(description.name, round(description.seconds, 3), description.recordings, warnings)
