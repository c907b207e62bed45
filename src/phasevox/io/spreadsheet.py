"""Tables as spreadsheets save them: any of three delimiters, any column order, a title above the header."""

import csv
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from phasevox.errors import InputError
from phasevox.io.text import raw_lines

DELIMITERS = ",;\t"
HEADER_WITHIN = 50  # lines


def read_sheet(
    path: Path, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = (), *, others: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and cells of each row that is not empty.

    columns : each column's name, with the other headings that it may have, in lower case.
    others  : whether to give the remaining columns too, by their headings.
    """
    lines = list(raw_lines(path))
    headings = {heading: name for name, others in columns.items() for heading in (name, *others)}
    start, delimiter, header = _find_header(lines, headings)
    place, required = f"{path}:{start + 1}", [name for name in columns if name not in optional]
    if missing := [name for name in required if name not in header]:
        raise InputError(f"{place}: the header has no column for {', '.join(missing)}; it needs {', '.join(required)}")
    if repeated := [name for name in columns if header.count(name) > 1]:
        raise InputError(f"{place}: two columns could be the {repeated[0]}; rename one")
    titles = [_plain(cell).replace(" ", "_") for cell in _cells(lines[start], delimiter)]
    names = [name or (title if others and titles.count(title) == 1 else "") for name, title in zip(header, titles)]
    # Programs write a TSV's quotation marks as they are, and unbalanced too. A spreadsheet's may hide a tab.
    tabs = lines[start].count("\t")
    is_literal = delimiter == "\t" and all(line.count("\t") == tabs for line in lines[start + 1 :] if '"' in line)
    quoting: Any = csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, quoting=quoting, strict=delimiter == "\t"
    )
    number = start + 2
    try:
        for cells in reader:
            cells = list(map(_unquoted, cells)) if is_literal else cells
            row = {name: cell.strip() for name, cell in zip(names, cells) if name}
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{path}:{number}: has more cells than the header; quote any cell that holds '{delimiter}'"
                )
            if any(row.values()) and not (_plain(cells[0]) == _plain(titles[0]) and _named(cells, headings) == header):
                if empty := [name for name in required if not row.get(name)]:
                    raise InputError(f"{path}:{number}: the {empty[0]} is missing")
                if unclosed := [name for name in required if "\n" in row[name]]:
                    raise InputError(
                        f"{path}:{number}: the {unclosed[0]} runs over several lines; is a quote unclosed?"
                    )
                yield number, dict.fromkeys(optional, "") | row
            number = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}:{number}: {error}; is a quote unclosed?") from None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10000]], delimiter=delimiter, skipinitialspace=True), [])


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[1:] and cell[0] == cell[-1] == '"' else cell


def _plain(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def _named(cells: Sequence[str], headings: Mapping[str, str]) -> list[str]:
    return [headings.get(_plain(cell), "") for cell in cells]


def _find_header(lines: Sequence[str], headings: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The line and delimiter that give the most known headings."""
    candidates = [
        (start, delimiter, _named(_cells(line, delimiter), headings))
        for (start, line), delimiter in itertools.product(enumerate(lines[:HEADER_WITHIN] or [""]), DELIMITERS)
    ]
    return max(candidates, key=lambda candidate: len(set(candidate[2]) - {""}))
