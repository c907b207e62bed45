"""The plotting steps."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from phasevox.engine.command import say
from phasevox.engine.feature_config import load_feature
from phasevox.errors import InputError, naming
from phasevox.installation import local_or_shipped, root
from phasevox.io.audio import open_file
from phasevox.io.columns import Columns
from phasevox.io.trials import read_trials, scores_of
from phasevox.scoring.metrics import evaluate, require_both_kinds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
# The features that are drawn by default.
WIDE = "mfcc", "instantaneous_frequency", "mfdp", "relative_phase_synchronous", "harmonic_phase", "pulse_phase"
NARROW = "mfcc_8k", "tuned/frequency_wide_8k", "mfdp", "harmonic_phase", "pulse_phase"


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


def plot_det(
    trials_path: Path, files: Sequence[Path], picture: Path, *, title: str, columns: Columns, force: bool
) -> None:
    from phasevox.report.plots import det_plot

    trials, systems = read_trials(trials_path, columns), {}
    with naming(trials_path):
        require_both_kinds(trials.is_target)
    are_distinct = len({path.name for path in files}) == len(files)
    for path in files:
        scores = scores_of(trials, trials_path, path, columns)
        systems[f"{path.name if are_distinct else path} (EER {evaluate(trials, scores).eer:.2%})"] = scores
    save(det_plot({title: (systems, trials.is_target)}), picture, force)


def require_new(picture: Path, force: bool) -> None:
    if picture.exists() and not force:
        raise InputError(f"{picture}: exists; give --force to replace it")


def save(figure: Figure, picture: Path, force: bool) -> None:
    if picture.suffix.lower() not in FORMATS:
        raise InputError(f"{picture}: the name must end in {', '.join(FORMATS)}")
    require_new(picture, force)
    picture.parent.mkdir(parents=True, exist_ok=True)
    from phasevox.report.plots import rendered

    picture.write_bytes(rendered(figure, picture.suffix.lower()[1:]))
    say(f"wrote {picture}")
