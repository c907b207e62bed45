"""A table of the report, and the cells that several have."""

from dataclasses import dataclass

from phasevox.scoring.metrics import Cost, Metrics


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.2f}"


def eer_and_dcf(metrics: Metrics) -> tuple[str, str]:
    return percent(metrics.eer), f"{metrics.min_dcf_raw:.4f}"


def described(cost: Cost) -> str:
    return (
        f"DCF: Ptarget {cost.p_target:g}, Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g}; "
        f"normalised is raw divided by {cost.without_listening:g}."
    )


def aligned(rows: list[list[str]]) -> list[list[str]]:
    first, *widths = (max(map(len, column)) for column in zip(*rows))
    return [[label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in rows]


def text_lines(rows: list[list[str]]) -> list[str]:
    return ["   ".join(row) for row in aligned(rows)]
