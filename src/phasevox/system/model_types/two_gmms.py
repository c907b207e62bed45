"""ASVspoof's baseline back end: a GMM of genuine speech against a GMM of spoofed speech."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasevox.compute import Array
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm, MixtureBank
from phasevox.models.gmm_training import MixtureSettings, train_gmm
from phasevox.settings import Count, Natural
from phasevox.system.model_types.base import Background, Inputs, Parameters
from phasevox.system.model_types.classifier import Classifier, ClassifierType
from phasevox.system.speech import sample_frames

CLASSES = "bonafide", "spoof"


class TwoGmmsConfig(MixtureSettings, ClassifierType, frozen=True, tag_field="type", tag="two_gmms"):
    transform: Transform = Transform(deltas=2, speech_only=False)
    max_frames: Count = 1_000_000  # of each class
    seed: Natural = 0

    def train(self, background: Background) -> TwoGmms:
        mixtures = []
        for recordings in background.speakers:
            frames = sample_frames((speech.frames(self.transform) for speech in recordings), self.max_frames, self.seed)
            mixtures.append(train_gmm(frames, self, background.training, background.threads))
        return TwoGmms(self.transform, mixtures)

    def load(self, parameters: Parameters) -> TwoGmms:
        return TwoGmms(self.transform, [Gmm.from_matrix(parameters.matrices[name]) for name in CLASSES])


@dataclass(frozen=True)
class TwoGmms(Classifier):
    transform: Transform
    mixtures: list[Gmm]

    @property
    def parameters(self) -> Parameters:
        return Parameters({name: mixture.as_matrix() for name, mixture in zip(CLASSES, self.mixtures)})

    @cached_property
    def _bank(self) -> MixtureBank:
        return MixtureBank.of(self.mixtures)

    def genuineness(self, recordings: Inputs) -> Array:
        """The mean over frames of ln p(x | genuine) − ln p(x | spoofed)."""
        means = (self._bank.mean_log_likelihoods(speech.frames(self.transform)) for speech in recordings)
        return np.array([genuine - spoofed for genuine, spoofed in means])
