"""The file that holds a recipe's `final` system, and reading it back."""

import hashlib
import itertools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.features.transforms import Transform
from phasevox.io.bundle import Bundle, open_bundle, write_bundle
from phasevox.models.gmm import Gmm
from phasevox.pipeline.model_files import Description, describe_bundle
from phasevox.pipeline.provenance import changed_settings, digest, records_in
from phasevox.pipeline.setup import FINAL
from phasevox.pipeline.speakers import Origin
from phasevox.scoring.calibration import Calibration
from phasevox.system.backend import Combination
from phasevox.system.decision import Judge
from phasevox.system.embedders import EmbedderConfig, load_embedder
from phasevox.system.streams import EmbeddingStream, LikelihoodStream, Stream
from phasevox.system.trained import TrainedSystem
from phasevox.system.ubm import Ubm
from phasevox.system.validation import Validation

EXPORTED = Path("exp/model/final.phasevox")  # under a work directory
FORMAT_1 = (
    "This model is from phasevox 0.2.0, and cannot tell recordings unlike its own, on which it accepts impostors. "
    "Train it again, or give it to `phasevox adapt`."
)

# In what follows, an int stands for the bundle's array of that number.
Reader = Callable[[int], Array]


class Arrays(dict[str, Array]):
    """The bundle's arrays, by a hash of their contents, so that none is stored twice or in more bits than it needs."""

    def number(self, array: Array) -> int:
        key = _key(array)
        with np.errstate(over="ignore"):
            halved = array.astype(np.float16) if array.dtype == np.float32 else array
        self.setdefault(key, halved if np.array_equal(halved, array) else array)
        return list(self).index(key)

    def numbers(self, arrays: Mapping[str, Array]) -> dict[str, int]:
        return {name: self.number(array) for name, array in arrays.items()}


def _key(array: Array) -> str:
    return digest(array.shape, array.dtype, hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).hexdigest())


class StoredEmbeddings(msgspec.Struct, tag_field="stream", tag="embeddings"):
    feature: AnyFeature
    transform: Transform
    config: EmbedderConfig
    cohort_speakers: list[str]
    ubm: int
    matrices: dict[str, int]
    cohort_models: int
    cohort_tests: int

    def load(self, array: Reader) -> EmbeddingStream:
        ubm = Ubm(self.transform, Gmm.from_matrix(array(self.ubm)))
        embedder = load_embedder(self.config, {name: array(own) for name, own in self.matrices.items()})
        cohort = array(self.cohort_models), array(self.cohort_tests)
        return EmbeddingStream(self.feature, self.cohort_speakers, ubm, embedder, *cohort)

    def with_cohort_of(self, stream: Stream, array: Reader, arrays: Arrays) -> "StoredEmbeddings":
        """The same, for another bundle's `arrays`."""
        assert isinstance(stream, EmbeddingStream)
        return msgspec.structs.replace(
            self,
            cohort_speakers=stream.cohort_speakers,
            ubm=arrays.number(array(self.ubm)),
            matrices=arrays.numbers({name: array(number) for name, number in self.matrices.items()}),
            cohort_models=arrays.number(stream.cohort_models),
            cohort_tests=arrays.number(stream.cohort_tests),
        )


class StoredLikelihoods(msgspec.Struct, tag_field="stream", tag="likelihoods"):
    feature: AnyFeature
    source: Origin
    matrices: dict[str, int]
    cohort: dict[str, int]

    def load(self, array: Reader) -> LikelihoodStream:
        recogniser = self.source.load({name: array(own) for name, own in self.matrices.items()})
        return LikelihoodStream(self.feature, list(self.cohort), recogniser, list(map(array, self.cohort.values())))

    def with_cohort_of(self, stream: Stream, array: Reader, arrays: Arrays) -> "StoredLikelihoods":
        assert isinstance(stream, LikelihoodStream)
        return msgspec.structs.replace(
            self,
            matrices=arrays.numbers({name: array(number) for name, number in self.matrices.items()}),
            cohort=arrays.numbers(dict(zip(stream.cohort_speakers, stream.cohort))),
        )


class ModelDescription(Description, tag="an exported model"):
    identity: str  # a hash of the rest, by which enrolled speakers know their model
    title: str
    simulated: bool
    streams: dict[str, dict[str, StoredEmbeddings | StoredLikelihoods]]  # by gender, or pooled, and then by name
    combination: Combination
    on_evaluation: Calibration | None  # where the scores are not calibrated, this places the threshold
    validation: Validation = msgspec.field(default_factory=Validation)
    cohorts_of_enrolled: list[str] = []  # noqa: RUF012 (msgspec copies it)
    warnings: list[str] = []  # noqa: RUF012 of the run that made it

    def __post_init__(self) -> None:
        if self.format == 1:
            self.warnings = [FORMAT_1]
            self.cohorts_of_enrolled = list(self.combination.weights) if self.on_evaluation else []

    @property
    def judge(self) -> Judge:
        return Judge(self.combination.calibration, self.on_evaluation, self.validation)


@dataclass(frozen=True)
class Exported:
    description: ModelDescription
    system: TrainedSystem


def model_file(path: Path) -> Path:
    """A model may be named by its work directory."""
    if not path.is_dir():
        return path
    if not (path / EXPORTED).is_file():
        raise InputError(f"{path}: has no {EXPORTED}; give a model file, or run the recipe to its last stage")
    fused = [record for directory in path.glob("exp/scores/*") for record in records_in(directory)]
    for export, scores in itertools.product(records_in(path / EXPORTED.parent), fused):
        is_changed = any(changed_settings(scores.settings[FINAL], export.settings[FINAL]))
        is_same = scores.inputs.items() <= export.inputs.items() and not is_changed
        if scores.inputs.keys() <= export.inputs.keys() and not is_same:
            raise InputError(f"{path / EXPORTED}: is older than the scores beside it; run the recipe with --stage 6")
    return path / EXPORTED


def write_model(path: Path, description: ModelDescription, arrays: Arrays) -> None:
    """Its identity is filled in here."""
    description.identity = digest(description, list(arrays))
    write_bundle(path, msgspec.json.format(msgspec.json.encode(description)), [*arrays.values()])


def describe_model(path: Path) -> ModelDescription:
    with open_bundle(path, "a phasevox model") as bundle:
        return describe_bundle(bundle, path, ModelDescription)


def read_model(path: Path) -> Exported:
    with open_bundle(path, "a phasevox model") as bundle:
        description = describe_bundle(bundle, path, ModelDescription)
        if description.format == 1 and description.identity != _identity_in_format_1(bundle):
            raise ValueError("a part of it was changed after it was written")
        streams = {
            gender: {name: stored.load(bundle.array) for name, stored in own.items()}
            for gender, own in description.streams.items()
        }
    return Exported(description, TrainedSystem(streams, description.combination, description.cohorts_of_enrolled))


def _identity_in_format_1(bundle: Bundle) -> str:
    """That format has no list of checksums, but its identity is a hash of nearly everything."""
    fields, keys = json.loads(bundle.description), [_key(bundle.array(number)) for number in range(bundle.array_count)]
    return digest(fields["streams"], keys, fields["combination"], fields["on_evaluation"])
