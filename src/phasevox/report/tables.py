"""The report's sentences and tables, shared by the terminal, results.md and report.html."""

from collections.abc import Iterator, Mapping

from phasevox.report import verdict
from phasevox.report.paper_tables import paper_tables
from phasevox.report.results import SIMULATED, Results, failed_calibration
from phasevox.report.table import Table, eer_and_dcf, percent
from phasevox.scoring.metrics import Metrics
from phasevox.system.backend import Combination

COMPARED = ("mfcc", "final")
MAX_SPEAKERS = 200  # results.json has them all


def summary(results: Results) -> list[str]:
    """The opening sentences: `final` against `mfcc`, then each outside system against itself with phase."""
    ours, outside = [], []
    for name, condition in results.conditions.items():
        caveat = "" if results.corpus.conditions[name].crosses_equipment else verdict.EQUIPMENT
        ours.append(f"{condition.label}: {verdict.verdict('phase', condition.phase, results.primary, caveat=caveat)}")
        if condition.calibration_failure:
            ours.append(failed_calibration(condition.label, condition.calibration_failure))
        for system, comparison in condition.outside.items():
            sentence = verdict.verdict(f"adding phase to {system}", comparison, results.primary, caveat=caveat)
            outside.append(f"{condition.label}: {sentence}")
    return [SIMULATED] * results.corpus.simulated + ours + outside


def tables(results: Results) -> list[Table]:
    conditions = results.conditions
    subsets = {
        f"{name} {subset}": systems for name in conditions for subset, systems in conditions[name].subsets.items()
    }
    durations = {f"{c.label}, {span}": systems for c in conditions.values() for span, systems in c.by_duration.items()}
    every = [
        *_changes(results),
        *paper_tables(results),
        _llrs(results),
        _streams(results),
        _parts("Subsets of the trials", subsets, "Female and male go by the model's speaker."),
        _parts("By duration", durations, "The tests in thirds, by their seconds of speech."),
        _speakers(results),
        _trials(results),
        _systems(results),
    ]
    return [table for table in every if table.rows]


def _changes(results: Results) -> Iterator[Table]:
    conditions, caption = (
        results.conditions.values(),
        "Lower is better. The intervals come from a paired bootstrap over speakers.",
    )
    rows = [[f"{c.label}: {row[0]}", *row[1:]] for c in conditions for row in verdict.rows(c.phase)]
    yield Table("What phase changes", ["measure", *COMPARED, *verdict.HEADER[3:]], rows, caption)
    for name in next(iter(conditions)).outside:
        rows = [[f"{c.label}: {row[0]}", *row[1:]] for c in conditions for row in verdict.rows(c.outside[name])]
        yield Table(f"What phase adds to {name}", ["measure", name, f"{name}+phase", *verdict.HEADER[3:]], rows)


def _llrs(results: Results) -> Table:
    rows = [
        [
            f"{c.label}: {name}",
            *(f"{figure:.3f}" for figure in (m.cllr, m.min_cllr, m.actual_dcf, c.systems[name].min_dcf)),
        ]
        for c in results.conditions.values()
        for name, m in c.llrs.items()
        if name not in results.systems["final"].weights
    ]
    caption = "Scores are read as natural log-likelihood ratios. The excess over a minimum is lost to calibration."
    return Table("Calibration", ["system", "Cllr", "minCllr", "actual DCF", "minDCF"], rows, caption)


def _streams(results: Results) -> Table:
    rows = []
    for condition in results.conditions.values():
        final = condition.systems["final"]
        measure = results.primary if getattr(final, results.primary) is not None else "eer"
        for name, without in condition.without_stream.items():
            alone, less = getattr(condition.systems[name], measure), getattr(without, measure)
            cells = verdict.value(measure, alone), verdict.value(measure, less)
            change = verdict.points(measure, getattr(final, measure) - less)
            rows.append([f"{condition.label}: {name}", verdict.NAMES[measure], *cells, change])
    header = ["stream", "measure", "alone", "final without it", "change on adding it"]
    return Table(
        "What each stream adds", header, rows, "The other streams keep their weights. Small changes are noise."
    )


def _parts(title: str, parts: Mapping[str, Mapping[str, Metrics]], caption: str) -> Table:
    rows = [
        [label, str(systems["final"].num_targets), *(cell for name in COMPARED for cell in eer_and_dcf(systems[name]))]
        for label, systems in parts.items()
    ]
    header = [f"{name} {measure}" for name in COMPARED for measure in ("EER %", "raw DCF")]
    return Table(title, ["trials", "targets", *header], rows, caption)


def _speakers(results: Results) -> Table:
    speakers = {
        f"{c.label}: {name}": speaker for c in results.conditions.values() for name, speaker in c.by_speaker.items()
    }
    hardest = sorted(speakers.items(), key=lambda item: -sum(vars(item[1].systems["final"]).values()))
    rows = [
        [
            label,
            str(speaker.targets),
            *(percent(rate) for name in COMPARED for rate in vars(speaker.systems[name]).values()),
        ]
        for label, speaker in hardest[:MAX_SPEAKERS]
    ]
    header = [f"{name} {error} %" for name in COMPARED for error in ("miss", "false alarm")]
    caption = "The hardest first, at each system's EER threshold; results.json has every speaker."
    return Table("By speaker", ["speaker", "targets", *header], rows, caption, terminal_rows=5)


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
    def described(fusion: Combination) -> str:
        return " + ".join(f"{weight:.2g}·{name}" if weight != 1 else name for name, weight in fusion.weights.items())

    fused = {name: fusion for name, fusion in results.systems.items() if list(fusion.weights) != [name]}
    rows = [[name, described(fusion), fusion.normalisation.method] for name, fusion in fused.items()]
    origin = "fitted on the development speakers" if results.corpus.development else "the setup's, not fitted here"
    return Table("Fusions", ["system", "made of", "normalisation"], rows, f"The weights are {origin}.")
