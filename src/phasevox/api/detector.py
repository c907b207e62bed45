"""Is this speech genuine?"""

import math
from dataclasses import dataclass
from pathlib import Path

from phasevox.api.arguments import PathLike
from phasevox.api.audio import Audio, opened, require_speech
from phasevox.compute import on_one_thread
from phasevox.dsp.signal import Excerpt
from phasevox.experiment.layout import model_file
from phasevox.scoring.metrics import Cost
from phasevox.scoring.tandem import ASVSPOOF_5
from phasevox.speech.steps import STEPS_PER_SECOND
from phasevox.speech.survey import Survey
from phasevox.store.detector_file import read_detector
from phasevox.system.decisions.spoofing import Finding
from phasevox.system.frontend import extract_all
from phasevox.system.hearing import MAX_SECONDS, Listener
from phasevox.system.speech import Speech

MIN_SECONDS = 0.4  # of speech; the pauses tell too, and ASVspoof has utterances nearly this short
SIMULATED = "This detector was trained on simulated voices, so what it says of real ones means nothing."


@dataclass(frozen=True)
class Detection:
    verdict: Finding
    score: float  # higher is more genuine
    likelihood_ratio: float | None  # e^score, of genuine speech against the attacks that it knows; None if in doubt
    seconds: float  # of speech
    doubts: list[str]
    advice: list[str]
    warnings: list[str]


class Detector:
    """A spoofing recipe's `final` system, from its file or its work directory."""

    def __init__(self, path: PathLike) -> None:
        self.path = model_file(Path(path))
        description, self._system = read_detector(self.path)
        self.title, self.attacks, self.is_calibrated = description.title, description.attacks, description.is_calibrated
        self.warnings = [SIMULATED] * description.simulated + description.warnings

    def detect(
        self,
        audio: Audio,
        *,
        cost: Cost = ASVSPOOF_5,
        channel: int | None = None,
        min_seconds: float = MIN_SECONDS,
        start: float | None = None,
        end: float | None = None,
    ) -> Detection:
        """Pauses are heard too, as they were in training."""
        system = self._system
        with on_one_thread(), opened(audio, channel, start, end) as (signal, rate):
            listener = Listener(signal, rate)
            require_speech("it has", listener.survey.seconds, min_seconds)
            first = 0 if len(signal) <= MAX_SECONDS * rate else int(listener.survey.stretches[0][0])
            heard = Excerpt(signal, first * rate, min(len(signal), (first + MAX_SECONDS) * rate))
            survey = Survey(listener.survey.is_speech[first * STEPS_PER_SECOND :], listener.survey.is_narrowband)
            speech = {key: Speech(*found) for key, found in extract_all(system.features, heard, rate, survey).items()}
            require_speech("it has", min(key.seconds(found.is_speech) for key, found in speech.items()), 0)
            score, traits = system.score(speech), listener.traits(system.features, listener.survey.seconds)
        verdict, doubts = system.judge(score, traits, cost, is_calibrated=self.is_calibrated)
        cut = [f"It is long, so only {MAX_SECONDS} s from {first} s on were heard; --start chooses others."]
        return Detection(
            verdict=verdict,
            score=score,
            likelihood_ratio=None if doubts else math.exp(min(score, 700)),
            seconds=listener.survey.seconds,
            doubts=[doubt.why for doubt in doubts],
            advice=[doubt.remedy for doubt in doubts],
            warnings=self.warnings + cut * (len(heard) < len(signal)),
        )
