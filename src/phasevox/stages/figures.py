"""The plotting steps."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from phasevox.engine.command import say
from phasevox.engine.feature_config import load_feature
from phasevox.errors import InputError
from phasevox.installation import local_or_shipped, root
from phasevox.io.audio import open_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
WIDE, NARROW = ("mfcc", "relative_phase_synchronous", "mfdp"), ("mfcc_8k", "mfdp")  # the features drawn by default


def plot_recording(
    audio: Path,
    picture: Path,
    configs: Sequence[Path],
    span: tuple[float, float | None],
    *,
    channel: int | None,
    force: bool,
) -> None:
    from phasevox.report.recording_figure import recording_figure

    clash = len({path.stem for path in configs}) < len(configs)
    features = {str(path) if clash else path.stem: load_feature(local_or_shipped(path)) for path in configs}
    with open_file(audio, channel) as recording:
        defaults = (root() / "conf" / f"{name}.yaml" for name in (WIDE if recording.rate >= 16000 else NARROW))
        features = features or {path.stem: load_feature(path) for path in defaults}
        figure = recording_figure(audio.name, recording, recording.rate, features, *span)
    save(figure, picture, force)


def plot_delta_phase(audio: Path, picture: Path, *, seconds: float | None, channel: int | None, force: bool) -> None:
    from phasevox.report.phase_figures import delta_phase_figure

    with open_file(audio, channel) as recording:
        figure = delta_phase_figure(audio.name, recording, recording.rate, seconds)
    save(figure, picture, force)


def require_new(picture: Path, force: bool) -> None:
    if picture.exists() and not force:
        raise InputError(f"{picture}: exists; give --force to replace it")


def save(figure: "Figure", picture: Path, force: bool) -> None:
    if picture.suffix.lower() not in FORMATS:
        raise InputError(f"{picture}: the name must end in {', '.join(FORMATS)}")
    require_new(picture, force)
    picture.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # of a file's name, in the title
        figure.savefig(picture)
    say(f"wrote {picture}")
