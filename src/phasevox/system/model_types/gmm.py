"""The 2009 paper's recogniser: one GMM for each speaker, trained on that speaker's speech alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm, MixtureBank
from phasevox.models.gmm_training import MixtureSettings, Training, train_gmm
from phasevox.system.model_types.base import ModelType, Parameters, Recogniser
from phasevox.system.speech import Speech


class GmmConfig(MixtureSettings, ModelType, frozen=True, tag_field="type", tag="gmm"):
    transform: Transform = Transform()

    def load(self, parameters: Parameters) -> GmmRecogniser:
        return GmmRecogniser(self)


@dataclass(frozen=True)
class GmmRecogniser(Recogniser):
    has_fixed_size = False  # a mixture grows as far as its speaker's speech allows
    config: GmmConfig

    def model_of(self, utterances: Sequence[Speech], training: Training) -> Array:
        frames = np.vstack([utterance.frames(self.config.transform) for utterance in utterances])
        return train_gmm(frames, self.config, training).as_matrix()

    def score(self, speakers: Sequence[Array], utterances: Sequence[Speech]) -> Array:
        """(utterances, speakers): the mean log-likelihood of a frame."""
        bank = MixtureBank(Gmm.from_matrix(np.vstack(speakers)), [len(speaker) for speaker in speakers])
        return np.array([bank.mean_log_likelihoods(u.frames(self.config.transform)) for u in utterances])
