"""Decoding audio into mono signals on the 16-bit scale, and noticing when some of it is missing."""

import io
import os
import re
import shlex
import shutil
import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.audio_source import NEEDS_FFMPEG, AudioFile, parse_entry
from phasevox.io.pipes import run_pipe

MAX_HOURS = 24
LOSSY = {"MPEG_LAYER_I", "MPEG_LAYER_II", "MPEG_LAYER_III", "VORBIS", "OPUS", "GSM610", "IMA_ADPCM", "MS_ADPCM"}
PLACEHOLDER_SIZE = 0x7FFF0000  # a writer that cannot seek declares this much WAV data or more, or none
UNKNOWN_LENGTH = 2**62  # libsndfile's count for a stream whose header has none is larger still


class Recording:
    """An open audio file, read a stretch at a time."""

    def __init__(self, sound: Any, channel: int | None, *, lossy: bool) -> None:
        self.sound, self.channel, self.lossy = sound, channel, lossy
        self.rate: int = sound.samplerate
        if channel and channel > sound.channels:
            raise InputError(f"channel {channel} was chosen (--channel), but it has {sound.channels}")
        _check_length(sound.frames, self.rate)

    def __len__(self) -> int:
        return self.sound.frames

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        exact = self.sound.subtype in ("PCM_16", "ULAW", "ALAW")
        if start != self.sound.tell():
            self.sound.seek(start)
        samples = self.sound.read(stop - start, "int16" if exact else "float32", always_2d=True)
        if len(samples) < stop - start:
            raise _cut_short(len(self), start + len(samples), "samples")
        if not exact and not np.abs(samples).max(initial=0) <= 2**16:
            raise InputError("its samples include NaN, infinity or absurdly large values")
        if not self.channel and samples.shape[1] > 1 and (samples != samples[:, :1]).any():
            raise InputError(f"it has {samples.shape[1]} channels that differ; choose one with --channel")
        mono = samples[:, (self.channel or 1) - 1]
        return mono.astype(np.float32) if exact else mono * np.float32(32768)


@contextmanager
def open_audio(entry: str, channel: int | None = None) -> Iterator[Recording]:
    """Open a wav.scp entry. `channel` counts from 1, and yields to one that the entry itself chooses."""
    source, raw = parse_entry(entry), {}
    with ExitStack() as stack:
        try:
            if isinstance(source, str):
                file, lossy = stack.enter_context(run_pipe(source)), False
            else:
                channel, lossy = source.channel or channel, source.path.suffix.lower() in NEEDS_FFMPEG
                file = stack.enter_context(_through_ffmpeg(source) if lossy else source.path.open("rb"))
                if source.raw_rate:
                    endian = "BIG" if source.big_endian else "LITTLE"
                    raw = {"format": "RAW", "subtype": "PCM_16", "channels": 1, "endian": endian}
            rate = source.raw_rate if isinstance(source, AudioFile) else None
            sound = stack.enter_context(_open_sound(file if raw else _checked(file, stack), samplerate=rate, **raw))
            lossy |= sound.subtype in LOSSY
            if sound.subtype in LOSSY or sound.frames > UNKNOWN_LENGTH:
                sound = stack.enter_context(_open_sound(_decoded(sound, stack.enter_context(tempfile.TemporaryFile()))))
            yield Recording(sound, channel, lossy=lossy)
        except soundfile.LibsndfileError as error:
            raise InputError(f"it is not audio, or is damaged or cut short ({error.error_string})") from None
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
            raise InputError(str(error.strerror)) from None


def duration(entry: str) -> float:
    """In seconds."""
    try:
        with open_audio(entry) as recording:
            return len(recording) / recording.rate
    except InputError as error:
        raise InputError(f"{entry}: {error}") from None


def is_big_endian(headerless: Sequence[Path]) -> bool:
    """The byte order of 16-bit PCM files: read the wrong way round, speech turns into loud noise."""
    content = b"".join(path.read_bytes()[: path.stat().st_size & ~1] for path in headerless[:8])
    big, little = (np.abs(np.diff(np.frombuffer(content, order).astype(float))).sum() for order in (">i2", "<i2"))
    return bool(big < little)


def sphere_channels(path: Path) -> int | None:
    """From the header alone. None if that is damaged, which reading the audio will report."""
    with path.open("rb") as file:
        count = re.search(rb"^channel_count -i +([0-9]+)", file.read(4096), re.MULTILINE)
    return int(count[1]) if count else None


