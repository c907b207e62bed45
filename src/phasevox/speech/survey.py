"""What is found out about a recording once, for all its streams."""

from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.signal import Signal
from phasevox.speech import DEFAULT_DETECTOR, DETECTORS, DetectorName
from phasevox.speech.band import is_narrowband
from phasevox.speech.steps import STEPS_PER_SECOND, covered, runs

LONG_PAUSE_STEPS = 100
MARGIN_STEPS = 25  # of a long pause that stay beside the speech, for windows and deltas to reach into
SAMPLE_STEPS = 1000  # the pieces in which a long recording is sampled


@dataclass(frozen=True)
class Survey:
    is_speech: Array  # (steps,)
    is_narrowband: bool

    @classmethod
    def of(cls, signal: Signal, rate: int, detector: DetectorName = DEFAULT_DETECTOR) -> Survey:
        is_speech = DETECTORS[detector](signal, rate)
        return cls(is_speech, is_narrowband(signal, rate, is_speech))

    @property
    def seconds(self) -> float:
        return int(self.is_speech.sum()) / STEPS_PER_SECOND

    @property
    def stretches(self) -> list[tuple[float, float]]:
        """Of speech, in seconds."""
        return [(start / STEPS_PER_SECOND, stop / STEPS_PER_SECOND) for start, stop in runs(self.is_speech).tolist()]

    def at(self, samples: Array, rate: int) -> Array:
        """Whether there is speech at each of these positions."""
        return self.is_speech[np.minimum(samples * STEPS_PER_SECOND // rate, len(self.is_speech) - 1)]

    def worth_hearing(self, max_seconds: float) -> Array:
        """The steps outside long pauses or, if they last longer than that, pieces spread evenly over them."""
        pauses = runs(~self.is_speech)
        pauses = pauses[pauses[:, 1] - pauses[:, 0] > LONG_PAUSE_STEPS]
        beside_speech = covered(runs(self.is_speech) + np.array([-MARGIN_STEPS, MARGIN_STEPS]), len(self.is_speech))
        kept = beside_speech | ~covered(pauses, len(self.is_speech))
        share = max_seconds * STEPS_PER_SECOND / max(int(kept.sum()), 1)
        if share < 1:
            piece = (np.cumsum(kept) - 1) // SAMPLE_STEPS
            kept &= np.floor((piece + 1) * share) > np.floor(piece * share)
        return kept
