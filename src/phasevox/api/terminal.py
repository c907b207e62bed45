"""The options and output that the enroll, verify, identify and adapt commands share."""

import argparse
import dataclasses
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from phasevox.api.results import Enrolled, Identification, Verification
from phasevox.api.speakers import MIN_SECONDS, Model
from phasevox.engine.command import Command, finite, say
from phasevox.report.table import text_lines
from phasevox.scoring.metrics import Cost
from phasevox.stages.adapt import Adaptation

CANDIDATES_SHOWN = 5


def speakers_command(description: str, *, listens: bool, decides: bool = False) -> Command:
    command = Command(description)
    command.add_json()
    if listens:
        command.add_channel()
        command.add_argument("--start", type=finite, help="use the recording from this second on")
        command.add_argument("--end", type=finite, help="and up to this one")
        command.add_argument(
            "--min-seconds",
            type=finite,
            default=MIN_SECONDS,
            help="refuse less speech than this (default: %(default)s)",
        )
    if decides:
        command.add_cost()
    command.add_path("set", "the directory of enrolled speakers")
    return command


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """The options of a command that listens, as the API's keywords."""
    return {name: getattr(args, name) for name in ("channel", "min_seconds", "start", "end")}


def speakers_text(speakers: Sequence[Enrolled], *, as_json: bool) -> str:
    if as_json:
        return json.dumps([vars(speaker) for speaker in speakers])
    _warn(warning for speaker in speakers for warning in speaker.warnings)
    rows = [[speaker.name, f"{speaker.seconds:.1f}", str(speaker.recordings)] for speaker in speakers]
    return _table(["speaker", "seconds of speech", "recordings"], rows) if rows else "nobody is enrolled"


def decision_text(result: Verification | Identification, model: Model, cost: Cost, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(dataclasses.asdict(result) | {"calibrated": model.is_calibrated, **vars(cost)})
    _warn(result.warnings)
    if isinstance(result, Verification):
        decision, candidates, among = f"{result.verdict} as {result.speaker}", [result], ""
        if result.verdict == "cannot tell":
            decision = f"cannot tell whether this is {result.speaker}"
    else:
        decision, candidates = result.speaker or "none of these", result.candidates[:CANDIDATES_SHOWN]
        among = f", among {len(result.candidates)} speakers"
        if result.verdict == "cannot tell":
            decision = "cannot tell who this is"
    rows = [
        [candidate.speaker, f"{candidate.score:.4f}", _ratio(candidate, model), f"{candidate.enrolment_seconds:.1f}"]
        for candidate in candidates
    ]
    paragraphs = [
        f"{decision}, from {candidates[0].test_seconds:.1f} s of speech",
        _table(["speaker", "score", "likelihood ratio", "seconds enrolled"], rows),
    ]
    if (threshold := candidates[0].threshold) is not None:
        basis = "the Bayes threshold" if model.is_calibrated else "a threshold set on trials of other people"
        paragraphs.append(
            f"A score of {threshold:.4f} or more is accepted: {basis}, for Ptarget {cost.p_target:g}, "
            f"Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g}{among}{', raised for these doubts' * bool(result.doubts)}."
        )
    if result.doubts:
        paragraphs.append("\n".join([*result.doubts, *result.advice * (result.verdict != "accepted")]))
    return "\n\n".join(paragraphs)


def adaptation_text(result: Adaptation, model: Path, picture: Path, *, as_json: bool) -> str:
    targets = int(result.is_target.sum())
    counts = {"num_targets": targets, "num_nontargets": len(result.is_target) - targets}
    if as_json:
        fields = {name: value for name, value in vars(result).items() if name not in ("scores", "is_target")}
        return json.dumps(fields | counts | {"tippett_plot": str(picture) if result.is_calibrated else None})
    _warn(result.warnings)
    lines = [
        f"Wrote {model}, fitted to {result.recordings} recordings of {result.people} people.",
        f"Cross-validated on {targets} target and {counts['num_nontargets']} non-target trials, "
        "each without its own speakers:",
        f"  EER {'unknown, without target trials' if result.eer is None else f'{result.eer:.1%}'}",
    ]
    if result.is_calibrated:
        lines += [f"  Cllr {result.cllr:.3f} (minCllr {result.min_cllr:.3f})", f"  Tippett plot: {picture}"]
    return "\n".join(lines)


def _ratio(result: Verification, model: Model) -> str:
    if result.likelihood_ratio is None:
        return "withheld" if model.is_calibrated else "not calibrated"
    interval = result.likelihood_ratio_interval
    return f"{result.likelihood_ratio:.3g}" + (f" (95%: {interval[0]:.3g} to {interval[1]:.3g})" if interval else "")


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(text_lines([header, *rows]))
