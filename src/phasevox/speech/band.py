"""Whether speech has passed through 8 kHz sampling, whatever rate its file now declares."""

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.framing import fft_size, spectrum, taper
from phasevox.dsp.signal import Resampled, Signal, padded
from phasevox.speech.steps import STEPS_PER_SECOND

NARROW_RATE = 8000
BELOW_HZ, ABOVE_HZ = (2000, 3400), (4800, 7000)  # on either side of a resampler's edge
CLIFF_DB = 35
ROUNDING_POWER = 0.3  # of a sample: 1/12 when plain, and 1/4 with the usual dither
WINDOWS = 64
STANDARD_EDGE_HZ = 3500


def is_narrowband(signal: Signal, rate: int, is_speech: Array) -> bool:
    """Whether the spectrum of the speech falls off a cliff near 4 kHz."""
    if rate <= 2 * ABOVE_HZ[0]:
        return True
    steps = np.flatnonzero(is_speech)
    if not len(steps):
        return False
    length = fft_size(rate // 40)
    starts = steps[:: -(-len(steps) // WINDOWS)] * rate // STEPS_PER_SECOND
    windows = np.array([padded(signal, start, start + length) for start in starts.tolist()])
    power = np.mean(np.abs(spectrum(windows, "blackman", length)) ** 2, axis=0)
    hz = np.fft.rfftfreq(length, 1 / rate)
    below, above = (power[(low <= hz) & (hz <= high)].mean() for low, high in (BELOW_HZ, ABOVE_HZ))
    if np.array_equal(windows, np.rint(windows)):  # in quiet 16-bit audio, rounding alone fills the upper band
        above -= ROUNDING_POWER * np.sum(taper("blackman", length) ** 2) / length**2
    return bool(below > above * 10 ** (CLIFF_DB / 10))


def standard_band(signal: Signal, rate: int, wanted: int) -> Signal:
    """Narrowband speech at a wideband rate, less the traces of whatever resampled, rounded or coded it since."""
    return Resampled(signal, rate, wanted, STANDARD_EDGE_HZ)
