"""One portable file of settings and arrays: a zip of description.json and numbered .npy files. It holds no code."""

import io
import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.models.quantisation import HEADER, unpacked

DESCRIPTION, CHECKSUMS = "description.json", "checksums.json"
MAX_EXPANSION = 20  # we store members as they are, but an archiver may have packed them since
# What zipfile, zlib and NumPy raise at bytes that make no sense.
NONSENSE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, KeyError, ValueError, EOFError, RuntimeError, OSError)


def write_bundle(path: Path, description: bytes, arrays: Sequence[Array]) -> None:
    """The same contents give the same bytes. They are on the disk when this returns."""
    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w") as bundle:
            bundle.writestr(zipfile.ZipInfo(DESCRIPTION), description)
            for number, array in enumerate(arrays):
                with bundle.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
            bundle.writestr(zipfile.ZipInfo(CHECKSUMS), json.dumps(_checksums(bundle)))
        file.flush()
        os.fsync(file.fileno())


class Bundle:
    """A member is read whole, and so checked against its checksum, before any of it is believed."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._archive, self._arrays = archive, dict[int, Array]()
        members = archive.infolist()
        if sum(max(member.file_size, member.compress_size) for member in members) > MAX_EXPANSION * size:
            raise ValueError("it declares more than it can hold")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ValueError("it is packed in an unknown way")
        self.description = self._read(DESCRIPTION)
        self.array_count = sum(member.filename.endswith(".npy") for member in members)

    def require_as_written(self) -> None:
        """A zip's own checksums would still hold if a member had been replaced."""
        written = json.loads(self._read(CHECKSUMS))
        if not isinstance(written, dict) or not written or not written.items() <= _checksums(self._archive).items():
            raise ValueError("a part of it was changed after it was written")

    def array(self, number: int) -> Array:
        """In single precision or more."""
        if number not in self._arrays:
            array = self._stored(number)
            if array.dtype == np.uint8 and array.ndim == 2 and len(array) and array.shape[1] > HEADER.itemsize:
                self._arrays[number] = unpacked(array)
            elif array.dtype.kind == "f":
                self._arrays[number] = array.astype(np.promote_types(array.dtype, np.float32))
            else:
                raise ValueError(f"array {number} is not of numbers")
        return self._arrays[number]

    def octets(self, number: int) -> bytes:
        return self._stored(number).tobytes()

    def _stored(self, number: int) -> Array:
        content = self._read(f"{number}.npy")
        np.lib.format.read_magic(header := io.BytesIO(content))
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(header)
        if dtype.kind not in "fu" or math.prod(shape) * dtype.itemsize != len(content) - header.tell():
            raise ValueError(f"array {number} is not as its header says")
        return np.ndarray(shape, dtype, content, header.tell(), order="F" if by_columns else "C")

    def _read(self, name: str) -> bytes:
        with self._archive.open(name) as member:
            return member.read(self._archive.getinfo(name).file_size + 1)


def _checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    return {member.filename: member.CRC for member in archive.infolist()}


@contextmanager
def open_bundle(path: Path, what: str) -> Iterator[Bundle]:
    """Inside `with`, a ValueError is taken for damage."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield Bundle(archive, os.fstat(file.fileno()).st_size)
        except InputError:
            raise
        except NONSENSE as error:
            raise InputError(
                f"{path}: is not {what}, or is damaged or cut short ({error!s:.100}); restore it, or make it again"
            ) from None
