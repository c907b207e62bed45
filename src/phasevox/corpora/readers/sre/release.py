"""Finding audio and tables by base name, since folder names differ between releases."""

import re
from collections.abc import Iterator
from pathlib import Path

from phasevox.errors import InputError, some
from phasevox.groups import grouped
from phasevox.io.audio_source import AudioFile
from phasevox.io.containers import sphere_channels
from phasevox.io.text import read_lines
from phasevox.io.tree import files_under

# These tell apart files of different years that share a base name.
CORPUS_NAMES = {
    "sre2004": r"ldc2006s44|r93_|sp04|sre.?(20)?04",
    "sre2005": r"ldc2011s0[14]|sre.?(20)?05|data/speech/",
    "sre2008": r"ldc2011s0[58]|sre.?(20)?08|data/test/data/",
    "switchboard": r"ldc98s75|ldc99s79|ldc2002s06|swb|switchboard",
}


class Release:
    """The files under a directory, by base name."""

    def __init__(self, directory: Path, located: dict[str, Path]) -> None:
        self.directory, self.located = directory, located
        trees = [directory, *(path for path in located.values() if path.is_dir())]
        self.files = grouped(
            dict.fromkeys(path for tree in trees for path in files_under(tree)), lambda path: path.name.lower()
        )

    def corpus_of(self, path: Path) -> str | None:
        for name, tree in self.located.items():
            if path.is_relative_to(tree) and name in CORPUS_NAMES:
                return name
        inside = str(
            path.parent.relative_to(self.directory.parent) if path.is_relative_to(self.directory) else path
        ).lower()
        found = [
            (match.start(), name)
            for name, pattern in CORPUS_NAMES.items()
            for match in re.finditer(pattern, f"{inside}/")
        ]
        return max(found)[1] if found else None

    def within(self, corpus: str, name: str) -> list[Path]:
        """Those that lie in the corpus's folders or else, unless the user located it, in nobody's."""
        paths = self.files.get(name.lower(), [])
        inside = [path for path in paths if self.corpus_of(path) == corpus]
        return inside or [path for path in paths if self.corpus_of(path) is None and corpus not in self.located]

    def table(self, name: str) -> Path | None:
        return self.located.get(name) or next(iter(self.files.get(name.lower(), [])), None)

    def audio(self, corpus: str, base: str, side: str) -> str | None:
        paths = self.within(corpus, f"{base.removesuffix('.sph')}.sph")
        if len({path.stat().st_size for path in paths}) > 1:
            raise InputError(
                f"{some(paths)}: either could be {base} of {corpus}; say where that is with --locate {corpus}=DIR"
            )
        # A key may say side B of a file that holds only that side.
        channel = 2 if paths and side.lower() == "b" and sphere_channels(paths[0]) != 1 else 1
        return AudioFile(paths[0], channel).entry() if paths else None


def rows(path: Path, columns: int, separator: str | None = None) -> Iterator[tuple[str, list[str]]]:
    for number, line in read_lines(path):
        if len(cells := [cell.strip() for cell in line.split(separator)]) < columns:
            raise InputError(f"{path}:{number}: expected {columns} columns or more, but found `{line[:200]}`")
        yield f"{path}:{number}", cells
