"""A small convolutional network that tells speech from pauses, noise, tones and music.

It reads the band below 4 kHz, relative to the loudest frame nearby, so neither the level nor the sample
rate matters. utils/detector/train.py makes its weights, and stores with them what they were trained on.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.dsp.framing import Grid, power_spectra, triangles
from phasevox.dsp.signal import Excerpt, Signal, at_rate
from phasevox.speech.steps import count_steps, covered, runs

WEIGHTS = Path(__file__).with_name("network.npz")
RATE = 8000
GRID = Grid(length_ms=50, shift_ms=20, snip_edges=False)  # long enough to resolve a held note's harmonics
STEPS_PER_FRAME = 2
BANDS, LOW_HZ, HIGH_HZ = 64, 80, 3700
DILATIONS = (1, 1, 2, 4, 8, 16, 32, 3, 1)  # of each layer's three taps, in frames
NEARBY_FRAMES = 64  # a power of two: the level is that of the loudest frame less than this far away
FLOOR = 1e-7  # of a band's power, relative to that level
FRAMES_AT_ONCE = 3000

# A stretch is speech where its log odds stay above LIKELY, if for SURE_FRAMES they also pass SURE.
LIKELY, SURE, SURE_FRAMES = -1.0, 2.0, 5
MARGIN_FRAMES = 1  # added at each end of a stretch

Layer = tuple[Array, Array]  # (3, inputs, outputs) taps, and (outputs,) biases


def detect(signal: Signal, rate: int) -> Array:
    """Whether each step is speech."""
    odds = log_odds(at_rate(signal, rate, RATE))
    stretches = runs(odds > LIKELY)
    sure_before = np.concatenate([[0], np.cumsum(odds > SURE)])
    is_sure = sure_before[stretches[:, 1]] - sure_before[stretches[:, 0]] >= SURE_FRAMES
    spans = stretches[is_sure] + [-MARGIN_FRAMES, MARGIN_FRAMES]
    return covered(STEPS_PER_FRAME * spans, count_steps(len(signal), rate))


def log_odds(signal: Signal) -> Array:
    """That each frame is speech. A block is read with all that bears on it, so its edges leave no trace."""
    shift, reach = GRID.shift(RATE), sum(DILATIONS) + NEARBY_FRAMES + 1
    odds = np.empty(GRID.count(len(signal), RATE), np.float32)
    for block in blocks(len(odds), FRAMES_AT_ONCE):
        first = max(block.start - reach, 0)
        powers = band_powers(Excerpt(signal, first * shift, min((block.stop + reach) * shift, len(signal))))
        odds[block] = forward(relative_levels(powers), _layers())[block.start - first : block.stop - first]
    return odds


def band_powers(signal: Signal) -> Array:
    """(frames, BANDS), of a signal at RATE."""
    filters = triangles(RATE, GRID.length(RATE), LOW_HZ, HIGH_HZ, BANDS)
    return np.concatenate([powers @ filters for powers in power_spectra(signal, RATE, GRID, "hanning")])


def relative_levels(powers: Array) -> Array:
    """The network's input, from about −2 to 2. powers : (..., frames, BANDS)."""
    totals = powers.sum(axis=-1)
    loudest = np.pad(totals, [(0, 0)] * (totals.ndim - 1) + [(NEARBY_FRAMES, NEARBY_FRAMES - 1)])
    for doubling in range(NEARBY_FRAMES.bit_length()):  # each pass doubles the span that a maximum covers
        loudest = np.maximum(loudest[..., 2**doubling :], loudest[..., : -(2**doubling)])
    return np.log(powers / (loudest[..., None] + 1e-20) + FLOOR) / 4 + 2


def forward(levels: Array, layers: Sequence[Layer]) -> Array:
    """h ← h + relu(conv h) in the inner layers; the last is linear."""
    hidden = np.maximum(_convolve(levels, layers[0], DILATIONS[0]), 0)
    for layer, dilation in zip(layers[1:-1], DILATIONS[1:-1]):
        change = _convolve(hidden, layer, dilation)
        hidden += np.maximum(change, 0, out=change)
    return _convolve(hidden, layers[-1], DILATIONS[-1])[:, 0]


def _convolve(rows: Array, layer: Layer, dilation: int) -> Array:
    """With zeros past either end."""
    (before, here, after), biases = layer
    result = rows @ here
    result += biases
    result[dilation:] += rows[:-dilation] @ before
    result[:-dilation] += rows[dilation:] @ after
    return result


@functools.cache
def _layers() -> list[Layer]:
    with np.load(WEIGHTS) as stored:
        return [
            (stored[f"taps{number}"].astype(np.float32), stored[f"biases{number}"].astype(np.float32))
            for number in range(len(DILATIONS))
        ]
