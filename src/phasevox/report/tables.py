"""The report's sentences and tables, shared by the terminal, results.md and report.html."""

from collections.abc import Iterator, Mapping

from phasevox.report import verdict
from phasevox.report.controls import controls_table, what_controls_say
from phasevox.report.paper_tables import paper_tables
from phasevox.report.results import SIMULATED, Results, failed_calibration
from phasevox.report.table import Table, eer_and_dcf, percent
from phasevox.scoring.metrics import Metrics
from phasevox.system.backend import Combination

COMPARED = ("mfcc", "final")
CHECK = " --controls checks that."
MAX_SPEAKERS = 200  # results.json has them all


def summary(results: Results) -> list[str]:
    """The opening sentences: `final` against `mfcc`, then each outside system against itself with phase."""
    ours, outside = [], []
    for name, condition in results.conditions.items():
        caveat = "" if results.corpus.conditions[name].crosses_equipment else verdict.EQUIPMENT
        if condition.controls:
            has_helped = verdict.has_helped(
                condition.phase.changes[verdict.judged_by(condition.phase, results.primary)]
            )
            said = verdict.verdict("phase", condition.phase, results.primary)
            said += what_controls_say(condition.controls, results.primary, has_helped=has_helped)
        else:
            said = verdict.verdict("phase", condition.phase, results.primary, caveat=caveat and caveat + CHECK)
        ours.append(f"{condition.label}: {said}")
        if condition.calibration_failure:
            ours.append(failed_calibration(condition.label, condition.calibration_failure))
        for system, comparison in condition.outside.items():
            sentence = verdict.verdict(f"adding phase to {system}", comparison, results.primary, caveat=caveat)
            outside.append(f"{condition.label}: {sentence}")
    return [SIMULATED] * results.corpus.simulated + ours + outside


def legend(results: Results) -> str:
    baseline, final = (results.systems[name].weights for name in COMPARED)
    phase = [name for name in final if name not in baseline]
    return f"`mfcc` is every stream without phase: {', '.join(baseline)}. `final` adds {', '.join(phase)}."


def main_table(results: Results) -> Table:
    """A row for each condition."""
    measures = [
        m for m in verdict.NAMES if all(m in condition.phase.changes for condition in results.conditions.values())
    ]
    rows = []
    for condition in results.conditions.values():
        changes = [(measure, condition.phase.changes[measure]) for measure in measures]
        rows.append(
            [condition.label, *(f"{verdict.value(m, c.before)} → {verdict.value(m, c.after)}" for m, c in changes)]
        )
    return Table(
        f"{results.title}: mfcc → final",
        ["condition", *map(verdict.NAMES.__getitem__, measures)],
        rows,
        legend(results),
    )


def tables(results: Results) -> list[Table]:
    conditions = results.conditions
    subsets = {
        f"{name} {subset}": systems for name in conditions for subset, systems in conditions[name].subsets.items()
    }
    durations = {f"{c.label}, {span}": systems for c in conditions.values() for span, systems in c.by_duration.items()}
    every = [
        *_changes(results),
        controls_table(results),
        *_labels(results),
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
        f"{legend(results)} Lower is better. The intervals come from a paired bootstrap over speakers.",
    )
    rows = [[f"{c.label}: {row[0]}", *row[1:]] for c in conditions for row in verdict.rows(c.phase)]
    yield Table("What phase changes", ["measure", *COMPARED, *verdict.HEADER[3:]], rows, caption)
    for name in next(iter(conditions)).outside:
        rows = [[f"{c.label}: {row[0]}", *row[1:]] for c in conditions for row in verdict.rows(c.outside[name])]
        yield Table(f"What phase adds to {name}", ["measure", name, f"{name}+phase", *verdict.HEADER[3:]], rows)


def _labels(results: Results) -> Iterator[Table]:
    header = [
        "targets",
        "mfcc EER %",
        "final EER %",
        "its 95% interval",
        *verdict.HEADER[3:],
        "mfcc minDCF",
        "final minDCF",
    ]
    for label in results.corpus.labels:
        rows = []
        for condition in results.conditions.values():
            for group, found in condition.by_label.get(label, {}).items():
                eer, dcf = found.phase.changes["eer"], found.phase.changes["min_dcf"]
                levels = percent(eer.before), percent(eer.after), verdict.level_interval("eer", eer)
                change = verdict.points("eer", eer.after - eer.before), verdict.interval("eer", eer)
                name = f"{condition.label}: {group}" if len(results.conditions) > 1 else group
                rows.append([name, str(found.targets), *levels, *change, f"{dcf.before:.3f}", f"{dcf.after:.3f}"])
        whose = "model and test both have" if label in results.corpus.speaker_labels else "test has"
        yield Table(f"By {label}", [label, *header], rows, f"The trials whose {whose} that {label}.")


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
    return Table("By speaker", ["speaker", "targets", *header], rows, caption)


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
