"""Stage 5: fitting weights and calibration on the development trials, and writing the score files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from phasevox.errors import InputError
from phasevox.io.columns import Columns
from phasevox.io.trials import read_scores, read_trials, scores_of, write_scores
from phasevox.pipeline.command import Run, say
from phasevox.pipeline.corpus_files import DEV
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.model_files import DESCRIPTION, Description, read_description, write_description
from phasevox.pipeline.provenance import Output, digest, stamp
from phasevox.pipeline.raw_scores import SCORES
from phasevox.scoring.calibration import fit_fusion
from phasevox.scoring.fusion import weighted_sum
from phasevox.scoring.metrics import has_both_kinds
from phasevox.system.backend import Combination

CALIBRATION = "exp/calibration"
MANY = 30  # trials, enough to show a system's scale


class CalibrationDescription(Description, tag="calibrations"):
    fitted_to: str  # the configured combinations, and the development scores
    combinations: dict[str, Combination]


def calibrate(experiment: Experiment, combinations: Mapping[str, Combination]) -> dict[str, Combination]:
    """As they are, if there are no development speakers."""
    if not (development := experiment.corpus.development):
        return dict(combinations)
    trials, backend = experiment.backend(DEV)
    if not has_both_kinds(trials.is_target[backend.has_speech]):
        raise InputError(f"{experiment.lists(DEV)}: too few of the development trials have speech to calibrate on")
    return {name: backend.calibrated(own, trials.is_target, development.speakers) for name, own in combinations.items()}


def train_calibration(experiment: Experiment, run: Run) -> None:
    if not experiment.corpus.development:
        raise InputError(f"{experiment.work}: has no development speakers; name some with --dev-speakers in stage 0")
    settings, inputs = _settings(experiment.combinations), experiment.stamps(DEV)
    with Output(experiment.work / CALIBRATION, "train_calibration", run, settings, inputs, (DESCRIPTION,)) as out:
        if not out.is_current:
            fitted = calibrate(experiment, experiment.combinations)
            write_description(out.staging, CalibrationDescription(digest(settings, inputs), fitted))
            out.summary = f"{len(fitted)} systems, on {experiment.corpus.development.speakers} speakers"


def fitted_combinations(experiment: Experiment) -> dict[str, Combination]:
    """What the score files are made with."""
    if not experiment.corpus.development:
        return experiment.combinations
    description = read_description(experiment.work / CALIBRATION, CalibrationDescription)
    if description.fitted_to != digest(_settings(experiment.combinations), experiment.stamps(DEV)):
        raise InputError(f"{experiment.work / CALIBRATION}: was fitted to other systems; run train_calibration again")
    return description.combinations


def fuse_scores(experiment: Experiment, condition: str, run: Run) -> None:
    """One normalised score file for each system and fusion."""
    combinations, directory = fitted_combinations(experiment), experiment.scores(condition)
    with Output(
        directory, "fuse_scores", run, _settings(combinations), experiment.stamps(condition), combinations
    ) as out:
        if out.is_current:
            return
        trials, backend = experiment.backend(condition)
        for name, combination in combinations.items():
            write_scores(out.staging / name, trials, backend.scores(combination))
        out.summary = f"{len(combinations)} systems on {len(trials)} trials"


def fuse_score_files(
    files: Sequence[Path],
    out_dir: Path,
    run: Run,
    *,
    dev_trials: Path | None,
    dev_scores: Sequence[Path],
    weights: Sequence[float],
    columns: Columns,
) -> None:
    """Fit on development trials, whose scores are in `dev_scores` or else in the same files; or use `weights`."""
    if out_dir.is_file() or (out_dir / SCORES).resolve() in (path.resolve() for path in (*files, *dev_scores)):
        raise InputError(f"{out_dir}: the last argument is a directory to write, which may not hold the inputs")
    if weights and not any(weights):
        raise InputError("every weight is 0")
    if bool(dev_trials) == bool(weights) or (weights and dev_scores):
        raise InputError("give either --dev-trials, to fit and calibrate on, or a --weight for each score file")
    if len(given := weights or dev_scores or files) != len(files):
        raise InputError(
            f"there are {len(files)} score files, but {len(given)} of --{'weight' if weights else 'dev-scores'}"
        )
    inputs = {
        "the scores": digest(*map(stamp, files)),
        "the development trials": digest(*map(stamp, [dev_trials, *dev_scores])),
    }
    with Output(out_dir, "fuse_score_files", run, {"weights": weights, "columns": columns}, inputs, (SCORES,)) as out:
        if out.is_current:
            return
        pairs, first = read_scores(files[0], columns)
        systems = [first, *(scores_of(pairs, files[0], path, columns) for path in files[1:])]
        if not dev_trials:
            write_scores(out.staging / SCORES, pairs, weighted_sum(systems, weights))
            out.summary = f"{len(pairs)} trials, not calibrated"
            return
        trials = read_trials(dev_trials, columns)
        if not has_both_kinds(trials.is_target):
            raise InputError(f"{dev_trials}: development needs both target and non-target trials")
        developed = [scores_of(trials, dev_trials, own, columns) for own in dev_scores or files]
        for path, own, dev_path, dev in zip(files, systems, dev_scores, developed):
            if len(own) >= MANY and not dev.std() / 5 <= own.std() <= 5 * dev.std():
                raise InputError(f"{path}: is on another scale than {dev_path}; give --dev-scores in the same order")
        fitted, calibration = fit_fusion(developed, trials.is_target)
        write_scores(out.staging / SCORES, pairs, calibration.apply(weighted_sum(systems, fitted)))
        if shared := int((trials.find(pairs) >= 0).sum()):
            say(f"{shared} of the {len(pairs)} trials are development trials; figures on those are tuned on the test")
        terms = " ".join(f"{calibration.scale * weight:+.4g}·{path}" for weight, path in zip(fitted, files))
        out.summary = f"{len(pairs)} log-likelihood ratios, {calibration.offset:.4g} {terms}"


def _settings(combinations: Mapping[str, Combination]) -> dict[str, object]:
    return msgspec.to_builtins(combinations)
