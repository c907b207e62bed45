"""Harmonic phase: the shape of a pitch period, whatever its length and wherever the frame is cut."""

import functools
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from phasevox.compute import Array, kernel
from phasevox.dsp.excitation import Excitation, reach_of_excitation
from phasevox.dsp.framing import Frames
from phasevox.features.base import Feature

PERIODS = 3  # under the window, whose zeros then fall on the neighbouring harmonics


class HarmonicPhase(Feature, frozen=True, tag="harmonic_phase"):
    """ψₖ = φₖ₊₁ − φₖ − φ₁ of the residual's harmonics. A delay τ adds kω₀τ to φₖ, which cancels exactly."""

    uses_phase: ClassVar[bool] = True
    harmonics: Annotated[int, Meta(ge=2, le=40)] = 10

    @property
    def reach(self) -> int:
        return reach_of_excitation(self.sample_rate)

    def compute(self, frames: Frames) -> Array:
        """[cos ψ, sin ψ], times the frame's periodicity, so that unvoiced frames gather near 0."""
        excitation = Excitation.of(frames, self.sample_rate)
        periods, strengths = excitation.pitch
        real, imaginary = np.empty((2, frames.count, self.harmonics), np.float32)
        _harmonics(excitation.residuals, periods, _tables(excitation.residuals.shape[1]), real, imaginary)
        phasors = real + 1j * imaginary
        phasors /= np.maximum(np.abs(phasors), 1e-20)
        turns = phasors[:, 1:] * np.conj(phasors[:, :-1] * phasors[:, :1]) * strengths[:, None]
        return np.hstack([turns.real, turns.imag])


@functools.cache
def _tables(length: int) -> Array:
    """For each period in samples, and each sample n: cos ω₀n, sin ω₀n, and a Hann window about the centre."""
    periods, n = np.arange(length).clip(1)[:, None], np.arange(length)
    reaches = np.minimum(PERIODS * periods, length) / 2
    windows = 0.5 + 0.5 * np.cos(np.pi * np.minimum(np.abs(n - length // 2) / reaches, 1))
    return np.array([np.cos(2 * np.pi * n / periods), np.sin(2 * np.pi * n / periods), windows], np.float32)


@kernel
def _harmonics(residuals: Array, periods: Array, tables: Array, real: Array, imaginary: Array) -> None:
    """Σ w(n)·e(n)·e^(−jkω₀n) for k from 1, under a Hann window about the centre.

    The period is a whole number of samples, so the window is first folded onto one period.
    """
    f, centre = np.float32, residuals.shape[1] // 2
    cosines, sines, windows = tables[0], tables[1], tables[2]
    folded, turned = np.empty((2, len(windows)), f)
    for frame in range(len(residuals)):
        period = int(periods[frame])
        folded[:period], turned[:period] = 0, 0
        for start in range(0, 2 * centre, period):
            e, w = residuals[frame, start:], windows[period, start:]
            for n in range(min(period, len(e))):
                folded[n] += e[n] * w[n]
        cosine, sine = cosines[period], sines[period]
        for k in range(real.shape[1]):
            x = y = f(0)
            for n in range(period):  # each pass turns sample n by a further −ω₀n
                folded[n], turned[n] = (
                    folded[n] * cosine[n] + turned[n] * sine[n],
                    turned[n] * cosine[n] - folded[n] * sine[n],
                )
                x, y = x + folded[n], y + turned[n]
            real[frame, k], imaginary[frame, k] = x, y
