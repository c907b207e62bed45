"""The options and output that the commands which use an exported model share."""

import argparse
import dataclasses
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phasevox.api.audio import MIN_SECONDS
from phasevox.api.model import Model
from phasevox.api.results import Enrolled, Identification, Verification
from phasevox.engine.command import Command, finite, say
from phasevox.errors import InputError
from phasevox.report.exports import as_csv
from phasevox.report.table import text_lines
from phasevox.scoring.metrics import Cost

if TYPE_CHECKING:
    from phasevox.stages.adapt import Adaptation

CANDIDATES_SHOWN = 5
ANSWERS = {
    "accepted": "the same person",
    "rejected": "not shown to be the same person",
    "cannot tell": "cannot tell whether these are the same person",
}


def speakers_command(description: str, *, listens: bool, decides: bool = False, batch: bool = False) -> Command:
    command = Command(description)
    command.add_json(or_csv=batch)
    if listens:
        add_reading(command)
    if decides:
        command.add_path("--detector", "an asvspoof recipe's model: accept only what it finds genuine")
        command.add_cost()
    command.add_path("set", "the directory of enrolled speakers")
    return command


def add_reading(command: Command, min_seconds: float = MIN_SECONDS) -> None:
    command.add_channel()
    command.add_argument("--start", type=finite, help="use the recording from this second on")
    command.add_argument("--end", type=finite, help="and up to this one")
    command.add_argument(
        "--min-seconds", type=finite, default=min_seconds, help="refuse less speech (default: %(default)s)"
    )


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
    return "\n\n".join([*paragraphs, *_grounds(candidates[0], model, cost, among)])


def comparison_text(result: Verification, model: Model, cost: Cost, *, as_json: bool) -> str:
    if as_json:
        return decision_text(result, model, cost, as_json=True)

    def reworded(text: str) -> str:
        return text.replace("The enrolment", "The first recording").replace("The test", "The second recording")

    _warn(map(reworded, result.warnings))
    seconds = f"{result.enrolment_seconds:.1f} s and {result.test_seconds:.1f} s of speech"
    paragraphs = [
        f"{ANSWERS[result.verdict]}, from {seconds}",
        f"score {result.score:.4f}, likelihood ratio {_ratio(result, model)}",
    ]
    return reworded("\n\n".join([*paragraphs, *_grounds(result, model, cost, "")]))


def _grounds(result: Verification, model: Model, cost: Cost, among: str) -> Iterator[str]:
    if result.threshold is not None:
        basis = "the Bayes threshold" if model.is_calibrated else "a threshold set on trials of other people"
        yield (
            f"A score of {result.threshold:.4f} or more is accepted: {basis}, for Ptarget {cost.p_target:g}, "
            f"Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g}{among}{', raised for these doubts' * bool(result.doubts)}."
        )
    if result.doubts:
        yield "\n".join([*result.doubts, *result.advice * (result.verdict != "accepted")])


def identification_row(result: Identification | InputError | OSError) -> dict[str, Any] | InputError | OSError:
    """With the closest candidate's figures, and only the first few candidates."""
    if isinstance(result, Exception):
        return result
    result = dataclasses.replace(result, candidates=result.candidates[:CANDIDATES_SHOWN])
    best = result.candidates[0]
    figures = {"score": best.score, "likelihood_ratio": best.likelihood_ratio, "seconds": best.test_seconds}
    return dataclasses.asdict(result) | {"closest": best.speaker, **figures}


def print_rows(
    rows: Sequence[tuple[Path, dict[str, Any] | str]], columns: Sequence[str], args: argparse.Namespace
) -> None:
    """A batch's results, or causes, as a table, JSON or CSV. It fails at the end if a file was unusable."""
    fields = [
        {"file": str(file), **({"error": result} if isinstance(result, str) else result)} for file, result in rows
    ]
    if args.json:
        print(json.dumps(fields))
    else:
        _warn(dict.fromkeys(warning for row in fields for warning in row.get("warnings", ())))
        cells = [[_cell(row.get(name)) for name in ("file", *columns)] for row in fields]
        notes = [row.get("error") or " ".join(row["doubts"]) for row in fields]
        if args.csv:
            print(as_csv([["file", *columns, "note"], *([*row, note] for row, note in zip(cells, notes))]), end="")
        else:
            lines = text_lines([["file", *(name.replace("_", " ") for name in columns)], *cells])
            print("\n".join(f"{line}   {note}".rstrip() for line, note in zip(lines, ["", *notes])))
    if failed := sum("error" in row for row in fields):
        raise InputError(f"{failed} of {len(fields)} files could not be used; their rows say why")


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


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
