"""The JSON that says what a stored thing is, in a directory's model.json or inside a single file."""

from pathlib import Path
from typing import Any, ClassVar

import msgspec

from phasevox.engine.provenance import FORMAT_VERSION, as_json, digest, require_finished, stamp
from phasevox.errors import InputError
from phasevox.io.bundle import Bundle

DESCRIPTION, MATRICES = "model.json", "final.ark"


class Description(msgspec.Struct, kw_only=True):
    kinds: ClassVar[tuple[str, ...]]  # what it is called; after the first, what earlier formats called it
    format: int = FORMAT_VERSION

    @classmethod
    def migrate(cls, fields: dict[str, Any]) -> None:
        """Bring the fields of an earlier format to this one's."""

    def encoded(self) -> bytes:
        return as_json({"kind": self.kinds[0], **msgspec.to_builtins(self)}).encode()


def write_description(directory: Path, description: Description) -> None:
    (directory / DESCRIPTION).write_bytes(description.encoded())


def read_description[D: Description](directory: Path, kind: type[D]) -> D:
    require_finished(directory)
    if not (path := directory / DESCRIPTION).is_file():
        raise InputError(f"{directory}: has no {DESCRIPTION}; expected a directory of {kind.kinds[0]}")
    return _decoded(path.read_bytes(), path, kind)


def describe_bundle[D: Description](bundle: Bundle, path: Path, kind: type[D]) -> D:
    description = _decoded(bundle.description, path, kind)
    if description.format > 1:
        bundle.require_as_written()
    return description


def _decoded[D: Description](content: bytes, path: Path, kind: type[D]) -> D:
    try:
        fields = msgspec.json.decode(content, type=dict[str, Any])
        if fields.get("format") not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{path}: has format {fields.get('format')}, which needs a newer phasevox")
        if fields.get("kind") not in kind.kinds:
            raise InputError(f"{path}: holds {fields.get('kind')}, where {kind.kinds[0]} is expected")
        kind.migrate(fields)
        return msgspec.convert(fields, kind)
    except (msgspec.DecodeError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: is damaged, or from a newer phasevox ({error}); make it again") from None


def model_stamp(directory: Path) -> str:
    return digest(*(stamp(path) for path in sorted([directory / DESCRIPTION, *directory.glob("*.ark")])))
