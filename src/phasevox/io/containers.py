"""What an audio file's first bytes say it is, and whether it holds all that it declares.

Decoders pass over a missing end in silence, so the sizes are compared here.
"""

import os
import re
import struct
import zlib
from pathlib import Path
from typing import BinaryIO

from phasevox.errors import InputError

SPHERE = b"NIST"
PLACEHOLDER_SIZE = 0x7FFF0000  # a writer that cannot seek declares this much data or more, or none
MAX_PADDING = 2**13  # bytes
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
ID3 = re.compile(rb"ID3[\x02-\x04]\0.([\0-\x7f]{4})", re.DOTALL)
PLAINEST_WAV = re.compile(
    rb"RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0(....)....\x02\0\x10\0(?:LIST.*?)?data(....)", re.DOTALL
)

# Where the first chunk is; a chunk's name and size, for `struct`; their alignment; whether a size counts the header.
CHUNKED = {
    **dict.fromkeys((b"RIFF", b"RF64", b"BW64"), (12, "<4sI", 2, False)),
    **dict.fromkeys((b"RIFX", b"FORM"), (12, ">4sI", 2, False)),
    b"riff": (40, "<4s12xQ", 8, True),  # W64
    b"caff": (8, ">4sQ", 1, False),
}
PLAIN = {*CHUNKED, b".snd", b"dns.", SPHERE}


def cut_short(declared: object, found: object, unit: str) -> InputError:
    return InputError(f"it is cut short: its header declares {declared} {unit}, but it holds {found}")


def magic(file: BinaryIO) -> bytes:
    return _read(file, 0, 4)


def require_whole(file: BinaryIO) -> bool:
    """Returns whether it is a WAV whose samples run on past its header's size, which a writer never came back to."""
    kind, size = magic(file), os.fstat(file.fileno()).st_size
    if kind == b"OggS":
        _require_pages(file)
        return False
    start, declared = _chunk(file, kind) if kind in CHUNKED else _au(file) if kind == b".snd" else _xing(file)
    is_placeholder = PLACEHOLDER_SIZE <= declared < 2**32 or declared >= 2**62
    if size - start < declared and not is_placeholder:
        raise cut_short(declared, size - start, "bytes of audio")
    end = start + declared + declared % 2
    if kind not in (b"RIFF", b"RF64") or not start or size - end <= declared // 10:
        return False
    after = _read(file, end, 12)
    if after.endswith(b"WAVE"):
        raise InputError("it is several WAV files joined end to end; use them apart, or join them with an audio editor")
    is_chunk = re.match(rb"[\w ]{4}", after) and int.from_bytes(after[4:8], "little") < size - end
    return not (is_chunk or after.startswith((b"TAG", b"ID3")) or (declared and size - end < MAX_PADDING))


def id3_end(tag: re.Match[bytes]) -> int:
    return tag.end() + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1])))


def is_16_bit_wav(head: bytes) -> bool:
    """The only audio that Kaldi reads by itself."""
    return bool(re.match(rb"RIFF....WAVE.*?fmt ....(\x01\0|\xfe\xff).{12}\x10\0", head, re.DOTALL))


def plainest_wav(file: BinaryIO) -> tuple[int, int, int] | None:
    """The rate, first byte and number of the samples, if it is a mono 16-bit WAV that ends where they do."""
    if not (header := PLAINEST_WAV.match(_read(file, 0, 256))):
        return None
    rate, size = (int.from_bytes(field, "little") for field in header.groups())
    is_whole = header.end() + size == os.fstat(file.fileno()).st_size
    return (rate, header.end(), size // 2) if is_whole and 0 < rate < 2**31 else None


def sphere_channels(path: Path) -> int | None:
    """From the header alone. None if that is damaged, which reading the audio will report."""
    with path.open("rb") as file:
        count = re.search(rb"^channel_count -i +([0-9]+)", file.read(4096), re.MULTILINE)
    return int(count[1]) if count else None


def _read(file: BinaryIO, start: int, count: int) -> bytes:
    return os.pread(file.fileno(), count, min(start, 2**62))


def _chunk(file: BinaryIO, kind: bytes) -> tuple[int, int]:
    """Where the audio starts, and how many bytes it is said to have; or zeros."""
    place, layout, alignment, counts_header = CHUNKED[kind]
    header_size, large = struct.calcsize(layout), None
    while len(header := _read(file, place, header_size)) == header_size and any(header):
        name, size = struct.unpack(layout, header)
        place, size = place + header_size, max(size - header_size * counts_header, 0)
        if name == b"ds64":
            large = int.from_bytes(_read(file, place + 8, 8), "little")
        elif name in (b"data", b"SSND"):
            return place, large if large is not None and size == 2**32 - 1 else size
        place += size + -size % alignment
    return 0, 0


def _au(file: BinaryIO) -> tuple[int, int]:
    return int.from_bytes(_read(file, 4, 4)), int.from_bytes(_read(file, 8, 4))


def _xing(file: BinaryIO) -> tuple[int, int]:
    """An MP3 declares a size only if its first frame is a Xing or Info header."""
    tag = ID3.match(_read(file, 0, 10))
    frame = _read(file, id3_end(tag) if tag else 0, 64)
    header = re.match(rb"\xff.{12,38}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", frame, re.DOTALL)
    return 0, int.from_bytes(header[1]) if header else 0


def _require_pages(file: BinaryIO) -> None:
    """Voice notes often lack the flag that ends a stream, or have two, so only a torn or altered page counts."""
    place = 0
    while (header := _read(file, place, 27 + 255)).startswith(b"OggS"):
        sizes = header[27:][: sum(header[26:27])]
        page = _read(file, place, length := 27 + len(sizes) + sum(sizes))
        if len(page) < length:
            raise InputError("it is cut short, in the middle of an Ogg page")
        # Ogg's checksum is zlib's with every bit order turned round.
        checksum = ~zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(MIRRORED), 2**32 - 1) % 2**32
        if checksum.to_bytes(4).translate(MIRRORED) != page[22:26]:
            raise InputError(f"it is damaged, in the Ogg page at byte {place}")
        place += length
    if b"OggS" in _read(file, place, 2**17):
        raise InputError(f"it is damaged, at byte {place}")
