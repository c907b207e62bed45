"""What every model type says of itself, and the recogniser that it trains and loads.

A recogniser's input for one recording is its `Speech` or, if the type `embeds`, its statistics against a UBM
or its embedding by an encoder.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from phasevox.compute import Array
from phasevox.features.transforms import Transform
from phasevox.models.gmm_training import Training
from phasevox.system.encoder import Encoder
from phasevox.system.model_types.units import Lexicon
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm

MAX_COHORT_SPEAKERS = 100

Inputs = Any  # a sequence of them, which may be read anew each time


@dataclass(frozen=True)
class Background:
    """What a type may be trained on."""

    speakers: Sequence[Inputs]
    ubm: Ubm | None = None
    lexicon: Lexicon = field(default_factory=dict)
    training: Training = field(default_factory=Training)
    threads: int = 1


@dataclass(frozen=True)
class Parameters:
    """What a recogniser is stored as."""

    matrices: Mapping[str, Array] = field(default_factory=dict)
    ubm: Ubm | None = None
    units: Sequence[str] = ()
    lexicon: Lexicon = field(default_factory=dict)


class Cohort(NamedTuple):
    """Other people's models, against which scores are normalised."""

    speakers: list[str]  # of each model
    models: Sequence[Array] | Array
    tests: Array | None = None  # the same recordings, if they can be embedded
    known_scores: Array | None = None  # of its models against those, if they were stored

    def against_itself(self) -> Array:
        if self.known_scores is not None:
            return self.known_scores
        return np.empty((0, 0)) if self.tests is None else np.asarray(self.models) @ self.tests.T


class ModelType:
    """A mix-in for a config class, whose `tag` is its `type:`."""

    __slots__ = ()
    needs_ubm: ClassVar[bool] = False
    needs_encoder: ClassVar[bool] = False
    needs_transcripts: ClassVar[bool] = False
    needs_background: ClassVar[bool] = False  # so that it has a training step of its own
    embeds: ClassVar[bool] = False
    classifies: ClassVar[bool] = False  # it tells genuine speech from spoofed, and enrols no one
    transform: Transform  # of a type with no UBM, which would have it

    def encoder(self) -> Encoder:
        """Of a type that needs one."""
        raise NotImplementedError

    def train(self, background: Background) -> Recogniser:
        return self.load(Parameters(ubm=background.ubm))

    def load(self, parameters: Parameters) -> Recogniser:
        raise NotImplementedError

    def cohort_members[T](
        self, people: Mapping[str, Sequence[T]], *, everyone: bool = False
    ) -> list[tuple[str, list[T]]]:
        """Whose each model of a cohort is, and from which of their recordings."""
        chosen = itertools.islice(people, None if everyone else MAX_COHORT_SPEAKERS)
        return [(name, list(people[name])) for name in chosen]


class Recogniser:
    """It scores a test's frames under each speaker's model. A subclass adds `model_of` and `score`."""

    has_fixed_size: ClassVar[bool] = True  # or else a speaker's model may have any number of rows

    @property
    def parameters(self) -> Parameters:
        return Parameters()

    def summary(self, config: Any) -> str:
        """Of what training made, for the report."""
        return f"the model has {len(self.parameters.matrices)} matrices"

    def model_of(self, utterances: Sequence[Speech], training: Training) -> Array:
        """A speaker's model, as one matrix."""
        raise NotImplementedError

    def score(self, models: Sequence[Array], utterances: Sequence[Speech]) -> Array:
        """(utterances, models); higher is likelier."""
        raise NotImplementedError

    def enroll(self, speakers: Sequence[Inputs]) -> Sequence[Array] | Array:
        return [self.model_of(recordings, Training()).astype(np.float32) for recordings in speakers]

    def cohort_of(self, members: Sequence[tuple[str, Inputs]]) -> Cohort:
        return Cohort([name for name, _ in members], self.enroll([recordings for _, recordings in members]))

    def against_cohort(self, speakers: Sequence[Inputs], models: Sequence[Array] | Array, cohort: Cohort) -> Array:
        """(speakers, cohort): how well each cohort model fits each speaker's enrolment."""
        return np.array([self.score(list(cohort.models), recordings).mean(axis=0) for recordings in speakers])

    def score_with_cohort(self, models: Sequence[Array], tests: Inputs, cohort: Cohort) -> tuple[Array, Array]:
        """(tests, models), and (tests, cohort)."""
        scores = self.score([*models, *cohort.models], tests)
        return scores[:, : len(models)], scores[:, len(models) :]
