"""The options and output that the enroll, verify and identify commands share."""

import dataclasses
import json
from collections.abc import Sequence

from phasevox.api.speakers import MIN_SECONDS, Enrolled, Identification, Model, Verification
from phasevox.pipeline.command import Command, finite, say
from phasevox.report.table import text_lines
from phasevox.scoring.metrics import Cost

CANDIDATES_SHOWN = 5


def speakers_command(description: str, *, listens: bool, decides: bool = False) -> Command:
    command = Command(description)
    command.add_json()
    if listens:
        command.add_channel()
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


def speakers_text(speakers: Sequence[Enrolled], *, as_json: bool) -> str:
    if as_json:
        return json.dumps([vars(own) for own in speakers])
    rows = [[own.name, f"{own.seconds:.1f}", str(own.recordings)] for own in speakers]
    return _table(["speaker", "seconds of speech", "recordings"], rows) if rows else "nobody is enrolled"


def decision_text(result: Verification | Identification, model: Model, cost: Cost, *, as_json: bool) -> str:
    if model.is_simulated:
        say("this model was trained on simulated voices, so what it says of real ones means nothing")
    if as_json:
        return json.dumps(dataclasses.asdict(result) | {"calibrated": model.is_calibrated, **vars(cost)})
    if isinstance(result, Verification):
        decision, candidates = f"{'accepted' if result.accepted else 'rejected'} as {result.speaker}", [result]
    else:
        decision, candidates = result.speaker or "none of these", result.candidates[:CANDIDATES_SHOWN]
    rows = [
        [
            own.speaker,
            f"{own.score:.4f}",
            f"{own.likelihood_ratio:.3g}" if model.is_calibrated else "not calibrated",
            f"{own.enrolment_seconds:.1f}",
        ]
        for own in candidates
    ]
    among = f", among {len(result.candidates)} speakers" if isinstance(result, Identification) else ""
    basis = "the Bayes threshold" if model.is_calibrated else "a threshold set on the model's own evaluation trials"
    return (
        f"{decision}, from {candidates[0].test_seconds:.1f} s of speech\n\n"
        f"{_table(['speaker', 'score', 'likelihood ratio', 'seconds enrolled'], rows)}\n\n"
        f"A score of {candidates[0].threshold:.4f} or more is accepted: {basis}, "
        f"for Ptarget {cost.p_target:g}, Cmiss {cost.c_miss:g}, Cfa {cost.c_fa:g}{among}."
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(text_lines([header, *rows]))
