"""What the speech detector learns from, as band powers: speech that Silero's detector labelled, and other sounds."""

import functools
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from phasevox.compute import Array
from phasevox.dsp.signal import at_rate
from phasevox.simulation.augmentation import at_speed
from phasevox.simulation.degradation import Degradation
from phasevox.simulation.voice import SYLLABLES, Voice, speak
from phasevox.speech.network import GRID, RATE, band_powers
from phasevox.speech.steps import covered

SILERO_RATE = 16000
MAX_SECONDS = 150  # of a file
PIECE_SECONDS = 10  # of a tune, that gets one speed and one channel
FRAMES_PER_SECOND = RATE / GRID.shift(RATE)
WORLD = Degradation(
    reverberation_seconds=1.2, room=0.5, snr_db=(8, 50), denoising=0.2, compression=0.3, telephone=0.4, codec=0.4
)


class Sound(NamedTuple):
    powers: Array  # (frames, bands), whose mean total is 1
    is_speech: Array  # (frames,)


def speech(path: Path) -> list[Sound]:
    """At speeds that reach from deep voices to children's."""
    rng, samples = _seeded(path), _read(path)
    seconds = _silero_seconds(samples)
    if np.diff(seconds).sum() < 0.4 * len(samples) / SILERO_RATE:  # too little to trust the labels
        return []
    return [_altered(at_rate(samples, SILERO_RATE, RATE)[:], seconds, rng.uniform(0.85, 1.45), rng)]


def music(path: Path) -> list[Sound]:
    rng, samples = _seeded(path), at_rate(_read(path), SILERO_RATE, RATE)[:]
    pieces = np.array_split(samples, len(samples) // (PIECE_SECONDS * RATE) + 1)
    return [sound for piece in pieces for sound in _versions(piece, 2, rng)]


def noise(path: Path) -> list[Sound]:
    """Nothing, if it may hold a voice."""
    samples = _read(path)
    if np.diff(_silero_seconds(samples)).sum() > 0.15 * len(samples) / SILERO_RATE:
        return []
    return list(_versions(at_rate(samples, SILERO_RATE, RATE)[:], 4, _seeded(path)))


def simulated_voice(seed: int) -> list[Sound]:
    """The recipes' own voices are speech too."""
    rng = np.random.default_rng([seed, 2**20])
    voice = Voice.typical("fm"[seed % 2]).varied(rng, 1.5)
    samples, times = speak(voice, list(rng.choice(SYLLABLES, rng.integers(4, 30))), rng.uniform(0.7, 1.5), RATE, rng)
    return [_altered(samples.astype(np.float32), times[None, [0, -1]], 1, rng)]


def tones(seed: int) -> list[Sound]:
    """Ringback, busy signals, key presses, beeps, sirens and mains hum."""
    rng = np.random.default_rng([seed, 2**21])
    seconds = np.arange(8 * RATE) / RATE
    period = np.exp(rng.uniform(np.log(0.1), np.log(6)))
    pulse = (seconds / period).astype(int)
    is_on = seconds % period < period * rng.uniform(0.3, 1.3)
    wobble = 1 + rng.choice([0, 0, 0, 0.02, 0.3]) * np.sin(2 * np.pi * rng.uniform(0.3, 8) * seconds)
    samples = np.zeros(len(seconds))
    for _ in range(rng.integers(1, 4)):
        pitches = np.exp(rng.uniform(np.log(45), np.log(2000), rng.choice([1, 1, 8])))
        hz = pitches[pulse % len(pitches)] * wobble
        phase = 2 * np.pi * np.cumsum(hz) / RATE
        for harmonic in range(1, rng.choice([2, 2, 5, 30])):
            samples += np.sin(harmonic * phase) * (harmonic * hz < RATE / 2) * rng.uniform(0.2, 1) / harmonic
    return list(_versions((samples * is_on).astype(np.float32), 1, rng))


def hiss(seed: int) -> list[Sound]:
    """From white to brown."""
    rng = np.random.default_rng([seed, 2**22])
    spectrum = np.fft.rfft(rng.standard_normal(8 * RATE))
    spectrum /= np.arange(100, 100 + len(spectrum)) ** rng.uniform(0, 1)
    return list(_versions(np.fft.irfft(spectrum).astype(np.float32), 1, rng))


def _versions(samples: Array, count: int, rng: np.random.Generator) -> Iterator[Sound]:
    if len(samples) > RATE // 4 and samples.any():
        for _ in range(count):
            yield _altered(samples, np.empty((0, 2)), np.exp(rng.uniform(-0.4, 0.4)), rng)


def _altered(samples: Array, seconds: Array, speed: float, rng: np.random.Generator) -> Sound:
    """seconds : (stretches, 2), where the speech is."""
    speed = round(speed * 20) / 20
    samples = at_speed(samples, speed)
    if rng.random() < 0.6:
        samples = WORLD.degraded(samples, RATE, rng, rng)
    powers = band_powers(samples)
    spans = np.rint(seconds / speed * FRAMES_PER_SECOND).astype(int)
    return Sound(powers / powers.sum(axis=1).mean(), covered(spans, len(powers)))


def _seeded(path: Path) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(path.name.encode()))


def _read(path: Path) -> Array:
    with soundfile.SoundFile(path) as file:
        samples = file.read(MAX_SECONDS * file.samplerate, dtype="float32", always_2d=True).mean(axis=1)
        return at_rate(np.pad(samples, (0, 1)), file.samplerate, SILERO_RATE)[:]


@functools.cache
def _silero() -> Any:
    from silero_vad import load_silero_vad

    return load_silero_vad(sequence=True)


def _silero_seconds(samples: Array) -> Array:
    from silero_vad import get_speech_timestamps_sequence

    found = get_speech_timestamps_sequence(samples, _silero())
    return np.array([[span["start"], span["end"]] for span in found]).reshape(-1, 2) / SILERO_RATE
