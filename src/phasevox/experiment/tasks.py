"""The steps that work on a whole experiment, for each kind of recipe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from phasevox.engine.command import Run
from phasevox.experiment import export, fusion, leaks, report
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.launching import shell
from phasevox.experiment.plan import Plan
from phasevox.experiment.setup import Setup
from phasevox.experiment.spoofing import experiment as spoofing
from phasevox.experiment.spoofing import export as spoofing_export
from phasevox.experiment.spoofing import report as spoofing_report


class Steps(NamedTuple):
    """Each takes the experiment that `open` gives."""

    open: Callable[[Path, Path], Plan]
    describe: Callable[[Any], str]
    check_leaks: Callable[[Any, Run], None]
    train_calibration: Callable[[Any, Run], None]
    fuse_scores: Callable[[Any, str, Run], None]
    export_model: Callable[[Any, Run], None]
    make_report: Callable[..., str]


SPEAKERS = Steps(
    Experiment,
    shell.describe,
    leaks.check_leaks,
    fusion.train_calibration,
    fusion.fuse_scores,
    export.export_model,
    report.make_report,
)
SPOOFING = Steps(
    spoofing.SpoofingExperiment,
    spoofing.describe,
    spoofing.check_leaks,
    spoofing.train_calibration,
    spoofing.fuse_scores,
    spoofing_export.export_model,
    spoofing_report.make_report,
)


def open_experiment(setup: Path, work: Path) -> tuple[Plan, Steps]:
    steps = SPEAKERS if Setup(setup).recipe.enrols else SPOOFING
    return steps.open(setup, work), steps
