"""Kaldi archives."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from phasevox.api.arguments import PathLike, real_array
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
    arrays = {key: real_array(values, f"a matrix or vector for {key!r}", 1, 2) for key, values in dict(entries).items()}
    if wrong := [key for key in arrays if not isinstance(key, str) or key.split() != [key]]:
        raise InputError(f"{wrong[0]!r}: Kaldi needs a key that is text without spaces")
    with open_archive(Path(path)) as archive:
        locations = {key: archive.write(key, arrays[key]) for key in sorted(arrays)}
    if scp:
        Path(scp).write_text(format_table(locations), encoding="utf-8")
