"""compute_metrics: the error rates of any score file."""

import dataclasses
import json
from pathlib import Path

from phasevox.errors import InputError
from phasevox.io.trials import read_trials, scores_of
from phasevox.pipeline.command import say
from phasevox.scoring.metrics import Cost, evaluate

SUSPICIOUS_EER = 0.6


def compute_metrics(trials_path: Path, scores_path: Path, cost: Cost, *, as_json: bool) -> str:
    trials = read_trials(trials_path)
    scores = scores_of(trials, trials_path, scores_path)
    try:
        metrics = evaluate(trials, scores, cost)
    except InputError as error:
        raise InputError(f"{trials_path}: {error}") from None
    if metrics.eer > SUSPICIOUS_EER:
        say(
            "these scores are far worse than chance; are the labels reversed, or do lower scores mean the same speaker?"
        )
    if as_json:
        return json.dumps(dataclasses.asdict(metrics) | dataclasses.asdict(cost))
    lines = [
        f"trials   {metrics.num_targets} target, {metrics.num_nontargets} non-target",
        f"EER      {metrics.eer:.2%}",
        f"minDCF   {metrics.min_dcf:.4f} normalised, {metrics.min_dcf_raw:.4f} raw "
        f"(Ptarget {cost.p_target:g}, Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g})",
    ]
    if metrics.identification_error is not None:
        lines.append(f"identification error   {metrics.identification_error:.2%} of {len(trials.tests)} tests")
    return "\n".join(lines)
