"""The file that holds a recipe's `final` system, and reading it back."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.features.transforms import Transform
from phasevox.io.bundle import open_bundle
from phasevox.models.gmm import Gmm
from phasevox.pipeline.model_files import Description, decode_description
from phasevox.pipeline.provenance import records_in
from phasevox.pipeline.setup import FINAL
from phasevox.pipeline.speakers import Origin
from phasevox.scoring.calibration import Calibration
from phasevox.scoring.metrics import Cost
from phasevox.system.backend import Combination
from phasevox.system.embedders import EmbedderConfig, load_embedder
from phasevox.system.trained import EmbeddingStream, LikelihoodStream, TrainedSystem
from phasevox.system.ubm import Ubm

EXPORTED = Path("exp/model/final.phasevox")  # under a work directory

# In what follows, an int stands for the bundle's array of that number.
Arrays = Callable[[int], Array]


class StoredEmbeddings(msgspec.Struct, tag_field="stream", tag="embeddings"):
    feature: AnyFeature
    transform: Transform
    config: EmbedderConfig
    cohort_speakers: list[str]
    ubm: int
    matrices: dict[str, int]
    cohort_models: int
    cohort_tests: int

    def load(self, array: Arrays) -> EmbeddingStream:
        ubm = Ubm(self.transform, Gmm.from_matrix(array(self.ubm)))
        embedder = load_embedder(self.config, {name: array(own) for name, own in self.matrices.items()})
        cohort = array(self.cohort_models), array(self.cohort_tests)
        return EmbeddingStream(self.feature, self.cohort_speakers, ubm, embedder, *cohort)


class StoredLikelihoods(msgspec.Struct, tag_field="stream", tag="likelihoods"):
    feature: AnyFeature
    source: Origin
    matrices: dict[str, int]
    cohort: dict[str, int]

    def load(self, array: Arrays) -> LikelihoodStream:
        recogniser = self.source.load({name: array(own) for name, own in self.matrices.items()})
        return LikelihoodStream(self.feature, list(self.cohort), recogniser, list(map(array, self.cohort.values())))


class ModelDescription(Description, tag="an exported model"):
    identity: str  # a hash of the rest, by which enrolled speakers know their model
    title: str
    simulated: bool
    streams: dict[str, dict[str, StoredEmbeddings | StoredLikelihoods]]  # by gender, or pooled, and then by name
    combination: Combination
    on_evaluation: Calibration | None  # where the scores are not calibrated, this places the threshold

    def threshold(self, cost: Cost, among: int) -> float:
        """The best of several speakers must also be likelier than a stranger, were half of all voices strangers."""
        least = max(cost.threshold, math.log(among)) if among > 1 else cost.threshold
        if not (fit := self.on_evaluation):
            return least
        if fit.scale <= 0:
            raise InputError("this model was no better than chance on its own evaluation; train it on more speech")
        return (least - fit.offset) / fit.scale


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
        is_same = scores.inputs.items() <= export.inputs.items() and scores.settings[FINAL] == export.settings[FINAL]
        if scores.inputs.keys() <= export.inputs.keys() and not is_same:
            raise InputError(f"{path / EXPORTED}: is older than the scores beside it; run the recipe with --stage 6")
    return path / EXPORTED


def describe_model(path: Path) -> ModelDescription:
    with open_bundle(path, "a phasevox model") as bundle:
        return decode_description(bundle.description, path, ModelDescription)


def read_model(path: Path) -> Exported:
    with open_bundle(path, "a phasevox model") as bundle:
        description = decode_description(bundle.description, path, ModelDescription)
        streams = {
            gender: {name: stored.load(bundle.array) for name, stored in own.items()}
            for gender, own in description.streams.items()
        }
    return Exported(description, TrainedSystem(streams, description.combination))
