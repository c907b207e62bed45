"""Fitting a model to a reference population."""

from pathlib import Path

from phasevox.api.arguments import PathLike
from phasevox.api.model import Model
from phasevox.compute import on_one_thread
from phasevox.errors import InputError
from phasevox.experiment.layout import model_file
from phasevox.installation import READY_MODEL
from phasevox.stages.adapt import Adaptation, adapt_model


def adapt(
    model: PathLike | Model | None,
    reference: PathLike,
    out: PathLike,
    *,
    encoder: PathLike | None = None,
    channel: int | None = None,
    replace: bool = False,
) -> Adaptation:
    """
    model     : None for the ready one.
    reference : a <speaker>/... tree or a data directory of five or more other people.
    out       : the file to write.
    encoder   : an ONNX speaker encoder, to add as a stream.
    """
    path = READY_MODEL if model is None else model.path if isinstance(model, Model) else model_file(Path(model))
    out = Path(out)
    if out.is_dir() or (out.exists() and (not replace or out.samefile(path))):
        remedy = "name a new file" if out.is_dir() or out.samefile(path) else "give --force to replace it"
        raise InputError(f"{out}: exists; {remedy}")
    with on_one_thread():
        return adapt_model(path, Path(reference), out, channel, None if encoder is None else Path(encoder))
