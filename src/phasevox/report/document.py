"""A report's contents, whatever its recipe, and every file that it becomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from phasevox.report.exports import as_csv, as_latex, file_names
from phasevox.report.results import SIMULATED
from phasevox.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BYTE_ORDER_MARK = "\ufeff"  # by which Excel knows UTF-8


@dataclass(frozen=True)
class Document:
    title: str
    summary: Sequence[str]
    tables: Sequence[Table]
    figures: Mapping[str, Mapping[str, Figure]]  # under each heading, by their description
    notes: Sequence[str]
    setup: str
    settings: Mapping[str, Any]

    def for_print(self) -> tuple[dict[str, bytes], dict[str, dict[str, bytes]]]:
        """The files of figures/ and tables/; and the PNGs again, arranged as the figures are."""
        from phasevox.report.plots import rendered

        files: dict[str, bytes] = {}
        pictures: dict[str, dict[str, bytes]] = {heading: {} for heading in self.figures}
        every = [(heading, description) for heading, row in self.figures.items() for description in row]
        for name, (heading, description) in zip(file_names(map(" ".join, every)), every):
            files |= {
                f"figures/{name}.{kind}": rendered(self.figures[heading][description], kind) for kind in ("png", "pdf")
            }
            pictures[heading][description] = files[f"figures/{name}.png"]
        for name, table in zip(file_names(table.title for table in self.tables), self.tables):
            table = replace(table, caption=f"{SIMULATED} {table.caption}") if SIMULATED in self.summary else table
            files[f"tables/{name}.csv"] = (BYTE_ORDER_MARK + as_csv([table.header, *table.rows])).encode()
            files[f"tables/{name}.tex"] = as_latex(table).encode()
        return files, pictures
