"""Opening audio. libsndfile reads the plain containers, in any coding that it knows but MP3; FFmpeg reads the rest."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from phasevox.compute import Array
from phasevox.errors import InputError, UnknownFormatError, naming
from phasevox.io.audio_source import AudioFile, parse_entry
from phasevox.io.containers import PLAIN, SPHERE, cut_short, magic, plainest_wav, require_whole
from phasevox.io.pipes import run_pipe
from phasevox.io.recording import Decoded, Pcm, Recording, Seekable, check_length

SEEKABLE = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")  # how libsndfile's names of such codings start
BLOCK = 2**18
BYTES_HELD = 2**26  # of decoded audio; any more goes to a temporary file


@contextmanager
def open_audio(entry: str, channel: int | None = None) -> Iterator[Recording]:
    """Open a wav.scp entry. `channel` counts from 1, and yields to one that the entry itself chooses."""
    with ExitStack() as stack:
        yield open_on(stack, entry, channel)


def open_on(stack: ExitStack, entry: str, channel: int | None) -> Recording:
    """The same, until the stack is closed."""
    if isinstance(source := parse_entry(entry), str):
        return _recording(stack.enter_context(run_pipe(source)), channel, stack)
    try:
        return _opened(source, channel, stack)
    except UnknownFormatError:
        if not (entry.endswith("|") and shutil.which(entry.split()[0])):
            raise
        return _recording(stack.enter_context(run_pipe(entry[:-1])), channel, stack)  # it may know more


@contextmanager
def open_file(path: Path, channel: int | None = None) -> Iterator[Recording]:
    """Open a file that the user named. An error while it is open names it."""
    with naming(path), ExitStack() as stack:
        yield _opened(AudioFile(path), channel, stack)


def rate_and_seconds(entry: str) -> tuple[int, float] | None:
    """None if it cannot be read, which make_feats will report along with any others."""
    try:
        if isinstance(source := parse_entry(entry), AudioFile) and source.magic() == b"fLaC":
            header = soundfile.info(source.path)  # which spares decoding it
            if 0 < header.frames < 2**62:
                return header.samplerate, header.duration
        with open_audio(entry, channel=1) as recording:
            return recording.rate, len(recording) / recording.rate
    except InputError, soundfile.LibsndfileError:
        return None


def duration(entry: str) -> float | None:
    found = rate_and_seconds(entry)
    return found and found[1]


def as_16_bit(samples: Array) -> Array:
    """Turned down if it would clip."""
    return np.rint(samples / max(1, np.abs(samples.astype(np.float32)).max(initial=0) / 32767)).astype(np.int16)


def wav_bytes(samples: Array, rate: int) -> bytes:
    soundfile.write(wav := io.BytesIO(), as_16_bit(samples), rate, format="WAV")
    return wav.getvalue()


def write_wav(path: Path, samples: Array, rate: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav_bytes(samples, rate))  # libsndfile would not say why a write failed


def is_big_endian(headerless: Sequence[Path]) -> bool:
    """The byte order of 16-bit PCM files: read the wrong way round, speech turns into loud noise."""
    content = b"".join(path.read_bytes()[: path.stat().st_size & ~1] for path in headerless[:8])
    big, little = (np.abs(np.diff(np.frombuffer(content, order).astype(float))).sum() for order in (">i2", "<i2"))
    return bool(big < little)


def _opened(source: AudioFile, channel: int | None, stack: ExitStack) -> Recording:
    try:
        file: BinaryIO = stack.enter_context(source.path.open("rb"))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(str(error.strerror)) from None
    if source.raw_rate:
        length = os.fstat(file.fileno()).st_size // 2
        return Pcm(file, channel, source.raw_rate, 0, length, ">" if source.big_endian else "<")
    if source.offset is not None:
        file = _copied(_archived_wav(file, source.offset), stack)
    elif not file.seekable():
        file = _copied(file.read(), stack)
    return _recording(file, source.channel or channel, stack)


def _recording(file: BinaryIO, channel: int | None, stack: ExitStack) -> Recording:
    if layout := plainest_wav(file):
        return Pcm(file, channel, *layout)
    if magic(file) == SPHERE:
        file = _unpacked_sphere(file, stack)
    has_no_size = require_whole(file)
    sound = None if has_no_size else _if_plain(file, stack)
    if sound is not None and sound.subtype.startswith(SEEKABLE):
        return Seekable(sound, channel)

    store = stack.enter_context(tempfile.SpooledTemporaryFile(BYTES_HELD))
    if sound is not None:
        return Decoded(_blocks(sound), sound.samplerate, channel, store, lossy=not sound.subtype.startswith("ALAC"))
    from phasevox.io.coded_audio import CodedAudio

    with CodedAudio(file, has_no_size=has_no_size) as coded:
        return Decoded(coded.blocks(), coded.rate, channel, store, lossy=coded.lossy)


def _if_plain(file: BinaryIO, stack: ExitStack) -> Any:
    """The file as libsndfile opens it, if it is one of those that it should read."""
    try:
        sound = stack.enter_context(_sound(file)) if magic(file) in PLAIN else None
    except soundfile.LibsndfileError:
        return None
    return None if sound is None or sound.subtype.startswith("MPEG") else sound


def _sound(file: BinaryIO) -> Any:
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return soundfile.SoundFile(os.dup(file.fileno()))  # a descriptor keeps Python out of the reads


def _blocks(sound: Any) -> Iterator[Array]:
    sound.seekable = lambda: False  # or soundfile would seek after every read, which these codings cannot
    try:
        while len(block := sound.read(BLOCK, "float32", always_2d=True)):
            yield block.T
    except soundfile.LibsndfileError as error:
        raise InputError(f"it is damaged ({error.error_string})") from None


def _copied(content: bytes, stack: ExitStack) -> BinaryIO:
    copy = stack.enter_context(tempfile.TemporaryFile())
    copy.write(content)
    copy.flush()
    return copy


def _archived_wav(file: BinaryIO, offset: int) -> bytes:
    """As Kaldi's wav-copy writes them."""
    header = os.pread(file.fileno(), 8, offset)
    if not header.startswith(b"RIFF"):
        raise InputError(f"no WAV starts at byte {offset}; if the archive was made again, so must this list be")
    size = min(8 + int.from_bytes(header[4:], "little"), os.fstat(file.fileno()).st_size - offset)
    return os.pread(file.fileno(), size, offset)


def _unpacked_sphere(file: BinaryIO, stack: ExitStack) -> BinaryIO:
    import desphere

    try:
        header = desphere.SphereHeader.parse(os.pread(file.fileno(), 2**16, 0))
        check_length(header.sample_count, header.sample_rate)
        if "embedded" not in header.sample_coding:
            if (found := os.fstat(file.fileno()).st_size - header.header_size) < header.expected_data_bytes:
                raise cut_short(header.expected_data_bytes, found, "bytes of audio")
            return file
        file.seek(0)
        wav = desphere.transcode_bytes(file.read())
    except desphere.DesphereError as error:
        raise InputError(f"its SPHERE data cannot be decoded ({error}); convert it to WAV with sph2pipe") from None
    if (found := soundfile.info(io.BytesIO(wav)).frames) < header.sample_count:
        raise cut_short(header.sample_count, found, "samples")
    return _copied(wav, stack)
