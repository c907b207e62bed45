"""How far each feature moves under a filter that changes only phase, and under one that changes only magnitude."""

from pathlib import Path

import numpy as np
from scipy.signal import correlate, resample_poly

import phasevox as pv
from phasevox.compute import Array
from phasevox.engine.command import Command
from phasevox.simulation.degradation import all_passed

RATE, FILES, RIPPLE_DB = 8000, 100, 6
CONFIGS = "mfcc_wide", "frequency_wide", "frequency_narrow", "relative_phase", "harmonic_phase", "pulse_phase"


def phase_changed(samples: Array, rng: np.random.Generator) -> Array:
    """Less the filter's overall delay, which would only move the frames."""
    filtered = all_passed(samples, RATE, rng)
    envelopes = (np.abs(signal) - np.abs(signal).mean() for signal in (filtered, samples))
    return np.roll(filtered, len(samples) - 1 - int(correlate(*envelopes).argmax()))


def magnitude_changed(samples: Array, rng: np.random.Generator) -> Array:
    spectrum = np.fft.rfft(samples)
    decibels = np.interp(np.linspace(0, 7, len(spectrum)), np.arange(8), rng.normal(0, RIPPLE_DB, 8))
    return np.fft.irfft(spectrum * 10 ** (decibels / 20), len(samples))


def moved(config: str, pairs: list[tuple[Array, Array]]) -> float:
    """The mean squared change in speech frames, over that between unrelated frames."""
    feature, before, after = pv.load_feature(config), [], []
    for original, changed in pairs:
        speech = pv.extract(feature, original, RATE)
        before.append(speech.static[speech.is_speech])
        after.append(pv.extract(feature, changed, RATE).static[speech.is_speech])
    old, new = np.vstack(before), np.vstack(after)
    return float(np.mean(((new - old) ** 2).mean(axis=0) / (2 * old.var(axis=0))))


with Command(__doc__) as command:
    command.add_argument("folder", type=Path, help="of 16 kHz WAV or FLAC files")
    paths = sorted(path for path in command.parse_args().folder.rglob("*") if path.suffix in (".wav", ".flac"))
    signals = [resample_poly(pv.read_audio(path)[0], 1, 2) for path in paths[:: len(paths) // FILES or 1]]
    rng = np.random.default_rng(0)
    changes = [[(one, change(one, rng)) for one in signals] for change in (phase_changed, magnitude_changed)]
    print("| Feature | Phase alone | Magnitude alone |\n|---|--:|--:|")
    for config in (*(f"conf/tuned/{name}_8k.yaml" for name in CONFIGS), "conf/mfdp.yaml"):
        print(f"| {config} | {' | '.join(f'{moved(config, pairs):.2f}' for pairs in changes)} |")
