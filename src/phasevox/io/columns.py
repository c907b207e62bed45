"""Which columns of a trial list or score file are which: by its header, or else by what they hold."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from phasevox.errors import InputError

Value = Literal["label", "score"]
Columns = Sequence[str]  # as given with --columns: each is like `label,model,test`

CLASSES = {
    **dict.fromkeys(("target", "tgt", "tar", "genuine", "client", "same", "match", "positive"), True),
    **dict.fromkeys(("nontarget", "non-target", "non_target", "nontgt", "non", "imp", "impostor", "imposter"), False),
    **dict.fromkeys(("different", "diff", "nonmatch", "non-match", "mismatch", "negative"), False),
}
FLAGS = {  # which an id or another column could hold too
    **dict.fromkeys(("true", "yes", "y", 1.0), True),
    **dict.fromkeys(("false", "no", "n", 0.0, -1.0), False),
}
HEADINGS = {
    "model": r"(model|enrol+(ment)?|ref(erence)?|claim(ed)?)(id|file|utt|path|wav|speaker|spk)?",
    "test": r"(test|seg(ment)?|probe|query)(id|file|utt|path|wav|segment)?",
    "side": r"side|channel",
    "label": r"(target|trial)?(type|label|class|key)|lab|truth|(is)?(target|same)(speaker)?",
    "score": r"(llr|score|similarity|cosine|loglikelihoodratio)s?",
}
EMPTY = "\1"  # stands for an empty cell, so that words can be counted
HEADER_WITHIN, ROWS_SAMPLED = 50, 400
NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.ASCII)


class Places(NamedTuple):
    model: int = 0
    test: int = 1
    value: int = 2
    side: int | None = None


@dataclass(frozen=True)
class Layout:
    places: Places
    width: int = 3
    delimiter: str | None = None  # None for any white space
    lines_above: int = 0  # a title and the header
    header: str = ""
    has_decimal_comma: bool = False

    def words(self, text: str) -> str:
        """The same lines with spaces between their cells, and none within them."""
        if self.header:  # files that were joined repeat it
            text = f"\n{text}".replace(f"\n{self.header}\n", "\n\n")[1:]
        return _spaced(text, self.delimiter)

    def form(self, value: str) -> str:
        names = dict(zip(self.places, ("model", "test", value, "side")))
        return " ".join(names.get(place, "_") for place in range(self.width))


def label_of(word: str) -> bool | None:
    """Whether it marks a target trial; None if it is no label."""
    word = word.strip('"').lower()
    return CLASSES.get(word, FLAGS.get(float(word.replace(",", ".")) if NUMBER.fullmatch(word) else word))


def find_layout(path: Path, texts: Iterator[str], value: Value, given: Columns) -> Layout:
    """texts : the file in chunks of whole lines. More than one is read only while two readings fit."""
    lines = next(texts, "").split("\n")
    for delimiter in _delimiters(lines):
        rows = _rows(lines, delimiter)
        above, header, named = _header(lines, delimiter, rows, value)
        rows = _rows(lines[above:], delimiter) if above else rows
        if named and not "".join(lines[above:]).strip():
            raise InputError(f"{path}: is empty but for its header")
        if not rows or not (readings := [named] if named else _readings(rows, value, given)):
            continue
        while len(readings) > 1 and (text := next(texts, "")):
            later = _readings(_rows(text.split("\n"), delimiter), value, given)
            readings = [places for places in readings if places in later] or readings
        width = len(rows[0])
        if len(readings) > 1:
            first, second = (Layout(places, width).form(value).replace(" ", ",") for places in readings[:2])
            raise InputError(
                f"{path}: its columns could be {first} or {second}; say which, as in --columns {first}, "
                "or name them on a first line"
            )
        values = "".join(row[readings[0].value] for row in rows if len(row) > readings[0].value)
        has_decimal_comma = 2 * values.count(",") > len(rows) and "." not in values
        return Layout(readings[0], width, delimiter, above, header, has_decimal_comma)
    return Layout(Places())  # Kaldi's, against which the faulty line will be named


def _delimiters(lines: Sequence[str]) -> list[str | None]:
    """Those to try. Tabs come first only if they alone divide the cells, which may then hold spaces."""
    sample = [line for line in _sample(lines) if line.strip()][-ROWS_SAMPLED // 2 :]
    tabs = Counter(line.count("\t") for line in sample)
    is_tabbed = bool(tabs) and all(count == max(tabs) >= 2 for count in tabs if count) and tabs[0] < len(sample) / 2
    is_spaced = 2 * sum(bool(re.search(r"[,;]\s", line)) for line in sample) <= len(sample)
    return [*["\t"] * is_tabbed, *[None] * is_spaced, ";", ",", None]


def _spaced(text: str, delimiter: str | None) -> str:
    if delimiter is None:
        return text
    if not any(mark in f"\n{text}\n" for mark in {" ", "\t", '"', 2 * delimiter, f"\n{delimiter}"} - {delimiter}):
        return text.replace(delimiter, " ")
    lines = []
    for line in text.split("\n"):
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:  # one cell is too long
            cells = line.split(delimiter)
        lines.append(" ".join("_".join(cell.split()) or EMPTY for cell in cells).rstrip(f" {EMPTY}"))
    return "\n".join(lines)


def _sample(lines: Sequence[str]) -> Sequence[str]:
    return lines[:: len(lines) // ROWS_SAMPLED + 1]


def _cells(line: str, delimiter: str | None) -> list[str]:
    return [word.strip('"') for word in _spaced(line, delimiter).lower().replace("−", "-").split()]


def _rows(lines: Sequence[str], delimiter: str | None) -> list[list[str]]:
    """A sample of those that have the usual number of cells."""
    rows = [row for line in _sample(lines) if len(row := _cells(line, delimiter)) >= 3]
    widths = Counter(map(len, rows)).most_common(1)
    return [row for row in rows if len(row) == widths[0][0]]


def _header(
    lines: Sequence[str], delimiter: str | None, rows: Sequence[Sequence[str]], value: Value
) -> tuple[int, str, Places | None]:
    """How many lines come before the first trial; and the header's text and places, if there is one."""
    is_target_a_class = len(rows) < 2 or any(cell in CLASSES for row in rows[1:] for cell in row)
    for number, line in enumerate(lines[:HEADER_WITHIN], 1):
        cells = _cells(line.lstrip("# "), delimiter)
        data = [cell for cell in cells if label_of(cell) is not None or NUMBER.fullmatch(cell)]
        if len(cells) >= 3 and (not data or (data == ["target"] and not is_target_a_class)):
            if places := _named(list(map(_role, cells)), value):
                return number, line, places
        elif len(cells) >= 3 and rows and len(cells) == len(rows[0]) and _readings([cells], value, ()):
            break
    remarks = itertools.takewhile(lambda line: _is_remark(line, delimiter, value), lines[:HEADER_WITHIN])
    return len(list(remarks)), "", None


