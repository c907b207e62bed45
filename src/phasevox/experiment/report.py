"""make_report: measure a work directory's score files, and write the tables and plots."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.corpora.corpus import ONE_SESSION
from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest, read_json, records_in, require_finished, stamp
from phasevox.experiment.controls import read_controls
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.fusion import fitted_combinations
from phasevox.experiment.layout import FINAL
from phasevox.experiment.plan import Plan
from phasevox.experiment.publishing import FILES, JSON, publish, where_the_rest_is
from phasevox.experiment.setup import BASELINE, with_phase
from phasevox.io.text import Table
from phasevox.io.tree import natural
from phasevox.io.trials import OUR_SCORES, scores_of
from phasevox.report.document import Document
from phasevox.report.results import ConditionResults, LabelResults, Results
from phasevox.report.tables import main_table, summary, tables
from phasevox.report.text import WIDTH, as_text
from phasevox.report.verdict import EQUIPMENT
from phasevox.scoring.comparison import Comparison, compare
from phasevox.scoring.llr_metrics import calibration_failure, evaluate_llrs
from phasevox.scoring.metrics import SRE08, Metrics, evaluate, has_both_kinds
from phasevox.scoring.trials import Trials, positions
from phasevox.system.backend import Combination
from phasevox.system.breakdown import by_duration, by_speaker
from phasevox.system.diagnostics import cohort_variants, sweep, without

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CURVES = 7  # of single systems on a DET plot, beside `mfcc` and `final`


def make_report(experiment: Experiment, run: Run, *, with_controls: bool = False) -> str:
    """Returns what the terminal should show."""
    layout, setup = experiment.layout, experiment.setup
    settings = experiment.settings
    notes = [*experiment.notes, *notes_of_steps(experiment)]
    if not all(info.crosses_equipment for info in experiment.corpus.conditions.values()):
        notes.append(EQUIPMENT.strip())
    inputs = {"the corpus": digest(experiment.corpus), "the notes": digest(notes)}
    inputs["the labels"] = digest(*(stamp(layout.label(name)) for name in experiment.corpus.labels))
    controls = read_controls(experiment) if with_controls else {}
    inputs["the controls"] = digest(controls)
    for condition, info in experiment.corpus.conditions.items():
        require_finished(layout.fused / condition)
        files = [layout.fused / condition / name for name in experiment.combinations]
        files += [layout.subset(condition, name) for name in info.subsets]
        inputs |= experiment.stamps(condition) | {f"the {condition} scores": digest(*map(stamp, files))}
    with Output(layout.report, "make_report", run, {"setup": setup.file, **settings}, inputs, FILES) as out:
        if not out.is_current:
            combinations = fitted_combinations(experiment)
            measured = {name: _measure(experiment, name, combinations) for name in experiment.corpus.conditions}
            for name, found in controls.items():
                measured[name][0].controls = found
            results = Results(
                recipe=experiment.recipe.name,
                opening_tables=list(experiment.recipe.tables),
                setup=setup.path.name,
                corpus=experiment.corpus,
                cost=SRE08,
                primary=setup.file.primary,
                notes=notes,
                systems=combinations,
                conditions={name: condition for name, (condition, _) in measured.items()},
                tables=setup.file.tables,
                settings=msgspec.to_builtins(settings),
            )
            figures = {condition.label: plots for condition, plots in measured.values()}
            figures |= _illustrations(experiment)
            contents = summary(results), tables(results), figures, notes, results.setup, results.settings
            publish(out, results, Document(results.title, *contents))
    results = read_json(layout.report / JSON, Results, "run this step with --force")
    warnings = [textwrap.fill(f"Note: {note}", WIDTH) for note in results.notes if note.startswith(ONE_SESSION)]
    screen = as_text(main_table(results), summary(results))
    return "\n".join([screen, *warnings, where_the_rest_is(layout.report, len(results.notes))])


def _measure(
    experiment: Experiment, condition: str, combinations: Mapping[str, Combination]
) -> tuple[ConditionResults, dict[str, Figure]]:
    layout, final = experiment.layout, combinations[FINAL]
    info = experiment.corpus.conditions[condition]
    trials, backend = experiment.backend(condition)
    masks = {name: experiment.subset(condition, name, trials) for name in (*info.subsets, "all")}
    subsets = {name: trials.where(mask) for name, mask in masks.items()}
    headline, has_speech = info.headline or "all", backend.has_speech
    main, heard = subsets[headline], has_speech[masks[headline]]
    speakers = experiment.speakers(condition, main)

    def measure(scores: Array, subset: str = headline) -> Metrics:
        return evaluate(subsets[subset], scores[masks[subset]], SRE08, has_speech[masks[subset]])

    def gain(before: str, after: str) -> Comparison:
        return compare(main, plotted[before], plotted[after], SRE08, heard, speakers)

    outside = [name for system in experiment.setup.beside_phase for name in (system, with_phase(system))]
    parts = [name for name in final.weights if combinations[name].weights != combinations[BASELINE].weights]
    if len(parts) > MAX_CURVES:
        parts = [name for name in experiment.setup.file.fusions if name in combinations and name != FINAL]
    plotted = dict.fromkeys([*(outside or parts[:MAX_CURVES]), BASELINE, FINAL], np.empty(0))
    measured, llrs = {}, {}
    for name, combination in combinations.items():  # one at a time, since each may be millions of scores
        scores = scores_of(trials, layout.trials(condition), layout.fused / condition / name, OUR_SCORES)
        measured[name] = {subset: measure(scores, subset) for subset in masks}
        if combination.calibration:
            llrs[name] = evaluate_llrs(scores[masks[headline]], main.is_target)
        if name in plotted:
            plotted[name] = scores[masks[headline]]
    compared = {name: plotted[name] for name in (BASELINE, FINAL)}
    systems = {name: by_subset[headline] for name, by_subset in measured.items()}
    phase = {name for name, system in experiment.systems.items() if system.feature.uses_phase}
    results = ConditionResults(
        label=f"{condition} {info.headline}" if info.headline else condition,
        phase=gain(BASELINE, FINAL),
        outside={name: gain(name, with_phase(name)) for name in experiment.setup.beside_phase},
        systems=systems,
        llrs=llrs,
        calibration_failure=calibration_failure(plotted[FINAL][heard], main.is_target[heard]) if llrs else None,
        without_stream={name: measure(backend.scores(without(final, name))) for name in final.weights},
        by_duration={
            span: {name: evaluate(main.where(mask), compared[name][mask], SRE08, heard[mask]) for name in compared}
            for span, mask in by_duration(main, experiment.seconds(condition, main)[1]).items()
        },
        by_speaker=by_speaker(main, compared, {name: systems[name].eer for name in compared}, speakers),
        subsets={
            subset: {name: measured[name][subset] for name in measured}
            for subset in masks
            if subset != "all" or info.headline
        },
        by_label=_by_label(experiment, condition, main, compared, heard),
        trials_without_speech=int(np.count_nonzero(~heard)),
        sweep_tuned_on_test=sweep(backend, final, phase, measure),
        eer_by_cohort={
            name: {how: measure(scores).eer for how, scores in cohort_variants(backend, combination, trials).items()}
            for name, combination in experiment.combinations.items()
            if combination.normalisation.follows_fusion and final.normalisation.follows_fusion and name not in outside
        },
    )
    where = f"{results.label} (simulated voices)" if experiment.corpus.simulated else results.label
    return results, _plots(where, plotted, main.is_target, results)


def _by_label(
    experiment: Experiment, condition: str, trials: Trials, scores: Mapping[str, Array], has_speech: Array
) -> dict[str, dict[str, LabelResults]]:
    """A group's trials are those of its tests; or, for a label of speakers such as age, of its models too."""
    enrolment = experiment.enrolment(condition)
    found: dict[str, dict[str, LabelResults]] = {}
    for label in experiment.corpus.labels:
        groups = Table(experiment.layout.label(label), "utterance group...")
        names = sorted(set(groups.values()), key=natural)
        of_test = positions([groups.get(test, "") for test in trials.tests], names)[trials.test]
        of_model = positions([groups.get(enrolment[model][0], "") for model in trials.models], names)[trials.model]
        is_within = (of_model == of_test) | (label not in experiment.corpus.speaker_labels)
        for number, name in enumerate(names):
            if has_both_kinds(trials.is_target[mask := (of_test == number) & is_within]):
                some, sides = trials.where(mask), (scores[BASELINE][mask], scores[FINAL][mask])
                phase = compare(some, *sides, SRE08, has_speech[mask], experiment.speakers(condition, some))
                found.setdefault(label, {})[name] = LabelResults(int(some.is_target.sum()), phase)
    return found


