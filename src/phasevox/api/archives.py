"""Kaldi archives."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from phasevox.api.audio import PathLike
from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.archive import Entry, open_archive, read_archive
from phasevox.io.text import Table, format_table


def read_ark(path: PathLike) -> dict[str, Array]:
    """Every matrix or vector of an archive, in any of Kaldi's encodings."""
    return read_archive(Path(path))


def read_scp(path: PathLike) -> Iterator[tuple[str, Array]]:
    """Each key and what it points to, one at a time. As in Kaldi, an entry that ends in `|` is run."""
    scp = Table(Path(path), "key location...")
    return ((key, Entry.of(scp, key).read()) for key in scp)


def write_ark(path: PathLike, entries: Mapping[str, ArrayLike], scp: PathLike | None = None) -> None:
    """Write matrices or vectors in binary and, if asked, an scp file that points to them."""
    arrays = {key: np.asarray(values) for key, values in entries.items()}
    for key, values in arrays.items():
        if key.split() != [key] or values.ndim not in (1, 2) or not np.isfinite(values).all():
            raise InputError(f"{key!r}: Kaldi needs a key without spaces, and a finite matrix or vector")
    with open_archive(Path(path)) as archive:
        locations = {key: archive.write(key, arrays[key]) for key in sorted(arrays)}
    if scp:
        Path(scp).write_text(format_table(locations), encoding="utf-8")