def _is_remark(line: str, delimiter: str | None, value: Value) -> bool:
    """A comment, or a spreadsheet's title."""
    cells = _cells(line, delimiter)
    return not _readings([cells], value, ()) and (line.startswith("#") or len(cells) <= bool(delimiter))


def _role(heading: str) -> str:
    plain = re.sub(r"[\W_]", "", heading)
    return next((role for role, pattern in HEADINGS.items() if re.fullmatch(pattern, plain)), "" if plain else "_")


def _named(roles: Sequence[str], value: Value) -> Places | None:
    """An id that no heading claims is in the first unknown column."""
    unknown = (place for place, role in enumerate(roles) if not role)
    model, test = (roles.index(role) if role in roles else next(unknown, None) for role in ("model", "test"))
    if model is None or test is None or roles.count(value) != 1:
        return None
    return Places(model, test, roles.index(value), roles.index("side") if "side" in roles else None)


class Contents(NamedTuple):
    """What most of a column's cells are."""

    classes: bool
    flags: bool
    numbers: bool
    fractions: bool
    sides: bool
    blank: bool
    is_label: bool  # beyond doubt

    @classmethod
    def of(cls, cells: Sequence[str]) -> Contents:
        def mostly(count: int, share: float = 0.5) -> bool:
            return count > share * len(cells)

        labels = list(map(label_of, cells))
        classes = mostly(sum(cell in CLASSES for cell in cells))
        flags = mostly(sum(label is not None for label in labels), 0.9) and not classes
        numbers = mostly(sum(bool(NUMBER.fullmatch(cell)) for cell in cells))
        fractions = numbers and not flags and any(re.search(r"\d[.,]\d|\de-", cell) for cell in cells)
        is_label = classes or (flags and len(set(labels)) > 1)
        return cls(classes, flags, numbers, fractions, set(cells) <= {"a", "b"}, mostly(cells.count(EMPTY)), is_label)


def _readings(rows: Sequence[Sequence[str]], value: Value, given: Columns) -> list[Places]:
    """Those that leave the least unexplained. The two ids stand side by side, the model's first."""
    columns = [Contents.of(cells) for cells in zip(*rows)]
    fitting = [place for place, column in enumerate(columns) if _could_hold(column, value)]
    for names in (text.split(",") for text in given):
        named = _named([name if name in HEADINGS else "_" for name in names], value)
        if named and len(names) == len(columns) and named.value in fitting:
            return [named]
    if 2 in fitting and columns[2].classes:
        return [Places()]

    costs = {}
    for at, first in itertools.product(fitting, range(len(columns) - 1)):
        if at not in (first, first + 1) and not (columns[first].blank or columns[first + 1].blank):
            after = first + 2
            side = after if after != at and after < len(columns) and columns[after].sides else None
            places = Places(first, first + 1, at, side)
            costs[places] = _cost(places, columns, value)
    best = [places for places, cost in costs.items() if cost == min(costs.values())]
    return [Places()] if value == "score" and len(columns) == 3 and Places() in best else best


def _could_hold(column: Contents, value: Value) -> bool:
    return column.numbers if value == "score" else column.classes or column.flags


def _cost(places: Places, columns: Sequence[Contents], value: Value) -> int:
    """In tenths of a column that is left unexplained."""
    cost = 0
    for place, column in enumerate(columns):
        if place == places.value:
            cost += not column.fractions if value == "score" else 100 * (not column.classes)
        elif place in (places.model, places.test):
            cost += 3 * column.fractions + 10 * column.classes
        elif not (column.blank or column.is_label):
            cost += 5 if place == places.side or (value == "label" and column.fractions) else 10
    return cost
