"""make_report: measure a work directory's score files, and write the tables and plots."""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, as_json, digest, records_in, require_finished, stamp
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.fusion import fitted_combinations
from phasevox.experiment.layout import FINAL
from phasevox.experiment.setup import BASELINE, with_phase
from phasevox.io.text import write_files
from phasevox.io.trials import OUR_SCORES, scores_of
from phasevox.report.results import ConditionResults, Results
from phasevox.report.text import as_markdown, as_text
from phasevox.scoring.comparison import Comparison, compare
from phasevox.scoring.llr_metrics import calibration_failure, evaluate_llrs
from phasevox.scoring.metrics import SRE08, Metrics, evaluate
from phasevox.system.backend import Combination
from phasevox.system.breakdown import by_duration, by_speaker
from phasevox.system.diagnostics import cohort_variants, sweep, without

FILES = JSON, MARKDOWN, PAGE = "results.json", "results.md", "report.html"
MAX_CURVES = 7  # of single systems on a DET plot, beside `mfcc` and `final`


def make_report(experiment: Experiment, run: Run) -> str:
    """Returns the report as text."""
    layout, setup = experiment.layout, experiment.setup
    settings = {
        name: {"features": system.feature, "model": system.model} | ({"ubm": system.ubm} if system.ubm else {})
        for name, system in experiment.systems.items()
    }
    notes = [*experiment.corpus.notes, *experiment.notes, *_notes_of_steps(experiment)]
    inputs = {"the corpus": digest(experiment.corpus), "the notes": digest(notes)}
    for condition, info in experiment.corpus.conditions.items():
        require_finished(layout.fused / condition)
        files = [layout.fused / condition / name for name in experiment.combinations]
        files += [layout.subset(condition, name) for name in info.subsets]
        inputs |= experiment.stamps(condition) | {f"the {condition} scores": digest(*map(stamp, files))}
    with Output(layout.report, "make_report", run, {"setup": setup.file, **settings}, inputs, FILES) as out:
        if not out.is_current:
            from phasevox.report.page import as_html

            combinations = fitted_combinations(experiment)
            measured = {name: _measure(experiment, name, combinations) for name in experiment.corpus.conditions}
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
            figures = {f"Plots: {condition.label}": plots for condition, plots in measured.values()}
            figures |= _illustrations(experiment)
            write_files(
                out.staging, {JSON: as_json(results), MARKDOWN: as_markdown(results), PAGE: as_html(results, figures)}
            )
            _keep_earlier(layout.report, out.staging)
            out.summary = ", ".join(FILES)
    return as_text(msgspec.json.decode((layout.report / JSON).read_bytes(), type=Results))


def _measure(
    experiment: Experiment, condition: str, combinations: Mapping[str, Combination]
) -> tuple[ConditionResults, dict[str, bytes]]:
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
        return compare(main, shown[before], shown[after], SRE08, heard, speakers)

    outside = [name for system in experiment.setup.outside for name in (system, with_phase(system))]
    parts = [name for name in final.weights if combinations[name].weights != combinations[BASELINE].weights]
    shown = dict.fromkeys([*(outside or parts[:MAX_CURVES]), BASELINE, FINAL], np.empty(0))
    measured, llrs = {}, {}
    for name, combination in combinations.items():  # one at a time, since each may be millions of scores
        scores = scores_of(trials, layout.trials(condition), layout.fused / condition / name, OUR_SCORES)
        measured[name] = {subset: measure(scores, subset) for subset in masks}
        if combination.calibration:
            llrs[name] = evaluate_llrs(scores[masks[headline]], main.is_target)
        if name in shown:
            shown[name] = scores[masks[headline]]
    compared = {name: shown[name] for name in (BASELINE, FINAL)}
    systems = {name: by_subset[headline] for name, by_subset in measured.items()}
    phase = {name for name, system in experiment.systems.items() if system.feature.uses_phase}
    results = ConditionResults(
        label=f"{condition} {info.headline}" if info.headline else condition,
        phase=gain(BASELINE, FINAL),
        outside={name: gain(name, with_phase(name)) for name in experiment.setup.outside},
        systems=systems,
        llrs=llrs,
        calibration_failure=calibration_failure(shown[FINAL][heard], main.is_target[heard]) if llrs else None,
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
        trials_without_speech=int(np.count_nonzero(~heard)),
        sweep_tuned_on_test=sweep(backend, final, phase, measure),
        eer_by_cohort={
            name: {how: measure(scores).eer for how, scores in cohort_variants(backend, combination, trials).items()}
            for name, combination in experiment.combinations.items()
            if combination.normalisation.follows_fusion and final.normalisation.follows_fusion and name not in outside
        },
    )
    where = f"{results.label} (simulated voices)" if experiment.corpus.simulated else results.label
    return results, _plots(where, shown, main.is_target, results)


def _plots(where: str, scores: dict[str, Array], is_target: Array, results: ConditionResults) -> dict[str, bytes]:
    from phasevox.report import plots

    compared = {name: scores[name] for name in (BASELINE, FINAL)}
    figures = {
        "DET curves": plots.det_plot({f"DET: {where}": (scores, is_target)}),
        "Score distributions": plots.distribution_plot(f"Scores: {where}", compared, is_target),
        "Fusion weights": plots.sweep_plot(f"Tuned on the test: {where}", results.sweep_tuned_on_test),
    }
    if results.llrs:
        figures["Tippett plot"] = plots.tippett_plot(f"Tippett: {where}", compared, is_target)
    return {name: plots.as_svg(figure) for name, figure in figures.items()}


def _illustrations(experiment: Experiment) -> dict[str, dict[str, bytes]]:
    from phasevox.report.phase_figures import relative_phase_figure
    from phasevox.report.plots import as_svg

    if "relative_phase" not in experiment.recipe.illustrations:
        return {}
    description = "Source wave, mel filter bank output and relative phase of a synthesised vowel"
    return {"What relative phase sees": {description: as_svg(relative_phase_figure())}}


def _notes_of_steps(experiment: Experiment) -> list[str]:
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


def _keep_earlier(directory: Path, staging: Path) -> None:
    """Keep a report that is about to be replaced by a different one. Its results.json has its settings."""
    if all((directory / name).exists() for name in FILES) and stamp(directory / JSON) != stamp(staging / JSON):
        made = time.strftime("%Y%m%d-%H%M%S", time.localtime((directory / JSON).stat().st_mtime))
        kept = directory / "earlier" / f"{made}-{stamp(directory / JSON)[:4]}"
        kept.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            shutil.copy2(directory / name, kept)
