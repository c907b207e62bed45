"""Text files, and Kaldi's `key value` lists."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from phasevox.errors import InputError, some

MAX_LINE = 2**24  # characters: a spk2utt line of several hundred thousand utterances


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it with the UTF-8 encoding") from None


def too_long(path: Path, number: int) -> InputError:
    return InputError(f"{path}:{number}: the line passes the limit of {MAX_LINE} characters; is this the right file?")


def raw_lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise too_long(path, number)
            yield line


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and stripped text of each line that is not blank."""
    return ((number, line) for number, line in enumerate(map(str.strip, raw_lines(path)), 1) if line)


def read_keys(path: Path) -> set[str]:
    """The first word of each line, so that any Kaldi list can serve."""
    return {line.split()[0] for _, line in read_lines(path)}


class Table(dict[str, str]):
    """A list file as {first field: the rest}, in Kaldi's order, remembering where each line was."""

    def __init__(self, path: Path, form: str, *, repeats: bool = False) -> None:
        """form : a line's fields, as in "utterance speaker". A last field ending in "..." takes one
        value or more, and in "...]" none or more.
        repeats : whether a line may be there twice, if it says the same both times."""
        self.path = path
        self.lines: dict[str, int] = {}
        fields, entries = len(form.split()), dict[str, str]()
        least, most = fields - form.endswith("]"), float("inf") if "..." in form else fields
        for number, line in read_lines(path):
            key, *rest = line.split(maxsplit=1)
            found = len(line.split(maxsplit=fields))
            if not least <= found <= most:
                raise InputError(f"{path}:{number}: expected `{form}`, but found `{line[:200]}`")
            if key in entries and not (repeats and entries[key] == "".join(rest)):
                raise InputError(f"{path}:{number}: {key} is already on line {self.lines[key]}; keep one of them")
            entries[key], self.lines[key] = "".join(rest), number
        super().__init__(sorted(entries.items()))

    def place(self, key: str) -> str:
        return f"{self.path}:{self.lines[key]}"

    def require_within(self, keys: Iterable[str], other: Path) -> None:
        """Refuse this list if it has a key that the `other` file lacks."""
        if missing := sorted(self.keys() - set(keys)):
            raise InputError(
                f"{self.place(missing[0])}: {some(missing)} not found in {other}; "
                "make the lists agree, by hand or with `phasevox fix_data`"
            )


def format_table(entries: Mapping[str, object]) -> str:
    """Sorted by code point, which for UTF-8 is the byte order that Kaldi demands."""
    return "".join(f"{key} {entries[key]}".rstrip() + "\n" for key in sorted(entries))


def write_files(directory: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
