"""Test conditions, made with SciPy and recorded sounds: none of it is the code that degrades training copies."""

import argparse
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import butter, fftconvolve, resample_poly, sosfilt

from phasevox.compute import Array

RATE = 16000
MAX_TUNE_SECONDS = 120


def add_sounds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--music", type=Path, action="append", required=True, help="a folder of tunes; may be repeated")
    parser.add_argument("--esc10", type=Path, required=True, help="ESC-10, whose fifth fold is used")


class Sounds:
    def __init__(self, args: argparse.Namespace) -> None:
        files = sorted(path for folder in args.music for path in folder.iterdir() if path.suffix in (".ogg", ".mp3"))
        tunes = (read(path, MAX_TUNE_SECONDS) for path in files)
        self.music = [tune for tune in tunes if len(tune) > 20 * RATE]  # the rest are effects
        self.noises = sorted(args.esc10.glob("*/5-*.ogg"))

    def first_of(self, kind: str) -> Array:
        return read(next(path for path in self.noises if kind in path.parent.name))


def read(path: Path, max_seconds: int = 3600) -> Array:
    with soundfile.SoundFile(path) as file:
        samples = file.read(max_seconds * file.samplerate, dtype="float32", always_2d=True)[:, 0]
        return resample_poly(samples, RATE, file.samplerate).astype(np.float32)


def upsampled(samples: Array) -> Array:
    """Down to 8 kHz, and back."""
    return resample_poly(resample_poly(samples, 1, 2), 2, 1)[: len(samples)].astype(np.float32)


def telephone_band(samples: Array) -> Array:
    return upsampled(sosfilt(butter(6, [300, 3400], "band", fs=RATE, output="sos"), samples))


def in_noise(samples: Array, noise: Array, snr_db: float = 10) -> Array:
    noise = np.resize(noise, len(samples))
    return (samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def in_room(samples: Array, response: Array) -> Array:
    heard = fftconvolve(samples, response[np.abs(response).argmax() :])[: len(samples)]
    return (heard * samples.std() / heard.std()).astype(np.float32)


def ringback(seconds: float) -> Array:
    """North America's: 440 and 480 Hz, for two seconds in six."""
    time = np.arange(int(seconds * RATE)) / RATE
    return (0.1 * (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time % 6 < 2)).astype(np.float32)
