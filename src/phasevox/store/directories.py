"""The directories that hold a trained model, and speakers enrolled with one."""

import dataclasses
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.provenance import content_digest, digest, stamp
from phasevox.errors import InputError
from phasevox.features.transforms import Transform
from phasevox.io.archive import read_archive, write_archive
from phasevox.models.gmm import Gmm
from phasevox.models.quantisation import packed, unpacked
from phasevox.store.descriptions import DESCRIPTION, MATRICES, Description, read_description
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import Cohort, Parameters, Recogniser
from phasevox.system.model_types.embedding import Embedder
from phasevox.system.ubm import Ubm

COHORT_MODELS, COHORT_TESTS = "cohort_models.ark", "cohort_tests.ark"  # beside a type that embeds
SPEAKERS, COHORT = "speakers.ark", "cohort.ark"  # of one that does not


class FeatureKind(msgspec.Struct, frozen=True):
    """What a model remembers of its features, so that it can refuse others."""

    dimension: int
    settings: dict[str, Any] | None  # unknown for features that another program made


class TrainedDescription(Description):
    kinds = "a trained model", "a JFA model", "speaker-independent HMMs"
    config: AnyModel
    features: FeatureKind | None = None  # unless it reads statistics
    ubm: str = ""  # of those statistics, as `ubm_identity` has it
    transform: Transform | None = None  # of a UBM among its matrices
    cohort_speakers: list[str] = []  # noqa: RUF012 (msgspec copies it)
    units: list[str] = []  # noqa: RUF012
    lexicon: dict[str, list[list[str]]] = {}  # noqa: RUF012

    def write(self, directory: Path, parameters: Parameters) -> TrainedDescription:
        """Write the matrices. Returns the description with the rest of the parameters."""
        ubm = parameters.ubm
        matrices = {**parameters.matrices, **({"ubm": ubm.gmm.as_matrix()} if ubm else {})}
        if matrices or self.config.needs_background:
            write_archive(directory / MATRICES, matrices)
        return msgspec.structs.replace(
            self, transform=ubm and ubm.transform, units=list(parameters.units), lexicon=parameters.lexicon
        )


class SpeakersDescription(Description):
    kinds = ("speaker models",)
    source: TrainedDescription
    models: list[str]  # those without speech too, which have no matrix
    background_cohort: bool
    speakers: dict[str, str] = {}  # noqa: RUF012 of each model, which is left out of its own cohort


class VectorsDescription(Description):
    kinds = ("JFA speaker models",)
    jfa: str  # the identity of what enrolled them
    speakers: dict[str, str]  # of each model; empty for one without speech, which has no vector


def write_cohort(directory: Path, models: Array, tests: Array) -> None:
    """The side of the tests is left out if it is the same."""
    side = {"supervectors": models} if (octets := packed(models)) is None else {"packed": octets}
    write_archive(directory / COHORT_MODELS, side | {"against_itself": models @ tests.T})
    if not np.array_equal(models, tests):
        write_archive(directory / COHORT_TESTS, {"supervectors": tests})


@dataclasses.dataclass(frozen=True)
class Trained:
    """A directory with a recogniser, which is read as far as it is needed."""

    directory: Path
    description: TrainedDescription

    @classmethod
    def of(cls, directory: Path, *, embeds: bool) -> Trained:
        description = read_description(directory, TrainedDescription)
        if description.config.classifies:
            raise InputError(f"{directory}: holds a spoofing classifier, which enrols no one")
        if description.config.embeds != embeds:
            step = "enroll_jfa" if description.config.embeds else "train_speakers --adapt"
            raise InputError(f"{directory}: holds a type of model that is enrolled with by {step}")
        return cls(directory, description)

    @cached_property
    def parameters(self) -> Parameters:
        config, transform = self.description.config, self.description.transform
        matrices = read_archive(self.directory / MATRICES) if config.needs_background or config.needs_ubm else {}
        ubm = Ubm(transform, Gmm.from_matrix(matrices.pop("ubm"))) if transform else None
        return Parameters(matrices, ubm, self.description.units, self.description.lexicon)

    @cached_property
    def recogniser(self) -> Recogniser:
        return self.description.config.load(self.parameters)

    @property
    def embedder(self) -> Embedder:
        assert isinstance(self.recogniser, Embedder)
        return self.recogniser

    @cached_property
    def cohort(self) -> Cohort:
        models = read_archive(self.directory / COHORT_MODELS)
        if "packed" in models:
            models["supervectors"] = unpacked(models["packed"].astype(np.uint8))
        tests = read_archive(self.directory / COHORT_TESTS) if (self.directory / COHORT_TESTS).exists() else models
        sides = models["supervectors"], tests["supervectors"]
        return Cohort(self.description.cohort_speakers, *sides, models.get("against_itself"))

    @property
    def identity(self) -> str:
        """By contents, so that the directory may be copied."""
        return digest(stamp(self.directory / DESCRIPTION), content_digest(self.directory / MATRICES))


class SpeakerModels(Trained):
    """Speakers' matrices, beside a copy of what they were adapted from."""

    def __init__(self, directory: Path) -> None:
        self.enrolled = read_description(directory, SpeakersDescription)
        super().__init__(directory, self.enrolled.source)

    @cached_property
    def models(self) -> dict[str, Array]:
        return read_archive(self.directory / SPEAKERS)

    @cached_property
    def cohort(self) -> Cohort:
        models = read_archive(self.directory / COHORT) if self.enrolled.background_cohort else self.models
        return Cohort(list(models), list(models.values()))
