"""Decoding audio into mono signals on the 16-bit scale."""

import io
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.audio_checks import check_length, check_log, cut_short, has_exact_length, whole
from phasevox.io.audio_source import NEEDS_FFMPEG, AudioFile, parse_entry
from phasevox.io.pipes import run_pipe

LOSSY = {"MPEG_LAYER_I", "MPEG_LAYER_II", "MPEG_LAYER_III", "VORBIS", "OPUS", "GSM610", "IMA_ADPCM", "MS_ADPCM"}
UNKNOWN_LENGTH = 2**62  # libsndfile's count for a stream whose header has none is larger still


class Recording:
    """An open audio file, read a stretch at a time."""

    def __init__(self, sound: Any, channel: int | None, *, lossy: bool) -> None:
        self.sound, self.channel, self.lossy = sound, channel, lossy
        self.rate: int = sound.samplerate
        if channel is not None and not 0 < channel <= sound.channels:
            raise InputError(f"channel {channel} was chosen (--channel), but it has {sound.channels}")
        check_length(sound.frames, self.rate)

    def __len__(self) -> int:
        return self.sound.frames

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        exact = self.sound.subtype in ("PCM_16", "ULAW", "ALAW")
        try:
            if start != self.sound.tell():
                self.sound.seek(start)
            samples = self.sound.read(stop - start, "int16" if exact else "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            cause = f"its header declares {len(self)} samples, but decoding fails before {stop} ({error.error_string})"
            raise InputError(f"it is damaged or cut short: {cause}") from None
        if len(samples) < stop - start:
            raise cut_short(len(self), start + len(samples))
        if not exact and not np.abs(samples).max(initial=0) <= 2**16:
            raise InputError("its samples include NaN, infinity or absurdly large values")
        if not self.channel and samples.shape[1] > 1 and (samples != samples[:, :1]).any():
            raise InputError(f"it has {samples.shape[1]} channels that differ; choose one with --channel")
        mono = samples[:, (self.channel or 1) - 1]
        return mono if exact else mono * np.float32(32768)


@contextmanager
def open_audio(entry: str, channel: int | None = None) -> Iterator[Recording]:
    """Open a wav.scp entry. `channel` counts from 1, and yields to one that the entry itself chooses."""
    source = parse_entry(entry)
    with ExitStack() as stack:
        try:
            if isinstance(source, str):
                yield _recording(stack.enter_context(run_pipe(source)), channel, stack)
            elif source.path.suffix.lower() in NEEDS_FFMPEG:
                file = stack.enter_context(_through_ffmpeg(source.path))
                yield _recording(file, source.channel or channel, stack, lossy=True)
            elif source.raw_rate:
                file, order = stack.enter_context(source.path.open("rb")), "BIG" if source.big_endian else "LITTLE"
                sound = _open_sound(
                    file, samplerate=source.raw_rate, channels=1, format="RAW", subtype="PCM_16", endian=order
                )
                yield Recording(stack.enter_context(sound), channel, lossy=False)
            else:
                yield _recording(stack.enter_context(source.path.open("rb")), source.channel or channel, stack)
        except soundfile.LibsndfileError as error:
            raise InputError(f"it is not audio, or is damaged or cut short ({error.error_string})") from None
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
            raise InputError(str(error.strerror)) from None


@contextmanager
def open_file(path: Path, channel: int | None = None) -> Iterator[Recording]:
    """Open a file that the user named. An error while it is open names it."""
    try:
        with open_audio(AudioFile(path).entry(), channel) as recording:
            yield recording
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def duration(entry: str) -> float | None:
    """In seconds. None if it cannot be read, which make_feats will report along with any others."""
    try:
        with open_audio(entry) as recording:
            return len(recording) / recording.rate
    except InputError:
        return None


def write_wav(path: Path, samples: Array, rate: int) -> None:
    """16-bit PCM, turned down if it would clip."""
    samples = samples / max(1, np.abs(samples.astype(np.float32)).max(initial=0) / 32767)
    soundfile.write(wav := io.BytesIO(), np.rint(samples).astype(np.int16), rate, format="WAV")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav.getvalue())  # libsndfile would not say why a write failed


def is_big_endian(headerless: Sequence[Path]) -> bool:
    """The byte order of 16-bit PCM files: read the wrong way round, speech turns into loud noise."""
    content = b"".join(path.read_bytes()[: path.stat().st_size & ~1] for path in headerless[:8])
    big, little = (np.abs(np.diff(np.frombuffer(content, order).astype(float))).sum() for order in (">i2", "<i2"))
    return bool(big < little)


def _open_sound(file: BinaryIO, **options: Any) -> Any:
    file.flush()
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return soundfile.SoundFile(os.dup(file.fileno()), **options)  # a descriptor keeps Python out of the reads


def _through_ffmpeg(path: Path) -> BinaryIO:
    if not shutil.which("ffmpeg"):
        raise InputError(f"{path.suffix} audio needs the ffmpeg program; install it, or convert the file to WAV")
    return run_pipe(shlex.join(["ffmpeg", "-v", "error", "-xerror", "-i", str(path.absolute()), "-f", "wav", "-"]))


def _recording(file: BinaryIO, channel: int | None, stack: ExitStack, *, lossy: bool = False) -> Recording:
    sound = stack.enter_context(_open_sound(whole(file, stack)))
    check_log(sound)
    if sound.subtype not in LOSSY and sound.frames < UNKNOWN_LENGTH:
        return Recording(sound, channel, lossy=lossy)
    # These cannot seek to an exact sample, so decode them once from start to end.
    copy = stack.enter_context(tempfile.TemporaryFile())
    sound.seekable = lambda: False  # or soundfile would seek after every read
    with _open_sound(
        copy, mode="w", samplerate=sound.samplerate, channels=sound.channels, format="W64", subtype="FLOAT"
    ) as decoded:
        while len(block := sound.read(2**18, "float32")):
            decoded.write(block)
            check_length(decoded.frames, decoded.samplerate)
        if decoded.frames < sound.frames < UNKNOWN_LENGTH and has_exact_length(sound, file):
            raise cut_short(sound.frames, decoded.frames)
    return Recording(stack.enter_context(_open_sound(copy)), channel, lossy=sound.subtype in LOSSY)
