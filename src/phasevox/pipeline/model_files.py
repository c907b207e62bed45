"""A model directory: named matrices in an archive, described by model.json."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from phasevox.errors import InputError
from phasevox.io.bundle import Bundle
from phasevox.models.gmm_training import Training
from phasevox.pipeline.provenance import FORMAT_VERSION, Output, digest, require_finished, stamp

DESCRIPTION, MATRICES = "model.json", "final.ark"


class Description(msgspec.Struct, tag_field="kind", kw_only=True):
    format: int = FORMAT_VERSION


D = TypeVar("D", bound=Description)


def write_description(directory: Path, description: Description) -> None:
    (directory / DESCRIPTION).write_bytes(msgspec.json.format(msgspec.json.encode(description)) + b"\n")


def read_description(directory: Path, kind: type[D]) -> D:
    require_finished(directory)
    if not (path := directory / DESCRIPTION).is_file():
        raise InputError(f"{directory}: has no {DESCRIPTION}; expected a directory of {kind.__struct_config__.tag}")
    return decode_description(path.read_bytes(), path, kind)


def describe_bundle(bundle: Bundle, path: Path, kind: type[D]) -> D:
    description = decode_description(bundle.description, path, kind)
    if description.format > 1:
        bundle.require_as_written()
    return description


def decode_description(content: bytes, path: Path, kind: type[D]) -> D:
    try:
        fields, wanted = msgspec.json.decode(content, type=dict[str, Any]), kind.__struct_config__.tag
        if fields.get("format") not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{path}: has format {fields.get('format')}, which needs a newer phasevox")
        if fields.get("kind") != wanted:
            raise InputError(f"{path}: holds {fields.get('kind')}, where {wanted} is expected")
        return msgspec.convert(fields, kind)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: is damaged, or from a newer phasevox ({error}); make it again") from None


def model_stamp(directory: Path) -> str:
    return digest(*(stamp(path) for path in sorted([directory / DESCRIPTION, *directory.glob("*.ark")])))


def logged_training() -> Training:
    """Training that writes its objective to the job's log."""
    return Training(lambda phase, objective: print(f"{phase}: objective {objective:.5f} a frame", flush=True))


def note_repairs(out: Output, *repairs: dict[str, int]) -> None:
    for repair in sorted({repair for own in repairs for repair, count in own.items() if count}):
        out.note(f"{repair}: {sum(own.get(repair, 0) for own in repairs)}")
