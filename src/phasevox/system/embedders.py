"""JFA and its special cases. Each turns statistics into vectors, and a trial's score is their dot product."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.models.gmm_training import Training
from phasevox.models.jfa_training import Speakers
from phasevox.system.eigenchannel import EigenchannelConfig, EigenchannelRecogniser
from phasevox.system.ivector import IvectorConfig, IvectorRecogniser
from phasevox.system.jfa import JfaConfig, JfaRecogniser

EmbedderConfig: TypeAlias = JfaConfig | EigenchannelConfig | IvectorConfig
Embedder: TypeAlias = JfaRecogniser | EigenchannelRecogniser | IvectorRecogniser

_EMBEDDERS: dict[type, Any] = {
    JfaConfig: JfaRecogniser,
    EigenchannelConfig: EigenchannelRecogniser,
    IvectorConfig: IvectorRecogniser,
}


def require_trainable(config: EmbedderConfig, recordings: Sequence[int]) -> None:
    """recordings : how many each speaker has. Eigenchannels can do without repeats, and then remove nothing."""
    if len(recordings) < 2 or (max(recordings) < 2 and not isinstance(config, EigenchannelConfig)):
        raise InputError(
            f"training needs two or more speakers, some with several recordings, but there are {sum(recordings)} "
            f"recordings of {len(recordings)} speakers; give more background speech"
        )


def train_embedder(config: EmbedderConfig, speakers: Speakers, deviations: Array, training: Training) -> Embedder:
    """deviations : the UBM's (C, D) standard deviations. Ranks are capped by what the data spans."""
    require_trainable(config, [len(speaker) for speaker in speakers])
    return _EMBEDDERS[type(config)].train(config, speakers, deviations, training)


def load_embedder(config: EmbedderConfig, matrices: Mapping[str, Array]) -> Embedder:
    return _EMBEDDERS[type(config)].load(config, matrices)


def choose_cohort(recordings: Sequence[int], size: int, seed: int) -> list[tuple[int, int]]:
    """(speaker, recording) pairs, spread as evenly over speakers as their numbers of `recordings` allow."""
    rng = np.random.default_rng(seed)
    shuffled = [
        [(int(speaker), int(recording)) for recording in rng.permutation(recordings[speaker])[:size]]
        for speaker in rng.permutation(len(recordings))
    ]
    in_turn = (pair for turn in itertools.zip_longest(*shuffled) for pair in turn if pair)
    return sorted(itertools.islice(in_turn, size))
