"""Noticing that some of a file's audio is missing, which libsndfile passes over in silence."""

import os
import re
import shutil
import struct
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import soundfile

from phasevox.errors import InputError

MAX_HOURS = 24
PLACEHOLDER_SIZE = 0x7FFF0000  # a writer that cannot seek declares this much WAV data or more, or none
OGG_PAGE_BYTES = 2**16 + 300  # at most


def cut_short(declared: int, found: int, unit: str = "samples") -> InputError:
    return InputError(f"it is cut short: its header declares {declared} {unit}, but it holds {found}")


def check_length(samples: int, rate: int) -> None:
    if samples > MAX_HOURS * 3600 * rate:
        raise InputError(f"it passes the limit of {MAX_HOURS} hours a recording; cut it into shorter files")


def whole(file: BinaryIO, stack: ExitStack) -> BinaryIO:
    """The file, or a copy that libsndfile can read, once it is known to hold all that it declares."""
    magic, size = file.read(12), os.fstat(file.fileno()).st_size
    if magic.startswith(b"NIST_1A"):
        return _whole_sphere(file, size, stack)
    if magic.startswith(b"RIFF") and magic.endswith(b"WAVE"):
        return _whole_wav(file, size, stack)
    if magic.startswith(b"OggS"):
        _check_ogg(file, size)
    return file


def check_log(sound: Any) -> None:
    """For the rarer containers, libsndfile at least logs a size that it had to correct."""
    if sound.format in ("AIFF", "AU", "CAF", "RF64", "W64"):
        for declared, found in re.findall(r"(?:SSND|data|Data Size) *: (\d+) \(should be (\d+)\)", sound.extra_info):
            if int(found) < int(declared) < PLACEHOLDER_SIZE:
                raise cut_short(int(declared), int(found), "bytes of audio")


def has_exact_length(sound: Any, file: BinaryIO) -> bool:
    """An MP3's length is only an estimate, unless its first frame is a Xing or Info header."""
    if sound.format != "MP3":
        return True
    head = os.pread(file.fileno(), 10, 0)
    tags = 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head.startswith(b"ID3") else 0
    return bool(re.search(b"Xing|Info", os.pread(file.fileno(), 48, tags)))


def sphere_channels(path: Path) -> int | None:
    """From the header alone. None if that is damaged, which reading the audio will report."""
    with path.open("rb") as file:
        count = re.search(rb"^channel_count -i +([0-9]+)", file.read(4096), re.MULTILINE)
    return int(count[1]) if count else None


def _whole_wav(file: BinaryIO, size: int, stack: ExitStack) -> BinaryIO:
    while len(header := file.read(8)) == 8 and not header.startswith(b"data"):
        length = struct.unpack("<4xI", header)[0]
        file.seek(length + length % 2, os.SEEK_CUR)
    if len(header) < 8:
        return file
    declared, start = struct.unpack("<4xI", header)[0], file.tell()
    if size - start < declared < PLACEHOLDER_SIZE:
        raise cut_short(declared, size - start, "bytes of audio")
    if declared or file.read(4) in (b"", b"LIST", b"id3 ", b"ID3 "):  # a size of 0 is true if no samples follow
        return file
    copy = stack.enter_context(tempfile.TemporaryFile())
    file.seek(0)
    shutil.copyfileobj(file, copy)
    copy.seek(start - 4)
    copy.write(struct.pack("<I", min(size - start, 2**32 - 1)))
    return copy


def _whole_sphere(file: BinaryIO, size: int, stack: ExitStack) -> BinaryIO:
    import desphere

    try:
        file.seek(0)
        header = desphere.SphereHeader.parse(file.read(2**16))
        check_length(header.sample_count, header.sample_rate)
        if "embedded" not in header.sample_coding:
            if size - header.header_size < header.expected_data_bytes:
                raise cut_short(header.expected_data_bytes, size - header.header_size, "bytes of audio")
            return file
        file.seek(0)
        copy = stack.enter_context(tempfile.TemporaryFile())
        copy.write(desphere.transcode_bytes(file.read()))
    except desphere.DesphereError as error:
        raise InputError(f"its SPHERE data cannot be decoded ({error}); convert it to WAV with sph2pipe") from None
    copy.seek(0)
    if (found := soundfile.info(copy).frames) < header.sample_count:
        raise cut_short(header.sample_count, found)
    return copy


def _check_ogg(file: BinaryIO, size: int) -> None:
    file.seek(max(0, size - OGG_PAGE_BYTES))
    page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
    if len(page) < 27 or not page[5] & 4 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise InputError("it is cut short: the page that ends its stream is missing")
