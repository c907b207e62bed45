"""Each paper's Figure 1: what its phase feature looks like."""

import numpy as np
from matplotlib.figure import Figure

from phasevox.dsp.framing import Frames, Window
from phasevox.dsp.signal import Signal, at_rate, padded
from phasevox.errors import InputError
from phasevox.features.delta_phase import DeltaPhase
from phasevox.features.fbank import log_filter_bank
from phasevox.features.mfcc import Mfcc
from phasevox.features.relative_phase import RelativePhase
from phasevox.report.plots import BLUE, INK, ORANGE
from phasevox.simulation.voice import Glottis, steady_vowel
from phasevox.system.frontend import extract, require_rate

SOURCES = {
    "modal, 125 Hz": (Glottis(open_quotient=0.6, skew=0.7), 125),
    "pressed, 125 Hz": (Glottis(open_quotient=0.35, skew=0.8), 125),
    "lax, 125 Hz": (Glottis(open_quotient=0.85, skew=0.6), 125),
    "modal, 200 Hz": (Glottis(open_quotient=0.6, skew=0.7), 200),
}
WINDOWS: tuple[Window, ...] = ("rectangular", "hamming")
LENGTHS = (256, 512, 1024)


def relative_phase_figure() -> Figure:
    """One vocal tract, /a/, driven by different glottal sources and pitches (2009)."""
    figure = Figure((10, 7))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.08, top=0.89, wspace=0.22)
    figure.suptitle("A synthesised /a/: the same vocal tract with different glottal sources")
    rows, mfcc, phase = (
        figure.subplots(len(SOURCES), 3, sharex="col", sharey="col"),
        Mfcc(),
        RelativePhase(representation="theta"),
    )
    rate, first = mfcc.sample_rate, None
    for axes, (name, (glottis, pitch)) in zip(rows, SOURCES.items()):
        flow, speech = steady_vowel("a", glottis, pitch, rate)
        frame = Frames(speech, centre=20 * rate // pitch, shift=1, count=1)  # each at the start of a period
        bands, theta = log_filter_bank(mfcc, frame, frame.levels(mfcc.length)[0])[0], phase.compute(frame)[0]
        curves = [(np.arange(1, len(bands) + 1), bands), (phase.bins * rate / phase.dft_samples, theta)]
        first = first or curves
        axes[0].plot(np.arange(400) * 1000 / rate, flow[frame.centre :][:400], color=INK)
        axes[0].set_ylabel(name)
        for panel, curve, reference, colour in zip(axes[1:], curves, first, (BLUE, ORANGE)):
            panel.plot(*reference, ".:", color="#aaaaaa")
            panel.plot(*curve, ".-", color=colour)
    titles = ("source wave (glottal flow)", "log mel filter bank output", "relative phase (radians)")
    for top, bottom, title, unit in zip(rows[0], rows[-1], titles, ("ms", "filter (grey: the first row)", "Hz")):
        top.set_title(title, fontsize=10)
        bottom.set_xlabel(unit)
    return figure


def delta_phase_figure(title: str, signal: Signal, rate: int, seconds: float | None = None) -> Figure:
    """One frame's delta-phase spectrum by window and length (2012); by default the loudest frame's."""
    energy = Mfcc(sample_rate=8000)
    require_rate(rate, energy)
    signal, rate = at_rate(signal, rate, energy.sample_rate), energy.sample_rate
    if seconds is None:
        static, is_speech = extract(energy, signal, rate)
        if not is_speech.any():
            raise InputError("it has no frame of speech")
        seconds = (energy.grid.first_centre(rate) + int(static[:, 0].argmax()) * energy.grid.shift(rate)) / rate
    if not 0 <= seconds <= len(signal) / rate:
        raise InputError(f"it lasts {len(signal) / rate:.2f} s, so it has no frame at {seconds:g} s")
    reach, centre = max(LENGTHS), int(seconds * rate)
    frame = Frames(padded(signal, centre - reach, centre + reach), reach, energy.grid.shift(rate), count=1)
    figure = Figure((10, 6.5), layout="constrained")
    figure.suptitle(f"Delta-phase spectrum of {title} at {seconds:.2f} s", parse_math=False)
    for row, length in zip(figure.subplots(len(LENGTHS), len(WINDOWS), sharex=True, sharey=True), LENGTHS):
        for axes, window in zip(row, WINDOWS):
            radians = DeltaPhase(sample_rate=rate, window=window, window_samples=length).delta_phase(frame)[0]
            axes.plot(np.fft.rfftfreq(length, 1 / rate), radians, color=BLUE, linewidth=0.7)
            axes.set_title(f"{window}, {length} samples", fontsize=10)
    figure.supxlabel("frequency (Hz)")
    figure.supylabel("|Δφ| (radians)")
    return figure
