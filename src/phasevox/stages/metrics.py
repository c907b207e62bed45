"""compute_metrics and compare_scores: the error rates of any score files."""

import dataclasses
import json
from pathlib import Path

import numpy as np

from phasevox.corpora.rendering import CORPUS_INFO, read_corpus_info
from phasevox.engine.command import say
from phasevox.errors import naming
from phasevox.io.columns import Columns
from phasevox.io.protocols import read_detection_scores, read_protocol, read_verifier
from phasevox.io.trials import read_trials, scores_of
from phasevox.report.results import SIMULATED
from phasevox.report.table import text_lines
from phasevox.report.verdict import HEADER, rows, verdict
from phasevox.scoring.comparison import Measure, compare
from phasevox.scoring.llr_metrics import evaluate_llrs
from phasevox.scoring.metrics import Cost, evaluate, require_both_kinds
from phasevox.scoring.tandem import evaluate_detection
from phasevox.scoring.trials import Trials

SUSPICIOUS_EER = 0.6


def compute_metrics(
    trials_path: Path, scores_path: Path, cost: Cost, *, llr: bool, as_json: bool, columns: Columns
) -> str:
    trials = _read_for_measuring(trials_path, columns)
    scores = scores_of(trials, trials_path, scores_path, columns)
    metrics, of_llrs = evaluate(trials, scores, cost), evaluate_llrs(scores, trials.is_target, cost) if llr else None
    if metrics.eer > SUSPICIOUS_EER:
        say(
            "these scores are far worse than chance; are the labels reversed, or do lower scores mean the same speaker?"
        )
    if as_json:
        return json.dumps(vars(metrics) | vars(cost) | (vars(of_llrs) if of_llrs else {}))
    lines = [
        f"trials   {metrics.num_targets} target, {metrics.num_nontargets} non-target",
        f"EER      {metrics.eer:.2%}",
        f"minDCF   {metrics.min_dcf:.4f} normalised, {metrics.min_dcf_raw:.4f} raw "
        f"(Ptarget {cost.p_target:g}, Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g})",
    ]
    if of_llrs:
        lines += [
            f"actDCF   {of_llrs.actual_dcf:.4f} normalised",
            f"Cllr     {of_llrs.cllr:.4f}, minCllr {of_llrs.min_cllr:.4f}",
        ]
    if metrics.identification_error is not None:
        lines.append(f"identification error   {metrics.identification_error:.2%} of {len(trials.tests)} tests")
    return "\n".join(lines)


def compute_detection_metrics(
    protocol: Path, scores_path: Path, verifier: Path | None, cost: Cost, *, as_json: bool
) -> str:
    keys = read_protocol(protocol, only_evaluated=True)
    scores = read_detection_scores(scores_path, list(keys))
    with naming(protocol):
        require_both_kinds(is_genuine := np.array([key.is_genuine for key in keys.values()]))
    metrics = evaluate_detection(scores, is_genuine, read_verifier(verifier) if verifier else None, cost)
    if metrics.eer > SUSPICIOUS_EER:
        say("these scores are far worse than chance; a higher score must mean more genuine")
    if as_json:
        return json.dumps(vars(metrics) | vars(cost))
    lines = [
        f"files    {metrics.num_targets} genuine, {metrics.num_nontargets} spoofed",
        f"EER      {metrics.eer:.3%}",
        f"minDCF   {metrics.min_dcf:.4f} (Pgenuine {cost.p_target:g}, Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g})",
        f"actDCF   {metrics.actual_dcf:.4f}, Cllr {metrics.cllr:.4f}, if the scores are log-likelihood ratios",
    ]
    if verifier:
        lines.append(f"min t-DCF {metrics.min_tdcf:.4f} in the 2019 form, {metrics.min_tdcf_revised:.4f} revised")
    return "\n".join(lines)


def compare_scores(
    trials_path: Path, before: Path, after: Path, primary: Measure, *, as_json: bool, columns: Columns
) -> str:
    trials = _read_for_measuring(trials_path, columns)
    first, second = (scores_of(trials, trials_path, path, columns) for path in (before, after))
    comparison = compare(trials, first, second)
    sentence = verdict("the second system", comparison, primary)
    if as_json:
        return json.dumps(dataclasses.asdict(comparison) | {"verdict": sentence})
    return "\n".join([*text_lines([HEADER, *rows(comparison)]), "", sentence])


def _read_for_measuring(path: Path, columns: Columns) -> Trials:
    trials = read_trials(path, columns)
    with naming(path):
        require_both_kinds(trials.is_target)
    for data in path.resolve().parents[2:4]:  # where a recipe's stage 0 would have described these trials
        if (data / "conditions").is_dir() and (data / CORPUS_INFO).is_file() and read_corpus_info(data).simulated:
            say(SIMULATED)
    return trials
