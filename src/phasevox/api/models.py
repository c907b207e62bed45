"""Training the models on arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from phasevox.api.arguments import checked_settings, real_array
from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features.transforms import Transform
from phasevox.models import gmm_training
from phasevox.models.gmm import Gmm
from phasevox.models.gmm_training import MixtureSettings, Training
from phasevox.models.statistics import accumulate
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import Background
from phasevox.system.model_types.embedding import Embedder
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm


def train_gmm(frames: ArrayLike, **settings: object) -> Gmm:
    """A diagonal GMM of (frames, dimensions). settings : the keys of a `gmm` config, but `transform`."""
    return gmm_training.train_gmm(
        _checked(frames), checked_settings(settings, "train_gmm", MixtureSettings), Training()
    )


def adapt_gmm(ubm: Gmm, frames: ArrayLike, relevance: float = 8.0) -> Gmm:
    """The UBM with its means moved towards the frames by MAP."""
    if not relevance > 0:
        raise InputError("the relevance must be above 0")
    return gmm_training.adapt_means(ubm, accumulate(ubm, _checked(frames, ubm), second_order=False), relevance)


def statistics(ubm: Gmm, frames: ArrayLike) -> Array:
    """What acc_stats writes: for each Gaussian, its count and then its first-order sums."""
    values = _checked(frames, ubm)
    return Ubm(Transform(), ubm).statistics(Speech(values, np.ones(len(values), bool)))


def train_embedder(ubm: Gmm, speakers: Sequence[Sequence[Array]], **settings: object) -> Embedder:
    """From the `statistics` of each speaker's recordings. settings : a `jfa`, `eigenchannel` or `ivector` config's."""
    config = checked_settings(settings, "train_embedder", AnyModel)
    if config.classifies or not config.embeds:
        raise InputError("train_embedder: this type of model gives no vectors")
    return config.train(Background(speakers, Ubm(Transform(), ubm)))


def _checked(frames: ArrayLike, gmm: Gmm | None = None) -> Array:
    values = real_array(frames, "a matrix with a row for each frame", 2).astype(np.float32, copy=False)
    return gmm.require_fit(values) if gmm else values
