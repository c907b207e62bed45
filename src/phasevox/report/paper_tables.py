"""The tables that follow the shape of each paper's."""

from collections.abc import Callable, Iterator, Mapping
from statistics import fmean

from phasevox.report.results import Results
from phasevox.report.table import Table, described, eer_and_dcf, percent
from phasevox.scoring.metrics import Metrics

TUNED = "Tuned on the test: the best of these is no fair estimate."


def paper_tables(results: Results) -> list[Table]:
    shapes = {
        "by_condition": _by_condition,
        "by_system": _by_system,
        "best_weights": _best_weights,
        "by_weight": _by_weight,
    }
    return [table for name in results.opening_tables for table in shapes[name](results)]


def _by_condition(results: Results) -> Iterator[Table]:
    """The 2009 paper's shape: a row for each system and a column for each condition, then the average."""
    conditions, baseline = list(results.conditions.values()), next(iter(results.systems))
    averaged = len(conditions) > 1
    labels = [condition.label for condition in conditions] + (["average"] if averaged else [])

    def table(title: str, error: Callable[[Metrics], float], cell: Callable[[float], str], caption: str = "") -> Table:
        errors = {name: [error(condition.systems[name]) for condition in conditions] for name in results.systems}
        base, rows = fmean(errors[baseline]), []
        for name, row in errors.items():
            reduction = f"{1 - fmean(row) / base:.1%}" if base and name != baseline else ""
            rows.append([name, *map(cell, [*row, fmean(row)] if averaged else row), reduction])
        header = ["system", *labels, "error reduction"]
        return Table(title, header, rows, f"Error reduction is relative to {baseline}. {caption}".strip())

    if all(condition.systems["final"].identification_error is not None for condition in conditions):
        yield table(
            "Table 1. Identification rate (%)", lambda m: m.identification_error or 0, lambda e: f"{100 * (1 - e):.1f}"
        )
    yield table("Table 2. Equal error rate (%)", lambda m: m.eer, percent)
    yield table("Normalised minimum DCF", lambda m: m.min_dcf, "{:.3f}".format, described(results.cost))
    if variants := conditions[0].eer_by_cohort:
        readings = list(variants["final"])
        rows = [
            [name, *(percent(fmean(c.eer_by_cohort[name][r] for c in conditions)) for r in readings)]
            for name in variants
        ]
        caption = (
            "Score files use the setup's cohort. The best others for each test flatter a closed set, since an "
            "impostor's own model is among them. The last column leaves it out; that needs the labels, so it is "
            "only a diagnostic."
        )
        yield Table(f"EER (%) by cohort{', averaged' if averaged else ''}", ["system", *readings], rows, caption)


def _by_system(results: Results) -> Iterator[Table]:
    """The 2012 paper's shape: EER and raw DCF under each condition."""
    every = {"Systems": {name: name for name in results.systems}}
    for title, rows in (every | results.tables).items():
        cells = {label: [c.systems[name] for c in results.conditions.values()] for label, name in rows.items()}
        yield _verification_table(title, "system", cells, results, described(results.cost) if title in every else "")


def _verification_table(
    title: str, what: str, rows: Mapping[str, list[Metrics]], results: Results, caption: str
) -> Table:
    header = [f"{c.label} {measure}" for c in results.conditions.values() for measure in ("EER %", "raw DCF")]
    cells = [[label, *(cell for metrics in row for cell in eer_and_dcf(metrics))] for label, row in rows.items()]
    return Table(title, [what, *header], cells, caption)


def _by_weight(results: Results) -> Iterator[Table]:
    """The 2012 paper's Table 3, where one weight is enough."""
    sweeps = [condition.sweep_tuned_on_test for condition in results.conditions.values()]
    if sweeps[0].points[0].beta is not None:
        yield from _best_weights(results)
        return
    rows = {f"{points[0].alpha:.1f}": [p.metrics for p in points] for points in zip(*(s.points for s in sweeps))}
    yield _verification_table(f"Table 3. Fusion weights: {sweeps[0].formula}", "α", rows, results, TUNED)


def _best_weights(results: Results) -> Iterator[Table]:
    best = []
    for condition in results.conditions.values():
        sweep = condition.sweep_tuned_on_test
        point = min(sweep.points, key=lambda point: (point.metrics.identification_error or 0, point.metrics.eer))
        weights = f"α = {point.alpha:.1f}" + ("" if point.beta is None else f", β = {point.beta:.1f}")
        error = point.metrics.identification_error
        best.append(
            [condition.label, weights, "" if error is None else f"{100 * (1 - error):.1f}", percent(point.metrics.eer)]
        )
    yield Table(
        f"Fusion weights: {sweep.formula}", ["condition", "best weights", "identification %", "EER %"], best, TUNED
    )
