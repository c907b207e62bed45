"""Voice activity from frame energy, with the rule and options of Kaldi's compute-vad."""

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import EPSILON
from phasevox.settings import Fraction, Natural, NonNegative, Real, Settings

LOG_EPSILON = np.log(EPSILON)


class Vad(Settings, frozen=True):
    energy_threshold: Real = 5.0
    energy_mean_scale: NonNegative = 0.5
    frames_context: Natural = 0
    proportion_threshold: Fraction = 0.6
    least_energy: Real | None = None  # not Kaldi's: with a scale of 1, this keeps a faint hiss from being speech

    def decide(self, log_energies: Array) -> Array:
        """Which frames are speech: enough of their neighbours lie above threshold + scale·mean."""
        # Unlike Kaldi, leave digital silence out of the mean: padding a file must not move the threshold.
        audible = log_energies > LOG_EPSILON
        if not len(heard := log_energies[audible]):
            return audible
        loud = log_energies > self.energy_threshold + self.energy_mean_scale * float(heard.sum()) / len(heard)
        if self.least_energy is not None:
            loud &= log_energies > self.least_energy
        if not self.frames_context and self.proportion_threshold:
            return loud
        frame = np.arange(len(loud))
        first = np.maximum(frame - self.frames_context, 0)
        last = np.minimum(frame + self.frames_context + 1, len(loud))
        loud_before = np.concatenate([[0], np.cumsum(loud)])
        return loud_before[last] - loud_before[first] >= self.proportion_threshold * (last - first)
