"""Stage 5: fitting weights and calibration on the development trials, and writing the score files."""

from collections.abc import Mapping

import msgspec

from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest
from phasevox.errors import InputError
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.layout import DEV
from phasevox.io.trials import write_scores
from phasevox.scoring.metrics import has_both_kinds
from phasevox.store.descriptions import DESCRIPTION, Description, read_description, write_description
from phasevox.system.backend import Combination


class CalibrationDescription(Description):
    kinds = ("calibrations",)
    fitted_to: str  # the configured combinations, and the development scores
    combinations: dict[str, Combination]


def calibrate(experiment: Experiment, combinations: Mapping[str, Combination]) -> dict[str, Combination]:
    """As they are, if there are no development speakers."""
    if not (development := experiment.corpus.development):
        return dict(combinations)
    trials, backend = experiment.backend(DEV)
    if not has_both_kinds(trials.is_target[backend.has_speech]):
        raise InputError(
            f"{experiment.layout.lists(DEV)}: too few of the development trials have speech to calibrate on"
        )
    return {
        name: backend.calibrated(fusion, trials.is_target, development.speakers)
        for name, fusion in combinations.items()
    }


def train_calibration(experiment: Experiment, run: Run) -> None:
    if not experiment.corpus.development:
        raise InputError(
            f"{experiment.layout.work}: has no development speakers; name some with --dev-speakers in stage 0"
        )
    settings, inputs = _settings(experiment.combinations), experiment.stamps(DEV)
    with Output(experiment.layout.calibration, "train_calibration", run, settings, inputs, (DESCRIPTION,)) as out:
        if not out.is_current:
            fitted = calibrate(experiment, experiment.combinations)
            write_description(out.staging, CalibrationDescription(digest(settings, inputs), fitted))
            out.summary = f"{len(fitted)} systems, on {experiment.corpus.development.speakers} speakers"


def fitted_combinations(experiment: Experiment) -> dict[str, Combination]:
    """What the score files are made with."""
    if not experiment.corpus.development:
        return experiment.combinations
    description = read_description(experiment.layout.calibration, CalibrationDescription)
    if description.fitted_to != digest(_settings(experiment.combinations), experiment.stamps(DEV)):
        raise InputError(f"{experiment.layout.calibration}: was fitted to other systems; run train_calibration again")
    return description.combinations


def fuse_scores(experiment: Experiment, condition: str, run: Run) -> None:
    """One normalised score file for each system and fusion."""
    combinations = fitted_combinations(experiment)
    settings, inputs = _settings(combinations), experiment.stamps(condition)
    with Output(experiment.layout.fused / condition, "fuse_scores", run, settings, inputs, combinations) as out:
        out.end_if_current()
        trials, backend = experiment.backend(condition)
        for name, combination in combinations.items():
            write_scores(out.staging / name, trials, backend.scores(combination))
        out.summary = f"{len(combinations)} systems on {len(trials)} trials"


def _settings(combinations: Mapping[str, Combination]) -> dict[str, object]:
    return msgspec.to_builtins(combinations)
