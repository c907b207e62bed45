"""The one file that holds a spoofing recipe's `final` system."""

from collections.abc import Mapping
from pathlib import Path

from phasevox.io.bundle import open_bundle, write_bundle
from phasevox.store.descriptions import Description, describe_bundle
from phasevox.store.model_file import Arrays, StoredStream
from phasevox.system.backend import Combination
from phasevox.system.decisions.familiarity import Familiarity
from phasevox.system.decisions.spoofing import Countermeasure
from phasevox.system.stream import Stream


class DetectorDescription(Description):
    kinds = ("a spoofing detector",)
    title: str
    simulated: bool
    combination: Combination
    is_calibrated: bool  # False if its ratios misled on the recipe's own tests
    familiarity: Familiarity | None
    attacks: list[str]  # that it was trained on
    warnings: list[str]
    streams: dict[str, StoredStream] = {}  # noqa: RUF012 `write_detector` fills these in


def write_detector(path: Path, description: DetectorDescription, streams: Mapping[str, Stream]) -> None:
    arrays = Arrays()
    description.streams = {name: StoredStream.of(stream, arrays) for name, stream in streams.items()}
    write_bundle(path, description.encoded(), list(arrays.values()))


def read_detector(path: Path) -> tuple[DetectorDescription, Countermeasure]:
    with open_bundle(path, "a spoofing detector") as bundle:
        description = describe_bundle(bundle, path, DetectorDescription)
        streams = {name: stored.load(bundle) for name, stored in description.streams.items()}
    return description, Countermeasure(streams, description.combination, description.familiarity)
