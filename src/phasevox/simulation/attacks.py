"""Ways to fake a voice from a recording of it: resynthesis, and replay."""

from collections.abc import Callable

import numpy as np

from phasevox.compute import Array
from phasevox.simulation.degradation import analysed, filtered, room_response, synthesised
from phasevox.simulation.recording import Channel

GRIFFIN_LIM_ITERATIONS = 12


def griffin_lim(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """The magnitudes, with a phase that is estimated from them alone."""
    magnitudes, estimate = np.abs(analysed(samples, rate)), rng.standard_normal(len(samples), np.float32)
    for _ in range(GRIFFIN_LIM_ITERATIONS):
        spectra = analysed(estimate, rate)
        estimate = synthesised(spectra * magnitudes / (np.abs(spectra) + 1e-20))[: len(samples)]
    return estimate


def monotone(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """A channel vocoder: a pulse train of one pitch, under the voice's smoothed spectra."""
    pulses = (np.arange(len(samples)) % round(rate / rng.uniform(90, 220)) == 0).astype(np.float32)
    cepstra = np.fft.irfft(np.log(np.abs(analysed(samples, rate)) + 1e-6))
    cepstra[:, rate // 500 : 1 - rate // 500] = 0
    return synthesised(analysed(pulses, rate) * np.exp(np.fft.rfft(cepstra).real))[: len(samples)]


def replayed(rt60: float, *, small_loudspeaker: bool) -> Callable[[Array, int, np.random.Generator], Array]:
    def replay(samples: Array, rate: int, rng: np.random.Generator) -> Array:
        loudspeaker = Channel.random(rng, rate, ripple_db=2, telephone=small_loudspeaker)
        played = np.tanh(filtered(samples, loudspeaker.impulse_response) / (6 * samples.std()))
        return filtered(played, room_response(rt60, rate, rng))

    return replay


ATTACKS = {
    "griffin_lim": griffin_lim,
    "vocoder": monotone,
    "replay_near": replayed(0.02, small_loudspeaker=False),
    "replay_phone": replayed(0.1, small_loudspeaker=True),
}
