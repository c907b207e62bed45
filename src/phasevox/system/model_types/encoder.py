"""A recogniser whose score is the cosine of a pretrained encoder's embeddings."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from phasevox.compute import Array, unit_rows
from phasevox.errors import InputError
from phasevox.settings import Count, Natural, Settings
from phasevox.system.encoder import MAX_BYTES, Encoder
from phasevox.system.model_types.base import Background, Inputs, Parameters
from phasevox.system.model_types.embedding import Embedder, EmbeddingType

# Where --encoder adds one to a system: its stream's name and features, and its share of the fusion.
NAME, FEATURES, SHARE = "encoder", "conf/fbank.yaml", 0.7


class EncoderConfig(Settings, EmbeddingType, frozen=True, tag_field="type", tag="encoder"):
    needs_ubm = False
    needs_encoder = True
    transform = Encoder.transform
    file: str
    cohort_size: Count = 400
    seed: Natural = 0

    def encoder(self) -> Encoder:
        if (path := Path(self.file).expanduser()).stat().st_size >= MAX_BYTES:
            raise InputError(f"{path}: passes ONNX's limit of 2 GiB for a single file")
        return Encoder(path.read_bytes(), self.file)

    def train(self, background: Background) -> Embedder:
        return Cosine()

    def load(self, parameters: Parameters) -> Embedder:
        return Cosine()


class Cosine(Embedder):
    def summary(self, config: object) -> str:
        return "the encoder is used as it is"

    def enroll(self, speakers: Iterable[Inputs]) -> Array:
        """The mean direction of a speaker's recordings."""
        return unit_rows(np.array([self.embed_tests(recordings).sum(axis=0) for recordings in speakers]))

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        return unit_rows(np.array(list(recordings)))
