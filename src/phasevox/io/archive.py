"""Kaldi archives (ark), and the `key location` lists (scp) that point into them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.matrix import read_object, read_token, write_compressed, write_object
from phasevox.io.pipes import run_pipe
from phasevox.io.text import Table

LOCATION = re.compile(r"(?P<file>[^:\[]*+.*?)(?::(?P<offset>[0-9]{1,18}))?(?:\[(?P<ranges>[0-9:, ]*)\])?", re.DOTALL)
RANGE = re.compile(r"(?:([0-9]{1,18}):([0-9]{1,18})|:)")
ROW_TOLERANCE = 3  # Kaldi lets a range overrun the last row by this much


class Entry(NamedTuple):
    """One line of an scp file."""

    key: str
    location: str  # `file:offset[rows,columns]`, or a command ending in |
    place: str  # the scp file and line, for messages

    @classmethod
    def of(cls, scp: Table, key: str) -> Entry:
        return cls(key, scp[key], scp.place(key))

    def read(self, dimensions: int | None = None) -> Array:
        """The matrix (dimensions = 2), vector (1) or either that the line points to."""
        file, offset, ranges = split_location(self.location)
        try:
            with run_pipe(file[:-1]) if file.endswith("|") else open(file, "rb") as source:  # noqa: PTH123 (a Path costs as much as the read)
                source.seek(offset)
                values = read_object(source)
            if values.ndim != (dimensions := dimensions or values.ndim) and values.size:
                found, expected = ("vector", "matrix") if dimensions == 2 else ("matrix", "vector")
                raise InputError(f"it is a {found} where a {expected} is expected")
            values = values if values.size else values.reshape((0,) * dimensions)
            return values if ranges is None else values[_slices(ranges, values.shape)]
        except (ValueError, OSError) as error:
            moved = "; if that was moved or made anew, make this scp file again too"
            cause = f"{error.strerror}{moved}" if isinstance(error, OSError) else error
            raise InputError(f"{self.place}: cannot read {self.key} from {self.location}: {cause}") from None


def split_location(location: str) -> tuple[str, int, str | None]:
    """The file, the byte offset and the ranges."""
    parts = LOCATION.fullmatch(location)
    assert parts, "every part of the pattern is optional"
    return parts["file"].strip(), int(parts["offset"] or 0), parts["ranges"]


def _slices(ranges: str, shape: tuple[int, ...]) -> tuple[slice, ...]:
    """Kaldi's `first:last` ranges, which include both ends."""
    parts = [RANGE.fullmatch(part.strip()) for part in ranges.split(",")]
    slices = []
    for part, size, tolerance in zip(parts, shape, (ROW_TOLERANCE, 0)):
        first, last = (int(part[1]), int(part[2])) if part and part[1] else (0, size - 1)
        if part and first <= last < size + tolerance and first < size:
            slices.append(slice(first, last + 1))
    if len(slices) != len(parts):
        raise InputError(f"the range [{ranges}] does not fit its {' × '.join(map(str, shape))} values")
    return tuple(slices)


class ArchiveWriter:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name

    def write(self, key: str, values: Array, *, compress: bool = False) -> str:
        """Append one entry, and return its location for an scp file."""
        self.file.write(f"{key} ".encode())
        location = f"{self.name}:{self.file.tell()}"
        (write_compressed if compress else write_object)(self.file, values)
        return location


@contextmanager
def open_archive(path: Path, final_path: Path | None = None) -> Iterator[ArchiveWriter]:
    """final_path : where the archive will be moved once it is finished, which locations then name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb", buffering=2**18) as file:
        yield ArchiveWriter(file, str((final_path or path).absolute()))


def write_archive(path: Path, entries: Mapping[str, Array]) -> None:
    with open_archive(path) as archive:
        for key, values in entries.items():
            archive.write(key, values)


def read_archive(path: Path) -> dict[str, Array]:
    """Every entry of an archive."""
    entries: dict[str, Array] = {}
    key = "the first entry"
    with path.open("rb") as file:
        try:
            while token := read_token(file):
                key = token.decode(errors="replace")
                if key in entries:
                    raise InputError("the key is there twice")
                entries[key] = read_object(file)
        except InputError as error:
            raise InputError(f"{path}: cannot read {key[:100]}: {error}") from None
    return entries
