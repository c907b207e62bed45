"""A table as CSV for a spreadsheet, and as LaTeX for a paper. In both, users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from phasevox.report.table import Table

NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?%?", re.ASCII)
LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    **{plain: f"{{{plain}}}" for plain in "[]*"},  # which would be read as part of the row's break before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "·": r"$\cdot$",
    "−": "$-$",
    "→": r"$\to$",
}


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula and not NUMBER.fullmatch(cell) else cell


def as_latex(table: Table) -> str:
    """It needs the package booktabs."""
    header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in (table.header, *table.rows))
    caption = _escaped(f"{table.title}. {table.caption}".replace("`", "").strip())
    top = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
    ]
    return "\n".join(
        [*top, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    )


def _escaped(text: str) -> str:
    escaped = "".join(LATEX.get(character, character) for character in " ".join(text.split()))
    return re.sub(r"(?<![\w.-])-(?=\d+\.\d)", "$-$", escaped).replace("--", "-{}-")


def file_names(titles: Iterable[str]) -> list[str]:
    """A plain and different one for each."""
    names: list[str] = []
    for title in titles:
        name = "_".join(re.findall(r"[^\W_]+", title.casefold().partition(": (1")[0]))[:60]
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return names
