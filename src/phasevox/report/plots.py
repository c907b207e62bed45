"""The report's plots: DET curves, score distributions, Tippett plots and fusion weights."""

import io
import warnings
from collections.abc import Mapping
from statistics import NormalDist

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasevox.compute import Array
from phasevox.scoring.metrics import det_curve
from phasevox.system.diagnostics import STEPS, Sweep

INK, ORANGE, BLUE = "#222222", "#d55e00", "#0072b2"  # told apart with any colour vision
OTHERS = ("#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#777777", "#882255", "#999933")
TICKS = np.array([0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80])
MAX_POINTS = 2000


def rendered(figure: Figure, kind: str) -> bytes:
    """As a PNG or PDF for print: 300 dots an inch, and fonts that publishers accept."""
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # of a user's own names
        figure.savefig(
            buffer := io.BytesIO(), format=kind, dpi=300, metadata={"CreationDate": None} if kind == "pdf" else None
        )
    return buffer.getvalue()


def _figure(width: float, height: float, title: str, **margins: float) -> Figure:
    figure = Figure((width, height))
    figure.suptitle(title, fontsize=11, parse_math=False)
    figure.subplots_adjust(**margins)  # an automatic layout would draw everything twice
    return figure


def _deviates(rates: Array) -> list[float]:
    return [NormalDist().inv_cdf(rate) for rate in np.clip(rates, 1e-9, 1 - 1e-9)]


def det_plot(panels: Mapping[str, tuple[Mapping[str, Array], Array]], legend: str | None = None) -> Figure:
    """A panel for each condition: its systems' scores, and its labels."""
    figure = Figure((5 * len(panels), 5))
    figure.subplots_adjust(left=0.13 / len(panels), right=1 - 0.03 / len(panels), bottom=0.1, top=0.93)
    for axes, (title, panel) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items()):
        _draw_det(axes, *panel, legend=legend)
        axes.set_title(title, fontsize=11, parse_math=False)
    return figure


def _draw_det(axes: Axes, systems: Mapping[str, Array], is_target: Array, legend: str | None = None) -> None:
    """Miss against false-alarm rate on normal-deviate axes, where Gaussian scores give straight lines."""
    styles = {"mfcc": (BLUE, 2.0), "final": (ORANGE, 2.0)}
    for number, (name, scores) in enumerate(systems.items()):
        miss, false_alarm = det_curve(scores, is_target)
        kept = np.unique(np.rint((len(miss) - 1) * (1 - np.cos(np.linspace(0, np.pi, MAX_POINTS))) / 2).astype(int))
        colour, width = styles.get(name, (OTHERS[number % len(OTHERS)], 1.0))
        line = "-" if name in styles else ("-", "--", ":", "-.")[number // len(OTHERS) % 4]
        axes.plot(_deviates(false_alarm[kept]), _deviates(miss[kept]), line, color=colour, linewidth=width, label=name)
    ticks, labels = _deviates(TICKS / 100), [f"{tick:g}" for tick in TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    limits = _deviates(np.array([0.0005, 0.8]))
    axes.plot(limits, limits, color=INK, linewidth=0.5, linestyle=":")
    axes.set(xlim=limits, ylim=limits, xlabel="false-alarm rate (%)", ylabel="miss rate (%)")
    axes.grid(linewidth=0.3)
    names = [name.replace("$", r"\$") for name in systems]  # given outright, or one that starts with _ would be hidden
    options = {"fontsize": 9, "title_fontsize": 9, "ncols": 1 + len(systems) // 20}
    axes.legend(axes.lines[: len(names)], names, loc="upper right", title=legend, **options)


def distribution_plot(
    title: str, systems: Mapping[str, Array], is_target: Array, classes: tuple[str, str] = ("non-target", "target")
) -> Figure:
    figure = _figure(5, 5, title, left=0.13, right=0.97, bottom=0.1, top=0.93, hspace=0.08)
    low, high = np.quantile(np.concatenate([scores[is_target] for scores in systems.values()]), [0, 0.998])
    low = min(low, *(np.quantile(scores[~is_target], 0.01) for scores in systems.values()))
    edges = np.linspace(low, max(high, low + 1e-6), 61)
    rows = figure.subplots(len(systems), sharex=True, squeeze=False)[:, 0]
    for axes, (name, scores) in zip(rows, systems.items()):
        for label, kind, colour in zip(classes, (~is_target, is_target), (BLUE, ORANGE)):
            density = np.histogram(scores[kind], edges)[0] / kind.sum() / (edges[1] - edges[0])
            axes.stairs(density, edges, fill=True, alpha=0.5, color=colour, label=label)
        axes.set_ylabel(f"{name}: density")
    rows[0].legend(fontsize=9)
    rows[-1].set_xlabel("score")
    return figure


def tippett_plot(title: str, systems: Mapping[str, Array], is_target: Array) -> Figure:
    """How often each strength of evidence is reached. What lies on the wrong side of 0 misleads."""
    figure = _figure(5, 5, title, left=0.13, right=0.97, bottom=0.1, top=0.93)
    axes, shares = figure.subplots(), np.linspace(0, 1, 501)
    for (name, llrs), colour in zip(systems.items(), (BLUE, ORANGE)):
        same, other = (np.quantile(llrs[kind], shares) / np.log(10) for kind in (is_target, ~is_target))
        axes.plot(same, shares, color=colour, label=f"{name}: same speaker, at most this")
        axes.plot(other, 1 - shares, color=colour, linestyle="--", label=f"{name}: other speaker, at least this")
    axes.axvline(0, color=INK, linewidth=0.5)
    axes.set(xlabel="log₁₀ likelihood ratio", ylabel="share of trials", ylim=(0, 1.25), yticks=shares[::100])
    axes.grid(linewidth=0.3)
    axes.legend(loc="upper center", fontsize=9)
    return figure


def sweep_plot(title: str, sweep: Sweep) -> Figure:
    figure = _figure(5, 5, f"{title}\n{sweep.formula}", left=0.13, right=0.97, bottom=0.1, top=0.88)
    axes = figure.subplots()
    curves = {"EER (%)": [100 * point.metrics.eer for point in sweep.points]}
    if sweep.points[0].metrics.identification_error is not None:
        curves["identification error (%)"] = [100 * (point.metrics.identification_error or 0) for point in sweep.points]
    if sweep.points[0].beta is None:
        for (label, errors), colour in zip(curves.items(), (BLUE, ORANGE)):
            axes.plot(STEPS, errors, "o-", color=colour, label=label)
        axes.set(xlabel="α", ylabel="error (%)", ylim=(0, None))
        axes.grid(linewidth=0.3)
        axes.legend(fontsize=9)
        return figure
    label, errors = curves.popitem()
    grid = np.reshape(errors, (len(STEPS), len(STEPS)))
    top = max(np.quantile(grid, 0.8), grid.min() + 0.1)  # phase alone would otherwise use up the colours
    axes.pcolormesh(STEPS, STEPS, grid, cmap="viridis_r", vmin=grid.min(), vmax=top)
    for (row, column), error in np.ndenumerate(grid):
        colour = "white" if error > (grid.min() + top) / 2 else INK
        weight = "bold" if error == grid.min() else "normal"
        axes.text(
            STEPS[column], STEPS[row], f"{error:.1f}", ha="center", va="center", size=7, color=colour, weight=weight
        )
    axes.set(xlabel=f"α      (cells: {label})", ylabel="β")
    return figure
