"""The report's tables and sentences, shared by the terminal, results.md and report.html."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from phasevox.report import verdict
from phasevox.report.results import SIMULATED, Results
from phasevox.scoring.metrics import Metrics
from phasevox.system.backend import Combination

EQUIPMENT = ", but the gain may be the equipment's, since target trials are not known to cross devices"
TUNED = "Tuned on the test: the best of these is no fair estimate."


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""


def summary(results: Results) -> list[str]:
    """The sentences that open the report: `final` against `mfcc` in each condition."""
    lines = [
        f"{own.label}: {verdict.verdict('phase', own.phase, results.primary, if_it_helped=EQUIPMENT)}"
        for own in results.conditions.values()
    ]
    return [SIMULATED, *lines] if results.corpus.simulated else lines


def tables(results: Results) -> list[Table]:
    chosen = _by_condition(results) if results.recipe == "ntt" else _eer_and_dcf(results)
    return [_phase(results), *chosen, *_sweeps(results), *_subsets(results), _trials(results), _systems(results)]


def _phase(results: Results) -> Table:
    rows = [[f"{c.label}: {row[0]}", *row[1:]] for c in results.conditions.values() for row in verdict.rows(c.phase)]
    caption = "Lower is better. The intervals come from a paired bootstrap over speakers."
    return Table("What phase changes", ["measure", "mfcc", "final", *verdict.HEADER[3:]], rows, caption)


def _by_condition(results: Results) -> Iterator[Table]:
    """The 2009 paper's shape: a row for each system and a column for each condition, then the average."""
    conditions, baseline = list(results.conditions.values()), next(iter(results.systems))
    averaged = len(conditions) > 1
    labels = [condition.label for condition in conditions] + (["average"] if averaged else [])

    def table(title: str, error: Callable[[Metrics], float], cell: Callable[[float], str], caption: str = "") -> Table:
        errors = {name: [error(condition.systems[name]) for condition in conditions] for name in results.systems}
        base, rows = fmean(errors[baseline]), []
        for name, own in errors.items():
            reduction = f"{1 - fmean(own) / base:.1%}" if base and name != baseline else ""
            rows.append([name, *map(cell, [*own, fmean(own)] if averaged else own), reduction])
        header = ["system", *labels, "error reduction"]
        return Table(title, header, rows, f"Error reduction is relative to {baseline}. {caption}".strip())

    if all(condition.systems["final"].identification_error is not None for condition in conditions):
        yield table(
            "Table 1. Identification rate (%)", lambda m: m.identification_error or 0, lambda e: f"{100 * (1 - e):.1f}"
        )
    yield table("Table 2. Equal error rate (%)", lambda m: m.eer, _percent)
    yield table("Normalised minimum DCF", lambda m: m.min_dcf, "{:.3f}".format, _cost(results))
    if variants := conditions[0].eer_by_cohort:
        readings = list(variants["final"])
        rows = [
            [name, *(_percent(fmean(c.eer_by_cohort[name][r] for c in conditions)) for r in readings)]
            for name in variants
        ]
        caption = (
            "Score files use the setup's cohort. The best others for each test flatter a closed set, since an "
            "impostor's own model is among them. The last column leaves it out; that needs the labels, so it is "
            "only a diagnostic."
        )
        yield Table(f"EER (%) by cohort{', averaged' if averaged else ''}", ["system", *readings], rows, caption)


def _eer_and_dcf(results: Results) -> Iterator[Table]:
    """The 2012 paper's shape: EER and raw DCF under each condition."""
    every = {"Systems": {name: name for name in results.systems}}
    for title, rows in (every | results.tables).items():
        cells = {label: [c.systems[name] for c in results.conditions.values()] for label, name in rows.items()}
        yield _verification_table(title, "system", cells, results, _cost(results) if title in every else "")


def _verification_table(
    title: str, what: str, rows: Mapping[str, list[Metrics]], results: Results, caption: str
) -> Table:
    header = [f"{c.label} {measure}" for c in results.conditions.values() for measure in ("EER %", "raw DCF")]
    cells = [[label, *(cell for metrics in own for cell in _pair(metrics))] for label, own in rows.items()]
    return Table(title, [what, *header], cells, caption)


def _sweeps(results: Results) -> Iterator[Table]:
    sweeps = [condition.sweep_tuned_on_test for condition in results.conditions.values()]
    title = f"{'Table 3. ' if results.recipe == 'nist08' else ''}Fusion weights: {sweeps[0].formula}"
    if results.recipe == "nist08" and sweeps[0].points[0].beta is None:
        rows = {f"{points[0].alpha:.1f}": [p.metrics for p in points] for points in zip(*(s.points for s in sweeps))}
        yield _verification_table(title, "α", rows, results, TUNED)
        return
    best = []
    for condition, sweep in zip(results.conditions.values(), sweeps):
        point = min(sweep.points, key=lambda point: (point.metrics.identification_error or 0, point.metrics.eer))
        weights = f"α = {point.alpha:.1f}" + ("" if point.beta is None else f", β = {point.beta:.1f}")
        error = point.metrics.identification_error
        best.append(
            [condition.label, weights, "" if error is None else f"{100 * (1 - error):.1f}", _percent(point.metrics.eer)]
        )
    yield Table(title, ["condition", "best weights", "identification %", "EER %"], best, TUNED)


def _subsets(results: Results) -> Iterator[Table]:
    rows = [
        [f"{name} {subset}", str(own["final"].num_targets), *_pair(own["mfcc"]), *_pair(own["final"])]
        for name, condition in results.conditions.items()
        for subset, own in condition.subsets.items()
    ]
    if rows:
        header = ["trials", "targets", "mfcc EER %", "mfcc raw DCF", "final EER %", "final raw DCF"]
        yield Table("Subsets of the trials", header, rows, "Female and male go by the model's speaker.")


def _trials(results: Results) -> Table:
    rows = [
        [
            c.label,
            *map(str, (c.systems["final"].num_targets, c.systems["final"].num_nontargets, c.trials_without_speech)),
        ]
        for c in results.conditions.values()
    ]
    caption = "A trial without speech scores 0, and its test counts as an identification error."
    return Table("Trials", ["condition", "target", "non-target", "without speech"], rows, caption)


def _systems(results: Results) -> Table:
    def described(own: Combination) -> str:
        return " + ".join(f"{weight:.3g}·{name}" if weight != 1 else name for name, weight in own.weights.items())

    fused = {name: own for name, own in results.systems.items() if list(own.weights) != [name]}
    rows = [[name, described(own), own.normalisation.method] for name, own in fused.items()]
    return Table(
        "Fusions", ["system", "made of", "normalisation"], rows, "The weights are the setup's, not fitted here."
    )


def _cost(results: Results) -> str:
    cost = results.cost
    return (
        f"DCF: Ptarget {cost.p_target:g}, Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g}; "
        f"normalised is raw divided by {cost.without_listening:g}."
    )


def _pair(metrics: Metrics) -> tuple[str, str]:
    return _percent(metrics.eer), f"{metrics.min_dcf_raw:.4f}"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"
