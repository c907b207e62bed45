"""What a detector could achieve without listening to the voice: by duration, silence and level alone."""

import numpy as np

from phasevox.compute import Array
from phasevox.corpora.spoofing.corpus import TRAIN
from phasevox.experiment.spoofing.experiment import SpoofingExperiment
from phasevox.features import Mfcc
from phasevox.scoring.calibration import RIDGE, logistic_regression
from phasevox.stages.feature_data import FeatureData
from phasevox.system.speech import Speech

CUES = {"duration": [0], "silence": [1, 2, 3], "level": [4, 5], "all three": [0, 1, 2, 3, 4, 5]}


def _measures(speech: Speech) -> list[float]:
    """The frames in all, before the speech and after it; its share; its level, and the lowest level."""
    spoken, levels = np.flatnonzero(speech.is_speech), speech.static[:, 0]
    counts = len(levels), spoken[0], len(levels) - 1 - spoken[-1]
    return [*np.log1p(counts), len(spoken) / len(levels), levels[spoken].mean(), np.quantile(levels, 0.05)]


class Shortcuts:
    """Each cue's logistic regression, fitted on the training set."""

    def __init__(self, experiment: SpoofingExperiment) -> None:
        self._experiment, systems = experiment, experiment.systems.values()
        # The first coefficient of a magnitude feature is its level.
        self._system = next((one for one in systems if isinstance(one.feature, Mfcc)), next(iter(systems)))
        measures, keys = self._read(TRAIN), experiment.keys(TRAIN).values()
        heard = np.isfinite(measures[:, 0])
        measures, is_genuine = measures[heard], np.array([key.is_genuine for key in keys])[heard]
        self._weights = {
            cue: logistic_regression(measures[:, used], np.ones(len(measures)), is_genuine, np.full(len(used), RIDGE))
            for cue, used in CUES.items()
        }

    def scores(self, name: str) -> dict[str, Array]:
        measures = self._read(name)
        return {cue: np.nan_to_num(measures[:, CUES[cue]] @ w[:-1] + w[-1]) for cue, w in self._weights.items()}

    def _read(self, name: str) -> Array:
        data = FeatureData(self._experiment.layout.features(self._system, name))
        silent = [np.nan] * len(CUES["all three"])
        return np.array(
            [
                _measures(data.utterance(key).read()) if key in data.utt2spk else silent
                for key in self._experiment.keys(name)
            ]
        )
