"""The universal background model, and an utterance's statistics against it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from phasevox.compute import Array
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm
from phasevox.models.gmm_training import MixtureSettings, Training, train_gmm
from phasevox.models.statistics import accumulate
from phasevox.settings import Count, Natural
from phasevox.system.speech import Speech, sample_frames


class UbmConfig(MixtureSettings, frozen=True, tag_field="type", tag="ubm"):
    components: Count = 512
    transform: Transform = Transform(deltas=1)
    max_frames: Count = 500_000
    seed: Natural = 0  # chooses those frames
    temperature: Annotated[float, Meta(ge=1, le=10)] = 1.0  # above 1, short recordings get steadier statistics


@dataclass(frozen=True)
class Ubm:
    transform: Transform
    gmm: Gmm

    @classmethod
    def train(cls, config: UbmConfig, utterances: Iterable[Speech], training: Training, threads: int = 1) -> Ubm:
        frames = sample_frames((u.frames(config.transform) for u in utterances), config.max_frames, config.seed)
        gmm = train_gmm(frames, config, training, threads)
        return cls(config.transform, gmm if config.temperature == 1 else gmm.tempered(config.temperature))

    def statistics(self, utterance: Speech) -> Array:
        """(C, 1 + D): each Gaussian's count N, then its first-order statistics F about its own mean."""
        statistics = accumulate(self.gmm, utterance.frames(self.transform), second_order=False)
        return np.column_stack([statistics.counts, statistics.first]).astype(np.float32)
