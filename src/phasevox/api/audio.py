"""Audio and features, from arrays or files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from phasevox.api.arguments import PathLike, checked_settings, real_array
from phasevox.compute import Array, on_one_thread
from phasevox.dsp.signal import Excerpt, Signal
from phasevox.engine import feature_config
from phasevox.errors import InputError, naming
from phasevox.features import AnyFeature
from phasevox.installation import local_or_shipped
from phasevox.io.audio import open_file
from phasevox.speech import DEFAULT_DETECTOR, DETECTORS
from phasevox.speech.steps import STEPS_PER_SECOND, runs
from phasevox.stages.audio_data import AudioData, Reader, excerpt, held
from phasevox.system import frontend
from phasevox.system.speech import Speech

type Audio = PathLike | tuple[ArrayLike, int]  # a file, or samples and their rate

MIN_SECONDS = 1.0  # of speech, for a decision
FULL_SCALE = 32768
LOUDEST_FLOAT = 16  # far past clipping, so such samples are on another scale


def read_audio(path: PathLike, channel: int | None = None) -> tuple[Array, int]:
    """A file's samples as floats from −1 to 1, and its rate. channel : of stereo audio, from 1."""
    with open_file(Path(path), channel) as recording:
        return recording[:].astype(np.float32) / FULL_SCALE, recording.rate


def read_utterances(data: PathLike, channel: int | None = None) -> Iterator[tuple[str, Array, int]]:
    """Each utterance of a Kaldi data directory: its id, then as `read_audio`. As in Kaldi, a pipe is run."""
    with Reader(channel) as reader:
        for source in AudioData(Path(data)).sources:
            with naming(source.place):
                whole, rate, _ = reader.read(source)
                for key, segment, place in source.utterances:
                    if (signal := excerpt(whole, rate, segment)) is None:
                        raise InputError(f"{place}: the segment lies outside its recording")
                    yield key, signal[:].astype(np.float32) / FULL_SCALE, rate


def load_feature(config: PathLike) -> AnyFeature:
    """The feature of a YAML config or Kaldi's mfcc.conf. One of ours may be named as `conf/mfdp.yaml`."""
    return feature_config.load_feature(local_or_shipped(Path(config)))


def extract(feature: AnyFeature, samples: ArrayLike, rate: int) -> Speech:
    """What make_feats writes: `static`, a row for each frame, and `is_speech`."""
    if not isinstance(feature, AnyFeature):
        raise InputError(f"expected a feature such as Mfcc(), then the samples and their rate, not {feature!r:.60}")
    checked = checked_settings(feature, "the feature", AnyFeature)
    with on_one_thread():
        return Speech(*frontend.extract(checked, on_16_bit_scale(samples), _checked_rate(rate)))


def find_speech(samples: ArrayLike, rate: int) -> list[tuple[float, float]]:
    """The start and end of each stretch of speech, in seconds."""
    signal, rate = on_16_bit_scale(samples), _checked_rate(rate)
    with on_one_thread():
        stretches = runs(DETECTORS[DEFAULT_DETECTOR](signal, rate)) / STEPS_PER_SECOND
    return [(start, min(end, len(signal) / rate)) for start, end in stretches.tolist()]


def on_16_bit_scale(samples: ArrayLike) -> Array:
    """Floats run from −1 to 1, and integers over their type's range. A wide type may hold 16-bit values."""
    values = real_array(samples, "one channel of samples", 1, 2)
    values = real_array(values.ravel() if 1 in values.shape else values, "one channel of samples", 1)
    peak = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if values.dtype.kind == "f":
        if not peak <= LOUDEST_FLOAT:
            raise InputError(f"float samples must run from −1 to 1, not to {peak:g}; scale them")
        return np.multiply(values, FULL_SCALE, dtype=np.float32)
    bits = 16 if values.itemsize > 2 and peak <= FULL_SCALE else 8 * values.itemsize
    if bits > 32 or values.dtype == bool or (values.dtype.kind == "u" and values.itemsize > 2):
        raise InputError(f"the scale of these {values.dtype} samples is unknown; give floats from −1 to 1")
    silence = 2 ** (bits - 1) if values.dtype.kind == "u" else 0
    return (values.astype(np.float32) - silence) * np.float32(2.0 ** (16 - bits))


@contextmanager
def opened(audio: Audio, channel: int | None, start: float | None, end: float | None) -> Iterator[tuple[Signal, int]]:
    """start, end : the stretch to use, in seconds."""
    if isinstance(audio, str | os.PathLike):
        with open_file(Path(audio), channel) as recording:
            yield held(_stretch(recording, recording.rate, start, end)), recording.rate
    elif isinstance(audio, tuple) and len(audio) == 2:
        if channel is not None:
            raise InputError("`channel` is for files; of an array, pass the one channel")
        rate = _checked_rate(audio[1])
        yield _stretch(on_16_bit_scale(audio[0]), rate, start, end), rate
    else:
        raise InputError("audio is a file's path, or a tuple of samples and their rate")


def _stretch(signal: Signal, rate: int, start: float | None, end: float | None) -> Signal:
    if start is None and end is None:
        return signal
    length = len(signal) / rate
    first, last = start or 0, length if end is None else min(end, length)
    if not 0 <= first < last:
        raise InputError(f"it lasts {length:.2f} s, so --start and --end choose nothing of it; give rising seconds")
    return Excerpt(signal, round(first * rate), round(last * rate))


def _checked_rate(rate: int) -> int:
    if not (isinstance(rate, int | float | np.number) and 1000 <= rate <= 10**6 and rate == int(rate)):
        raise InputError(f"the sample rate must be a whole number of Hz, such as 16000, not {rate!r:.40}")
    return int(rate)


def require_speech(subject: str, seconds: float, least: float) -> None:
    if not seconds:
        raise InputError(f"{subject} no speech")
    if seconds < least:
        raise InputError(f"{subject} only {seconds:.2f} s of speech, and {least:g} s is needed (--min-seconds)")
