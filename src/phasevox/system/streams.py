"""One feature with its trained recogniser and cohort."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from phasevox.compute import Array
from phasevox.features import AnyFeature
from phasevox.features.transforms import Transform
from phasevox.models.gmm_training import Training
from phasevox.system.embedders import Embedder
from phasevox.system.gmm import GmmRecogniser
from phasevox.system.hmm import HmmRecogniser
from phasevox.system.map import MapRecogniser
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm

Likelihoods: TypeAlias = GmmRecogniser | MapRecogniser | HmmRecogniser
People: TypeAlias = Mapping[str, Sequence[Speech]]  # each one's recordings


@dataclass(frozen=True)
class EmbeddingStream:
    """Its scores are dot products of vectors, and its cohort is of single recordings."""

    feature: AnyFeature
    cohort_speakers: list[str]
    ubm: Ubm
    embedder: Embedder
    cohort_models: Array
    cohort_tests: Array

    @property
    def transform(self) -> Transform:
        return self.ubm.transform

    def fits(self, model: Array) -> bool:
        return model.shape == self.cohort_models.shape[1:]

    def enroll(self, speakers: Sequence[Sequence[Speech]]) -> tuple[Array, Array]:
        """Each speaker's model, and its scores against the cohort."""
        models = self.embedder.enroll([self.ubm.statistics(speech) for speech in speaker] for speaker in speakers)
        return models, models @ self.cohort_tests.T

    def score(self, models: Sequence[Array], tests: Sequence[Speech]) -> tuple[Array, Array]:
        """(tests, models) scores, and (tests, cohort)."""
        vectors = self.embedder.embed_tests(map(self.ubm.statistics, tests))
        return vectors @ np.array(models).T, vectors @ self.cohort_models.T

    def with_cohort(self, people: People) -> Self:
        statistics = [self.ubm.statistics(speech) for recordings in people.values() for speech in recordings]
        return dataclasses.replace(
            self,
            cohort_speakers=[name for name, recordings in people.items() for _ in recordings],
            cohort_models=self.embedder.enroll([recording] for recording in statistics),
            cohort_tests=self.embedder.embed_tests(statistics),
        )

    @cached_property
    def cohort_cohort(self) -> Array:
        return self.cohort_models @ self.cohort_tests.T


@dataclass(frozen=True)
class LikelihoodStream:
    """Its scores are likelihoods under speakers' models, and its cohort is of such models."""

    feature: AnyFeature
    cohort_speakers: list[str]
    recogniser: Likelihoods
    cohort: Sequence[Array]

    @property
    def transform(self) -> Transform:
        recogniser = self.recogniser
        return recogniser.ubm.transform if isinstance(recogniser, MapRecogniser) else recogniser.config.transform

    def fits(self, model: Array) -> bool:
        """A speaker's own GMM has as many Gaussians as their speech allowed."""
        free = int(isinstance(self.recogniser, GmmRecogniser))
        return model.size > 0 and model.shape[free:] == self.cohort[0].shape[free:]

    def enroll(self, speakers: Sequence[Sequence[Speech]]) -> tuple[Sequence[Array], Array]:
        against_cohort = [self.recogniser.score(self.cohort, speaker).mean(axis=0) for speaker in speakers]
        return list(map(self._model, speakers)), np.array(against_cohort)

    def score(self, models: Sequence[Array], tests: Sequence[Speech]) -> tuple[Array, Array]:
        scores = self.recogniser.score([*models, *self.cohort], tests)
        return scores[:, : len(models)], scores[:, len(models) :]

    def with_cohort(self, people: People) -> Self:
        return dataclasses.replace(self, cohort_speakers=list(people), cohort=list(map(self._model, people.values())))

    def _model(self, recordings: Sequence[Speech]) -> Array:
        return self.recogniser.enroll(recordings, Training()).astype(np.float32)


Stream: TypeAlias = EmbeddingStream | LikelihoodStream
