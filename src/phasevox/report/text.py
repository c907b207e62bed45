"""The report as plain text for the terminal, and as Markdown."""

import re
import textwrap
from collections.abc import Sequence

from phasevox.report.document import Document
from phasevox.report.table import Table, aligned, text_lines

WIDTH = 100


def as_text(main: Table, summary: Sequence[str]) -> str:
    """One screen: the main table and the verdict."""
    verdicts = "\n".join(textwrap.fill(line, WIDTH, break_on_hyphens=False) for line in summary)
    return f"{text_table(main)}\n\n{verdicts}\n"


def text_table(table: Table) -> str:
    rows = [f"  {line.rstrip()}" for line in text_lines([table.header, *table.rows])]
    return "\n".join(
        [table.title, *rows, *textwrap.wrap(table.caption, WIDTH, initial_indent="  ", subsequent_indent="  ")]
    )


def as_markdown(document: Document) -> str:
    def bullets(lines: Sequence[str]) -> str:
        return "\n".join(f"- {_escaped(line)}" for line in lines)

    notes = ["## Notes", bullets(document.notes)] if document.notes else []
    blocks = [f"# {_escaped(document.title)}", bullets(document.summary), *map(markdown_table, document.tables), *notes]
    return "\n\n".join(blocks) + "\n"


def markdown_table(table: Table) -> str:
    header, *rows = aligned([list(map(_escaped, row)) for row in (table.header, *table.rows)])
    rule = ["-" * len(header[0]), *(":".rjust(len(cell), "-") for cell in header[1:])]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return "\n\n".join(filter(None, [f"## {_escaped(table.title)}", lines, _escaped(table.caption)]))


def _escaped(text: str) -> str:
    """Users' names and ids stay text. An underscore inside a word is not markup."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
