"""fuse_score_files: one score file from several, whichever programs wrote them."""

from collections.abc import Sequence
from pathlib import Path

from phasevox.engine.command import Run, say
from phasevox.engine.provenance import Output, digest, stamp
from phasevox.errors import InputError
from phasevox.io.columns import Columns
from phasevox.io.trials import read_scores, read_trials, scores_of, write_scores
from phasevox.scoring.calibration import fit_fusion
from phasevox.scoring.fusion import weighted_sum
from phasevox.scoring.metrics import has_both_kinds
from phasevox.stages.raw_scores import SCORES

MANY = 30  # trials, enough to show a system's scale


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
        out.end_if_current()
        pairs, first = read_scores(files[0], columns)
        systems = [first, *(scores_of(pairs, files[0], path, columns) for path in files[1:])]
        if not dev_trials:
            write_scores(out.staging / SCORES, pairs, weighted_sum(systems, weights))
            out.summary = f"{len(pairs)} trials, not calibrated"
            return
        trials = read_trials(dev_trials, columns)
        if not has_both_kinds(trials.is_target):
            raise InputError(f"{dev_trials}: development needs both target and non-target trials")
        developed = [scores_of(trials, dev_trials, path, columns) for path in dev_scores or files]
        for path, scores, dev_path, dev in zip(files, systems, dev_scores, developed):
            if len(scores) >= MANY and not dev.std() / 5 <= scores.std() <= 5 * dev.std():
                raise InputError(f"{path}: is on another scale than {dev_path}; give --dev-scores in the same order")
        fitted, calibration = fit_fusion(developed, trials.is_target)
        write_scores(out.staging / SCORES, pairs, calibration.apply(weighted_sum(systems, fitted)))
        if shared := int((trials.find(pairs) >= 0).sum()):
            say(f"{shared} of the {len(pairs)} trials are development trials; figures on those are tuned on the test")
        terms = " ".join(f"{calibration.scale * weight:+.4g}·{path}" for weight, path in zip(fitted, files))
        out.summary = f"{len(pairs)} log-likelihood ratios, {calibration.offset:.4g} {terms}"