def _plots(where: str, scores: dict[str, Array], is_target: Array, results: ConditionResults) -> dict[str, Figure]:
    from phasevox.report import plots

    compared = {name: scores[name] for name in (BASELINE, FINAL)}
    figures = {
        "DET curves": plots.det_plot({f"DET: {where}": (scores, is_target)}),
        "Score distributions": plots.distribution_plot(f"Scores: {where}", compared, is_target),
        "Fusion weights": plots.sweep_plot(f"Tuned on the test: {where}", results.sweep_tuned_on_test),
    }
    if results.llrs:
        figures["Tippett plot"] = plots.tippett_plot(f"Tippett: {where}", compared, is_target)
    return figures


def _illustrations(experiment: Experiment) -> dict[str, dict[str, Figure]]:
    from phasevox.report.phase_figures import relative_phase_figure

    if "relative_phase" not in experiment.recipe.illustrations:
        return {}
    return {"What relative phase sees": {"in a synthesised vowel": relative_phase_figure()}}


def notes_of_steps(experiment: Plan) -> list[str]:
    """What the steps had to leave out, cap or repair: each note once, with the systems that it concerns."""
    concerns: dict[str, dict[str, None]] = {}
    for name, system in experiment.systems.items():
        for directory in filter(experiment.uses, experiment.layout.made_for(system)):
            for note in (note for record in records_in(directory) for note in record.notes):
                concerns.setdefault(note, {})[name] = None
    every = len(experiment.systems)
    return [
        f"{'All systems' if len(names) == every else ', '.join(names)}: {note}." for note, names in concerns.items()
    ]
