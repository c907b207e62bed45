"""The table of a grid of configs."""

from msgspec import Struct

from phasevox.report import verdict
from phasevox.report.results import SIMULATED
from phasevox.report.table import Table
from phasevox.scoring.comparison import Comparison, Measure

WINNER = "best, selected on the test"
CAPTION = (
    "Changes are from the first point, with intervals from a paired bootstrap over speakers. The best point was "
    "picked on these same trials, so its figure is optimistic, and the intervals make no allowance for the picking."
)


class Point(Struct):
    name: str
    values: list[str]
    from_first: Comparison


class SweepResults(Struct):
    system: str
    corpus: str
    simulated: bool
    primary: Measure
    keys: list[str]
    conditions: dict[str, list[Point]]


def sweep_table(results: SweepResults) -> Table:
    every = [point.from_first.changes for points in results.conditions.values() for point in points]
    measure: Measure = results.primary if all(results.primary in changes for changes in every) else "eer"
    rows = []
    for condition, points in results.conditions.items():
        least = min(point.from_first.changes[measure].after for point in points)
        for number, point in enumerate(points):
            change = point.from_first.changes[measure]
            difference = [verdict.points(measure, change.after - change.before), verdict.interval(measure, change)]
            cells = [verdict.value(measure, change.after), *(difference if number else ["", ""])]
            rows.append([f"{condition}: {point.name}", *point.values, *cells, WINNER * (change.after == least)])
    last = [key.rpartition(".")[2] for key in results.keys]
    header = ["point", *(last if len(set(last)) == len(last) else results.keys), verdict.NAMES[measure]]
    caption = f"{SIMULATED} {CAPTION}" if results.simulated else CAPTION
    return Table(f"{results.system} on {results.corpus}", [*header, *verdict.HEADER[3:], ""], rows, caption)
