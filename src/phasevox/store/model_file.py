"""The one file that holds a recipe's `final` system."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.provenance import digest
from phasevox.features import AnyFeature
from phasevox.features.transforms import Transform
from phasevox.io.bundle import Bundle, open_bundle, write_bundle
from phasevox.models.gmm import Gmm
from phasevox.models.quantisation import packed
from phasevox.scoring.calibration import Calibration
from phasevox.store.descriptions import Description, describe_bundle
from phasevox.system.backend import Combination
from phasevox.system.decisions.judge import Judge
from phasevox.system.decisions.validation import Validation
from phasevox.system.encoder import Encoder
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import Cohort, Parameters
from phasevox.system.stream import Stream
from phasevox.system.trained import TrainedSystem
from phasevox.system.ubm import Ubm

FORMAT_1 = (
    "This model is from phasevox 0.2.0, and cannot tell recordings unlike its own, on which it accepts impostors. "
    "Train it again, or give it to `phasevox adapt`."
)


class Arrays(dict[str, Array]):
    """A bundle's arrays, by a hash of their contents, so that none is stored twice or in more bits than it needs."""

    def number(self, array: Array) -> int:
        key = _key(array)
        if key not in self:
            self[key] = _smallest(array)
        return list(self).index(key)


def _smallest(array: Array) -> Array:
    if (octets := packed(array)) is not None:
        return octets
    with np.errstate(over="ignore"):
        halved = array.astype(np.float16) if array.dtype == np.float32 else array
    return halved if np.array_equal(halved, array) else array


def _key(array: Array) -> str:
    return digest(array.shape, array.dtype, hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).hexdigest())


class StoredStream(msgspec.Struct):
    """An int stands for the bundle's array of that number."""

    feature: AnyFeature
    config: AnyModel
    matrices: dict[str, int]
    cohort_speakers: list[str]
    cohort_models: int | list[int]  # as the rows of one matrix, or each its own
    cohort_tests: int | None = None
    ubm: int | None = None
    transform: Transform = Transform()  # the UBM's
    units: list[str] = []
    lexicon: dict[str, list[list[str]]] = {}
    encoder: int | None = None  # the bytes of its ONNX file

    @classmethod
    def of(cls, stream: Stream, arrays: Arrays) -> StoredStream:
        parameters, (speakers, models, tests, _) = stream.recogniser.parameters, stream.cohort
        config, encoder = stream.config, stream.encoder
        return cls(
            stream.feature,
            msgspec.structs.replace(config, file=Path(encoder.name).name) if encoder else config,
            matrices={name: arrays.number(matrix) for name, matrix in parameters.matrices.items()},
            cohort_speakers=speakers,
            cohort_models=arrays.number(models) if isinstance(models, np.ndarray) else list(map(arrays.number, models)),
            cohort_tests=None if tests is None else arrays.number(tests),
            ubm=arrays.number(stream.ubm.gmm.as_matrix()) if stream.ubm else None,
            transform=stream.transform,
            units=list(parameters.units),
            lexicon=parameters.lexicon,
            encoder=arrays.number(np.frombuffer(encoder.network, np.uint8)) if encoder else None,
        )

    def load(self, bundle: Bundle) -> Stream:
        array, models = bundle.array, self.cohort_models
        ubm = None if self.ubm is None else Ubm(self.transform, Gmm.from_matrix(array(self.ubm)))
        matrices = {name: array(number) for name, number in self.matrices.items()}
        cohort = Cohort(
            self.cohort_speakers,
            array(models) if isinstance(models, int) else list(map(array, models)),
            None if self.cohort_tests is None else array(self.cohort_tests),
        )
        recogniser = self.config.load(Parameters(matrices, ubm, self.units, self.lexicon))
        encoder = None if self.encoder is None else Encoder(bundle.octets(self.encoder), "the model's encoder")
        return Stream(self.feature, self.config, recogniser, ubm, cohort, encoder)


class ModelDescription(Description):
    kinds = ("an exported model",)
    title: str
    simulated: bool
    combination: Combination
    on_evaluation: Calibration | None = None  # where the scores are not calibrated, this places the threshold
    validation: Validation = msgspec.field(default_factory=Validation)
    cohorts_of_enrolled: list[str] = []  # noqa: RUF012
    warnings: list[str] = []  # noqa: RUF012 of the run that made it
    # `write_model` fills these in.
    streams: dict[str, dict[str, StoredStream]] = {}  # noqa: RUF012 by gender, or pooled, and then by name
    identity: str = ""  # a hash of the rest, by which enrolled speakers know their model

    @classmethod
    def migrate(cls, fields: dict[str, Any]) -> None:
        if fields["format"] > 1:
            return
        fields["warnings"] = [FORMAT_1]
        fields["cohorts_of_enrolled"] = list(fields["combination"]["weights"]) if fields["on_evaluation"] else []
        for stream in (stream for named in fields["streams"].values() for stream in named.values()):
            if cohort := stream.get("cohort"):
                stream |= stream["source"] | {"cohort_speakers": [*cohort], "cohort_models": [*cohort.values()]}
                stream["ubm"] = stream["matrices"].pop("ubm", None)

    @property
    def judge(self) -> Judge:
        return Judge(self.combination.calibration, self.on_evaluation, self.validation)


@dataclass(frozen=True)
class Exported:
    description: ModelDescription
    system: TrainedSystem


def write_model(path: Path, description: ModelDescription, streams: Mapping[str, Mapping[str, Stream]]) -> None:
    arrays = Arrays()
    description.streams = {
        gender: {name: StoredStream.of(stream, arrays) for name, stream in named.items()}
        for gender, named in streams.items()
    }
    description.identity = digest(description, list(arrays))
    write_bundle(path, description.encoded(), list(arrays.values()))


def describe_model(path: Path) -> ModelDescription:
    with open_bundle(path, "a phasevox model") as bundle:
        return describe_bundle(bundle, path, ModelDescription)


def read_model(path: Path) -> Exported:
    with open_bundle(path, "a phasevox model") as bundle:
        description = describe_bundle(bundle, path, ModelDescription)
        if description.format == 1 and description.identity != _identity_in_format_1(bundle):
            raise ValueError("a part of it was changed after it was written")
        streams = {
            gender: {name: stored.load(bundle) for name, stored in named.items()}
            for gender, named in description.streams.items()
        }
    return Exported(description, TrainedSystem(streams, description.combination, description.cohorts_of_enrolled))


def _identity_in_format_1(bundle: Bundle) -> str:
    """That format has no list of checksums, but its identity is a hash of nearly everything."""
    fields = json.loads(bundle.description)
    keys = [_key(bundle.array(number)) for number in range(bundle.array_count)]
    return digest(fields["streams"], keys, fields["combination"], fields["on_evaluation"])
