"""One portable file of settings and arrays: a zip of description.json and numbered .npy files. It holds no code."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError

DESCRIPTION = "description.json"


def write_bundle(path: Path, description: bytes, arrays: Sequence[Array]) -> None:
    """The same contents give the same bytes. They are on the disk when this returns."""
    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w") as bundle:
            bundle.writestr(zipfile.ZipInfo(DESCRIPTION), description)
            for number, array in enumerate(arrays):
                with bundle.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        file.flush()
        os.fsync(file.fileno())


class Bundle:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._arrays = archive, dict[int, Array]()
        self.description = archive.read(DESCRIPTION)

    def array(self, number: int) -> Array:
        """In single precision or more."""
        if number not in self._arrays:
            with self._archive.open(f"{number}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
            self._arrays[number] = array.astype(np.promote_types(array.dtype, np.float32), copy=False)
        return self._arrays[number]


@contextmanager
def open_bundle(path: Path, what: str) -> Iterator[Bundle]:
    """Each member's checksum is checked as it is read."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield Bundle(archive)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{path}: is not {what}, or is damaged or cut short ({error}); restore it, or make it again"
        ) from None
