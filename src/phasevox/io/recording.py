"""Open audio: one channel on the 16-bit scale, read a stretch at a time."""

from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError

MAX_HOURS = 24
CODING_NOISE_DB = -12  # the difference of a lossy file's sides, against their sum, up to which they are one sound


def check_length(samples: int, rate: int) -> None:
    if samples > MAX_HOURS * 3600 * rate:
        raise InputError(f"it passes the limit of {MAX_HOURS} hours a recording; cut it into shorter files")


class Pcm:
    """Mono 16-bit samples as they lie in a file. Most corpora are so, and libsndfile takes longer to open one
    than we do to read it."""

    lossy = False

    def __init__(self, file: IO[bytes], channel: int | None, rate: int, start: int, length: int, order: str = "<"):
        self.rate, self._file, self._start, self._length, self._order = rate, file, start, length, order
        _require_channel(channel, 1)
        check_length(length, rate)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(self._length)
        samples = np.empty(max(stop - start, 0), f"{self._order}i2")
        self._file.seek(self._start + 2 * start)
        if self._file.readinto(samples) < samples.nbytes:  # type: ignore[attr-defined]
            raise InputError("it was cut short while it was being read")
        return samples.astype(np.int16, copy=False)


class Seekable:
    """Samples that libsndfile can read from any place."""

    lossy = False

    def __init__(self, sound: Any, channel: int | None) -> None:
        self.sound, self.channel = sound, channel
        self.rate: int = sound.samplerate
        _require_channel(channel, sound.channels)
        check_length(sound.frames, self.rate)

    def __len__(self) -> int:
        return self.sound.frames

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        if start != self.sound.tell():
            self.sound.seek(start)
        is_exact = self.sound.subtype in ("PCM_16", "ULAW", "ALAW")
        sides = self.sound.read(stop - start, "int16" if is_exact else "float32", always_2d=True).T
        if sides.shape[1] < stop - start:
            raise InputError("it was cut short while it was being read")
        if not self.channel and len(sides) > 1 and (sides != sides[0]).any():
            raise _differing(len(sides))
        return _scaled(sides[(self.channel or 1) - 1])


class Decoded:
    """Coded audio, which is decoded once from start to end."""

    def __init__(self, blocks: Iterable[Array], rate: int, channel: int | None, store: IO[bytes], *, lossy: bool):
        """blocks : (channels, samples). store : an empty file to keep them in."""
        self.rate, self.lossy, self._store = rate, lossy, store
        self._length, self._dtype = 0, np.dtype(np.float32)
        channels, common, different = 1, 0.0, 0.0
        for sides in blocks:
            _require_channel(channel, len(sides))
            samples = _scaled(sides[(channel or 1) - 1])
            if not channel and len(sides) > 1:
                sides, channels = _scaled(sides), len(sides)
                samples = sides.mean(axis=0, dtype=np.float32) if lossy else samples
                common += len(sides) * float(np.square(samples, dtype=np.float32).sum())
                different += float(np.square(sides - samples.astype(np.float32)).sum())
            self._dtype = self._dtype if self._length or lossy else samples.dtype
            store.write(np.ascontiguousarray(samples, self._dtype).data)
            self._length += len(samples)
            check_length(self._length, rate)
        if different > lossy * common * 10 ** (CODING_NOISE_DB / 10):
            raise _differing(channels)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(self._length)
        samples = np.empty(max(stop - start, 0), self._dtype)
        self._store.seek(start * samples.itemsize)
        self._store.readinto(samples)  # type: ignore[attr-defined]
        return samples


type Recording = Pcm | Seekable | Decoded


def _scaled(samples: Array) -> Array:
    if samples.dtype == np.int16:
        return samples
    if samples.dtype.kind != "f":
        silence = 128 if samples.dtype == np.uint8 else 0
        return (samples.astype(np.float32) - silence) * np.float32(2.0 ** (16 - 8 * samples.itemsize))
    if not np.abs(samples).max(initial=0) <= 2**16:
        raise InputError("its samples include NaN, infinity or absurdly large values")
    return np.multiply(samples, 32768, dtype=np.float32)


def _require_channel(channel: int | None, channels: int) -> None:
    if channel is not None and not 0 < channel <= channels:
        raise InputError(f"channel {channel} was chosen (--channel), but it has {channels}")


def _differing(channels: int) -> InputError:
    return InputError(f"it has {channels} channels that differ; choose one with --channel")