def _open_sound(file: BinaryIO, **options: Any) -> Any:
    file.flush()
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return soundfile.SoundFile(os.dup(file.fileno()), **options)  # a descriptor keeps Python out of the reads


def _through_ffmpeg(source: AudioFile) -> BinaryIO:
    if not shutil.which("ffmpeg"):
        raise InputError(f"{source.path.suffix} audio needs the ffmpeg program; install it, or convert the file to WAV")
    return run_pipe(
        shlex.join(["ffmpeg", "-v", "error", "-xerror", "-i", str(source.path.absolute()), "-f", "wav", "-"])
    )


def _checked(file: BinaryIO, stack: ExitStack) -> BinaryIO:
    """The file or a mended copy, if it holds all that its header declares: libsndfile does not check."""
    magic, size = file.read(12), os.fstat(file.fileno()).st_size
    if magic.startswith(b"NIST_1A"):
        return _checked_sphere(file, size, stack)
    if magic[:4] != b"RIFF" or magic[8:] != b"WAVE":
        return file
    while len(header := file.read(8)) == 8:
        name, declared = struct.unpack("<4sI", header)
        start = file.tell()
        if name != b"data":
            file.seek(declared + declared % 2, os.SEEK_CUR)
        elif size - start < declared < PLACEHOLDER_SIZE:
            raise _cut_short(declared, size - start, "bytes of audio")
        elif (
            declared
            or start == size
            or (struct.unpack("<I", magic[4:8])[0] + 8 == size > start + 8 and _at_chunk(file))
        ):
            break
        else:
            copy = stack.enter_context(tempfile.TemporaryFile())
            file.seek(0)
            shutil.copyfileobj(file, copy)
            copy.seek(start - 4)
            copy.write(struct.pack("<I", min(size - start, 2**32 - 1)))
            return copy
    return file


def _at_chunk(file: BinaryIO) -> bool:
    """Whether metadata follows, as it may when a WAV file really has no samples."""
    return file.read(4) in (b"LIST", b"id3 ", b"ID3 ")


def _checked_sphere(file: BinaryIO, size: int, stack: ExitStack) -> BinaryIO:
    import desphere

    try:
        file.seek(0)
        header = desphere.SphereHeader.parse(file.read(2**16))
        _check_length(header.sample_count, header.sample_rate)
        if "embedded" not in header.sample_coding:
            if size - header.header_size < header.expected_data_bytes:
                raise _cut_short(header.expected_data_bytes, size - header.header_size, "bytes of audio")
            return file
        file.seek(0)
        wav = desphere.transcode_bytes(file.read())
    except desphere.DesphereError as error:
        raise InputError(f"its SPHERE data cannot be decoded ({error}); convert it to WAV with sph2pipe") from None
    if (found := soundfile.info(io.BytesIO(wav)).frames) < header.sample_count:
        raise _cut_short(header.sample_count, found, "samples")
    copy = stack.enter_context(tempfile.TemporaryFile())
    copy.write(wav)
    return copy


def _decoded(sound: Any, copy: BinaryIO) -> BinaryIO:
    """Decode once from start to end: these codings cannot seek to an exact sample."""
    declared = sound.frames if sound.format in ("OGG", "FLAC") else 0  # an MP3's count may be an estimate
    sound.seekable = lambda: False  # or soundfile would seek after every read
    with soundfile.SoundFile(
        os.dup(copy.fileno()), "w", sound.samplerate, sound.channels, "FLOAT", format="W64"
    ) as out:
        while len(block := sound.read(2**18, "float32")):
            out.write(block)
            _check_length(out.frames, out.samplerate)
        if out.frames < declared < UNKNOWN_LENGTH:
            raise _cut_short(declared, out.frames, "samples")
        if declared > UNKNOWN_LENGTH and sound.format == "OGG":
            raise InputError("it is cut short: its stream has no end")
    return copy


def _check_length(samples: int, rate: int) -> None:
    if samples > MAX_HOURS * 3600 * rate:
        raise InputError(f"it passes the limit of {MAX_HOURS} hours a recording; cut it into shorter files")


def _cut_short(declared: int, found: int, unit: str) -> InputError:
    return InputError(f"it is cut short: its header declares {declared} {unit}, but it holds {found}")
