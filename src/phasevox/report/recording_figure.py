"""One recording on one time axis: waveform and speech, spectrogram, and features."""

import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from phasevox.compute import Array
from phasevox.dsp.framing import Grid, power_spectra
from phasevox.dsp.signal import Signal
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.report.plots import BLUE, INK, ORANGE
from phasevox.speech.energy import Vad
from phasevox.speech.survey import Survey
from phasevox.system.frontend import extract

MAX_SECONDS = 600
COLUMNS = 4000  # of the waveform's envelope
DYNAMIC_RANGE_DB = 80


def recording_figure(
    title: str, signal: Signal, rate: int, features: Mapping[str, AnyFeature], start: float, end: float | None
) -> Figure:
    """The features and VAD are those of the whole recording, of which `start` to `end` seconds are shown."""
    length = len(signal) / rate
    end = length if end is None else min(end, length)
    if not 0 <= start < end - Grid().length_ms / 1000:
        raise InputError(f"it lasts {length:.2f} s, so it has no frame from {start:g} s to the end that was asked for")
    if end - start > MAX_SECONDS:
        raise InputError(f"it lasts {length:.0f} s; choose at most {MAX_SECONDS} s of it with --start and --end")
    samples = signal[int(start * rate) : int(end * rate)].astype(np.float32)
    figure = Figure((12, 1.9 * (2 + len(features))), layout="constrained")
    figure.suptitle(title, parse_math=False)
    wave, spectrogram, *rows = figure.subplots(2 + len(features), sharex=True)

    edges = np.unique(np.linspace(0, len(samples), COLUMNS, endpoint=False).astype(int))
    low, high = (extreme.reduceat(samples, edges) / 32768 for extreme in (np.minimum, np.maximum))
    wave.fill_between(start + edges / rate, low, high, color=INK, linewidth=0.4)
    wave.set(ylabel="waveform", xlim=(start, end))
    survey, shade = Survey.of(signal, rate), {"linewidth": 0, "transform": wave.get_xaxis_transform()}
    stretches = [(first, last - first) for first, last in survey.stretches]
    wave.broken_barh(stretches, (0, 1), color=ORANGE, alpha=0.25, label="speech, by the detector", **shade)
    decibels, span = _spectrogram(samples, rate), _span(Grid(), rate, start)
    extent = span[0], span[0] + len(decibels) * span[1], 0.0, rate / 2000
    image = {"origin": "lower", "aspect": "auto"}
    spectrogram.imshow(decibels.T, extent=extent, vmin=decibels.max() - DYNAMIC_RANGE_DB, cmap="magma", **image)
    spectrogram.set_ylabel("spectrogram (kHz)")

    for axes, (name, feature) in zip(rows, features.items()):
        static, is_speech = extract(feature, signal, rate, None if isinstance(feature.vad, Vad) else survey)
        first, shift = _span(feature.grid, feature.sample_rate, 0)
        times = first + shift * np.arange(len(static))
        if not (shown := (start - shift < times) & (times < end)).any():
            raise InputError(f"it is shorter than a frame of {name}")
        scaled = (static[shown] - static.mean(axis=0)) / np.maximum(static.std(axis=0), 1e-6)
        extent = times[shown][0], times[shown][-1] + shift, 0.5, static.shape[1] + 0.5
        axes.imshow(scaled.T, extent=extent, vmin=-3, vmax=3, cmap="RdBu_r", **image)
        axes.set_ylabel(textwrap.fill(name.replace("_", " "), 18), parse_math=False)
        if axes is rows[0] and isinstance(feature.vad, Vad):
            label = f"kept by the energy VAD of {name}".replace("$", r"\$")
            wave.fill_between(times[shown], 0.05 * is_speech[shown], step="post", color=BLUE, label=label, **shade)
    wave.legend(loc="upper right", fontsize=8)
    rows[-1].set_xlabel("seconds      (features: each dimension from −3, blue, to +3, red, standard deviations)")
    return figure


def _span(grid: Grid, rate: int, start: float) -> tuple[float, float]:
    """Where the first frame's column begins, and each one's width, in seconds."""
    return start + (grid.first_centre(rate) - grid.shift(rate) / 2) / rate, grid.shift(rate) / rate


def _spectrogram(samples: Array, rate: int) -> Array:
    return 10 * np.log10(np.maximum(np.vstack(list(power_spectra(samples, rate, Grid(), "hanning"))), 1e-12))
