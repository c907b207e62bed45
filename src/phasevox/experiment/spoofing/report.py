"""make_report, for a spoofing experiment."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.corpora.spoofing.corpus import TRAIN
from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest, read_json, require_finished, stamp
from phasevox.experiment.layout import FINAL
from phasevox.experiment.publishing import FILES, JSON, publish, where_the_rest_is
from phasevox.experiment.report import notes_of_steps
from phasevox.experiment.setup import BASELINE
from phasevox.experiment.spoofing.experiment import SpoofingExperiment, fused
from phasevox.experiment.spoofing.shortcuts import Shortcuts
from phasevox.io.protocols import UNKNOWN, Key, read_detection_scores
from phasevox.report.document import Document
from phasevox.report.spoofing import SPEECH_ALONE, AttackResults, SetResults, SpoofResults, main_table, summary, tables
from phasevox.report.text import as_text
from phasevox.scoring.comparison import Comparison, compare
from phasevox.scoring.tandem import ASVSPOOF_5, detection_failure, evaluate_detection, nearest_to_equal
from phasevox.scoring.trials import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def make_report(experiment: SpoofingExperiment, run: Run, *, with_controls: bool = False) -> str:
    """Returns what the terminal should show. Its controls, the shortcuts, are always there."""
    layout, corpus, fitted = experiment.layout, experiment.corpus, experiment.fitted()
    notes = [*corpus.notes, *notes_of_steps(experiment)]
    inputs = {"the corpus": digest(corpus), "the notes": digest(notes), **experiment.stamps(TRAIN)}
    for name in corpus.sets:
        require_finished(layout.fused / name)
        inputs |= experiment.stamps(name) | {
            f"{name}, fused": digest(*(stamp(layout.fused / name / key) for key in fitted))
        }
    with Output(
        layout.report, "make_report", run, {"setup": experiment.setup.file, **experiment.settings}, inputs, FILES
    ) as out:
        if not out.is_current:
            shortcuts, raw = Shortcuts(experiment), experiment.raw_scores(TRAIN)
            is_genuine = _is_genuine(experiment.keys(TRAIN))
            measured = {name: _measure(experiment, name, shortcuts) for name in corpus.sets}
            results = SpoofResults(
                recipe=experiment.recipe.name,
                setup=experiment.setup.path.name,
                corpus=corpus,
                notes=notes,
                systems=fitted,
                held_out={name: _eer(fused(raw, combination), is_genuine) for name, combination in fitted.items()},
                conditions={name: found for name, (found, _) in measured.items()},
                settings=msgspec.to_builtins(experiment.settings),
            )
            figures = {name: plots for name, (_, plots) in measured.items()}
            contents = summary(results), tables(results), figures, notes, results.setup, results.settings
            publish(out, results, Document(results.title, *contents))
    results = read_json(layout.report / JSON, SpoofResults, "run this step with --force")
    return f"{as_text(main_table(results), summary(results))}\n{where_the_rest_is(layout.report, len(notes))}"


def _measure(experiment: SpoofingExperiment, name: str, shortcuts: Shortcuts) -> tuple[SetResults, dict[str, Figure]]:
    from phasevox.report import plots

    keys, combinations = experiment.keys(name), experiment.combinations
    is_genuine, attacks = _is_genuine(keys), np.array([key.attack for key in keys.values()])
    scores = {key: read_detection_scores(experiment.layout.fused / name / key, list(keys)) for key in combinations}
    seen = {key.attack for key in experiment.keys(TRAIN).values()}
    named = sorted(set(attacks.tolist()) - {UNKNOWN})
    groups = {attack: (attacks == attack, attack not in seen) for attack in named}
    for label, is_unseen in {"all seen": False, "all unseen": True}.items():
        if 1 < len(alike := [attack for attack in named if (attack not in seen) == is_unseen]) < len(named):
            groups[label] = np.isin(attacks, alike), is_unseen
    by_attack = {}
    for attack, (mask, is_unseen) in groups.items():
        used = mask | is_genuine
        eers = {system: _eer(values[used], is_genuine[used]) for system, values in scores.items()}
        by_attack[attack] = AttackResults(int(mask.sum()), is_unseen, eers)
    has_phase = combinations[BASELINE].weights != combinations[FINAL].weights
    results = SetResults(
        systems={
            key: evaluate_detection(scores[key], is_genuine, experiment.corpus.verifiers.get(name)) for key in scores
        },
        phase=_what_phase_changes(keys, scores) if has_phase else None,
        by_attack=by_attack,
        shortcuts={cue: _eer(values, is_genuine) for cue, values in shortcuts.scores(name).items()},
        without_speech=int(np.isnan(list(experiment.raw_scores(name).values())).any(axis=0).sum()),
        calibration_failure=detection_failure(scores[FINAL], is_genuine),
    )
    where = f"{name} (simulated voices)" if experiment.corpus.simulated else name
    curves = {key: scores[key] for key in ("phase", SPEECH_ALONE, BASELINE, FINAL) if key in scores}
    compared = {key: scores[key] for key in (BASELINE, FINAL)}
    return results, {
        "DET curves": plots.det_plot({f"DET: {where}": (curves, is_genuine)}),
        "Score distributions": plots.distribution_plot(
            f"Scores: {where}", compared, is_genuine, ("spoofed", "genuine")
        ),
    }


def _what_phase_changes(keys: Mapping[str, Key], scores: Mapping[str, Array]) -> Comparison:
    """Each file is a trial that claims to be its speaker; one without a label is its own."""
    speakers, model = np.unique(
        [name if key.speaker == UNKNOWN else key.speaker for name, key in keys.items()], return_inverse=True
    )
    trials = Trials(speakers.tolist(), list(keys), model, np.arange(len(keys)), _is_genuine(keys))
    return compare(trials, scores[BASELINE], scores[FINAL], ASVSPOOF_5)


def _is_genuine(keys: Mapping[str, Key]) -> Array:
    return np.array([key.is_genuine for key in keys.values()])


def _eer(scores: Array, is_genuine: Array) -> float:
    return nearest_to_equal(scores[is_genuine], scores[~is_genuine])[0]
