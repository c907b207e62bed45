"""Walking a corpus's folders."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN", "@eaDir"}


def files_under(directory: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file, in order and through links, but not hidden ones or what operating systems leave about."""
    if (real := directory.resolve()) in above:  # a link back to a folder that we are inside
        return
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if not entry.name.startswith(".") and entry.name not in CLUTTER:
            yield from files_under(Path(entry), above | {real}) if entry.is_dir() else [Path(entry)]


def natural(name: object) -> list[tuple[int, int | str]]:
    """A sort key that puts take2 before take10, and 1990.9 before 1990.12."""
    return [
        (0, int(part)) if part.isdecimal() else (1, part.casefold()) for part in re.split(r"([0-9]{1,18})", str(name))
    ]
