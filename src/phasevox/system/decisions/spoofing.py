"""Is this speech genuine? A detector knows only recordings and attacks like those that it was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasevox.features import AnyFeature
from phasevox.scoring.metrics import Cost
from phasevox.system.backend import Combination
from phasevox.system.decisions.familiarity import Familiarity, Traits
from phasevox.system.decisions.judge import Doubt
from phasevox.system.speech import Speech
from phasevox.system.stream import Stream

Finding = Literal["genuine", "spoofed", "cannot tell"]

FAR = 2.0  # times the limit of what is familiar; beyond it no score is believed
MARGIN = 2.0  # nats more that are asked for, of a recording between the two
RETRAIN = "Train a detector on genuine and spoofed recordings that were made like this one."
UNCALIBRATED = Doubt("The detector's scores misled on its own tests, so it has no threshold to trust.", RETRAIN)


@dataclass(frozen=True)
class Countermeasure:
    streams: Mapping[str, Stream]
    combination: Combination
    familiarity: Familiarity | None

    @property
    def features(self) -> list[AnyFeature]:
        return list(dict.fromkeys(stream.feature for stream in self.streams.values()))

    def score(self, speech: Mapping[AnyFeature, Speech]) -> float:
        """As its recipe would write it."""
        streams, calibration = self.streams, self.combination.calibration
        raw = {name: stream.genuineness([speech[stream.feature]])[0] for name, stream in streams.items()}
        fused = np.array(sum(weight * raw[name] for name, weight in self.combination.weights.items()))
        return float(calibration.apply(fused) if calibration else fused)

    def judge(self, score: float, traits: Traits, cost: Cost, *, is_calibrated: bool) -> tuple[Finding, list[Doubt]]:
        known, margin, doubts = self.familiarity, 0.0, []
        if not (is_calibrated and known):
            return "cannot tell", [UNCALIBRATED]
        if cause := known.strangeness(traits):
            doubts = [Doubt(f"The recording is unlike what the detector was trained on: {cause}.", RETRAIN)]
            margin = MARGIN if known.limit < known.distance(traits) <= FAR * known.limit else np.inf
        if score >= cost.threshold + margin:
            return "genuine", doubts
        return "spoofed" if score < cost.threshold - margin else "cannot tell", doubts
