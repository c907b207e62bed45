"""The report of a spoofing experiment: what results.json holds, its tables and its sentences."""

from typing import Any

from msgspec import Struct

from phasevox.report import verdict
from phasevox.report.results import SIMULATED
from phasevox.report.table import Table, percent
from phasevox.scoring.comparison import Comparison
from phasevox.scoring.tandem import SpoofMetrics, VerifierErrors
from phasevox.system.backend import Combination

SPEECH_ALONE = "speech_frames"  # the system or fusion that hears no pauses


class SpoofCorpusInfo(Struct):
    title: str
    simulated: bool
    notes: list[str]
    sets: list[str]  # that are scored
    verifiers: dict[str, VerifierErrors]
    has_speakers: bool  # to hold out


class AttackResults(Struct):
    files: int
    is_unseen: bool
    eers: dict[str, float]  # by system, against all the genuine files


class SetResults(Struct):
    systems: dict[str, SpoofMetrics]
    phase: Comparison | None  # from `mfcc` to `final`, if they differ
    by_attack: dict[str, AttackResults]
    shortcuts: dict[str, float]  # EERs without listening to the voice
    without_speech: int
    calibration_failure: str | None


class SpoofResults(Struct):
    recipe: str
    setup: str
    corpus: SpoofCorpusInfo
    notes: list[str]
    systems: dict[str, Combination]
    held_out: dict[str, float]  # each system's EER on the training files, in folds
    conditions: dict[str, SetResults]
    settings: dict[str, Any]

    @property
    def title(self) -> str:
        return f"{self.recipe} on {self.corpus.title}"


def summary(results: SpoofResults) -> list[str]:
    lines = [SIMULATED] * results.corpus.simulated
    for name, found in results.conditions.items():
        said = verdict.verdict("phase", found.phase, "eer") if found.phase else "This setup has no phase stream."
        cue = min(found.shortcuts, key=found.shortcuts.__getitem__)
        shortcut = f"the best shortcut ({cue}) gives an EER of {found.shortcuts[cue]:.1%}"
        lines.append(f"{name}: {said} Without listening to the voice, {shortcut}.")
        if found.calibration_failure:
            lines.append(
                f"Calibration failed on {name}: {found.calibration_failure}. The exported detector will not decide."
            )
    return lines


def main_table(results: SpoofResults) -> Table:
    return _systems(
        results, results.title, [name for name in ("mfcc", "phase", "final", SPEECH_ALONE) if name in results.systems]
    )


def _systems(results: SpoofResults, title: str, names: list[str]) -> Table:
    has_tandem, rows = bool(results.corpus.verifiers), []
    for condition, found in results.conditions.items():
        for name in names:
            one = found.systems[name]
            figures = [one.min_dcf, one.actual_dcf, one.cllr, *[one.min_tdcf, one.min_tdcf_revised] * has_tandem]
            rows.append([f"{condition}: {name}", percent(one.eer), *("" if x is None else f"{x:.4f}" for x in figures)])
    header = ["system", "EER %", "minDCF", "actual DCF", "Cllr", *["min t-DCF", "revised"] * has_tandem]
    magnitude = ", ".join(results.systems["mfcc"].weights)
    caption = (
        f"`mfcc` is `final` without phase: {magnitude}. `{SPEECH_ALONE}` is `final`, trained and tried without pauses."
    )
    return Table(title, header, rows, caption)


def tables(results: SpoofResults) -> list[Table]:
    shown, sets = (
        [name for name in ("mfcc", "phase", "final", SPEECH_ALONE) if name in results.systems],
        results.conditions,
    )
    changes = [
        [f"{name}: {row[0]}", *row[1:]]
        for name, found in sets.items()
        if found.phase
        for row in verdict.rows(found.phase)
    ]

    def by_attack(title: str, *, are_unseen: bool) -> Table:
        rows = [
            [f"{name}: {attack}", str(one.files), *(percent(one.eers[system]) for system in shown)]
            for name, found in sets.items()
            for attack, one in found.by_attack.items()
            if one.is_unseen == are_unseen
        ]
        return Table(
            title, ["attack", "files", *shown], rows, "EER %, of each against all the genuine files of its set."
        )

    cues = [
        [cue, *(percent(found.shortcuts[cue]) for found in sets.values())]
        for cue in next(iter(sets.values())).shortcuts
    ]
    weights = results.systems["final"].weights
    folds = [
        [name, percent(eer), f"{weights[name]:.3g}" if name in weights else ""]
        for name, eer in results.held_out.items()
    ]
    every = [
        _systems(results, "Main results", shown),
        Table(
            "What phase changes",
            ["measure", "mfcc", "final", *verdict.HEADER[3:]],
            changes,
            "By a paired bootstrap over speakers.",
        ),
        by_attack("Attacks seen in training", are_unseen=False),
        by_attack("Unseen attacks", are_unseen=True),
        Table("Shortcuts", ["cue", *sets], cues, "EER % of a logistic regression on these alone. 50 is guessing."),
        _systems(results, "Every system", list(results.systems)),
        Table(
            "On held-out training files",
            ["system", "EER %", "weight in final"],
            folds,
            "A fusion was fitted on these same scores.",
        ),
    ]
    return [table for table in every if table.rows]
