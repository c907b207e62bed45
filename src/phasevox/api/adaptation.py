"""Fitting a model to a reference population."""

from dataclasses import dataclass, field
from pathlib import Path

from phasevox.api.arguments import PathLike
from phasevox.api.evaluation import evaluate
from phasevox.api.speakers import Model
from phasevox.compute import Array, on_one_thread
from phasevox.errors import InputError
from phasevox.pipeline.adaptation import adapt_model
from phasevox.pipeline.exported import model_file
from phasevox.scoring.llr_metrics import evaluate_llrs
from phasevox.scoring.metrics import has_both_kinds


@dataclass(frozen=True)
class Adaptation:
    """The check: trials among the reference, each scored without its own speakers."""

    people: int
    recordings: int
    is_calibrated: bool
    eer: float | None  # None without target trials
    cllr: float | None  # None unless it is calibrated
    min_cllr: float | None
    warnings: list[str]
    scores: Array = field(repr=False)
    is_target: Array = field(repr=False)


def adapt(
    model: PathLike | Model, reference: PathLike, out: PathLike, *, channel: int | None = None, replace: bool = False
) -> Adaptation:
    """reference : a <speaker>/... tree or a data directory of five or more other people. out : the file to write."""
    path, out = model.path if isinstance(model, Model) else model_file(Path(model)), Path(out)
    if out.is_dir() or (out.exists() and (not replace or out.samefile(path))):
        remedy = "name a new file" if out.is_dir() or out.samefile(path) else "give --force to replace it"
        raise InputError(f"{out}: exists; {remedy}")
    with on_one_thread():
        done = adapt_model(path, Path(reference), out, channel)
    scores, is_target = done.check.scores, done.check.is_target
    llrs = evaluate_llrs(scores, is_target) if done.is_calibrated else None
    return Adaptation(
        people=done.people,
        recordings=done.recordings,
        is_calibrated=done.is_calibrated,
        eer=evaluate(scores, is_target).eer if has_both_kinds(is_target) else None,
        cllr=llrs.cllr if llrs else None,
        min_cllr=llrs.min_cllr if llrs else None,
        warnings=done.warnings + done.left_out,
        scores=scores,
        is_target=is_target,
    )
