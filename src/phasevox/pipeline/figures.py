"""The plotting steps."""

from pathlib import Path
from typing import TYPE_CHECKING

from phasevox.errors import InputError
from phasevox.io.audio import open_audio
from phasevox.io.audio_source import AudioFile
from phasevox.pipeline.command import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")


def plot_delta_phase(audio: Path, picture: Path, *, seconds: float | None, channel: int | None, force: bool) -> None:
    from phasevox.report.phase_figures import delta_phase_figure

    try:
        with open_audio(AudioFile(audio).entry(), channel) as recording:
            figure = delta_phase_figure(audio.name, recording, recording.rate, seconds)
    except InputError as error:
        raise InputError(f"{audio}: {error}") from None
    _save(figure, picture, force)


def plot_relative_phase(picture: Path, *, force: bool) -> None:
    from phasevox.report.phase_figures import relative_phase_figure

    _save(relative_phase_figure(), picture, force)


def _save(figure: "Figure", picture: Path, force: bool) -> None:
    if picture.suffix.lower() not in FORMATS:
        raise InputError(f"{picture}: the name must end in {', '.join(FORMATS)}")
    if picture.exists() and not force:
        raise InputError(f"{picture}: exists; give --force to replace it")
    picture.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(picture)
    say(f"wrote {picture}")
