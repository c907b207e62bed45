"""Kaldi's encodings of one matrix or vector: binary, compressed and text.

kaldi-io writes them. Reading is ours, because kaldi-io trusts a header's sizes and misreads
compressed matrices.
"""

import functools
import math
import os
import struct
from typing import Any, BinaryIO

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.text import MAX_LINE

MAX_VALUES = 2**29  # in one matrix: 2 GiB of float32
MAX_TOKEN = 4096
PERCENTILE_CODES = (0, 64, 192, 255)  # the bytes of a CM column's 0th, 25th, 75th and 100th percentiles


@functools.cache
def _kaldi_io() -> Any:
    """Import kaldi-io without the banner that it prints or the changes that it makes to the environment."""
    before = dict(os.environ)
    os.environ.update(KALDI_ROOT=os.sep, PATH=before.get("PATH", ""))
    try:
        import kaldi_io
    finally:
        os.environ.clear()
        os.environ.update(before)
    return kaldi_io


def write_object(file: BinaryIO, values: Array) -> None:
    """Write a vector or matrix in binary: doubles as doubles, a matrix of bytes as bytes, anything else as floats."""
    if values.dtype == np.uint8 and values.ndim == 2:
        file.write(b"\0BCM3 " + struct.pack("<ffii", 0, 255, *values.shape) + values.tobytes())
        return
    values = values if values.dtype == np.float64 else values.astype(np.float32, copy=False)
    if values.ndim == 1:
        _kaldi_io().write_vec_flt(file, values)
    else:
        _kaldi_io().write_mat(file, values if values.size else values.reshape(0, 0))


def write_compressed(file: BinaryIO, values: Array) -> None:
    """A matrix in a byte a value. Kaldi compresses no vector, so that becomes a row, in two bytes a value."""
    (_write_row if values.ndim == 1 else _write_columns)(file, values)


def _write_row(file: BinaryIO, vector: Array) -> None:
    """Kaldi's CM2."""
    least, span = vector.min(), np.ptp(vector) or 1
    codes = np.rint((vector - least) * (65535 / span)).astype("<u2")
    file.write(b"\0BCM2 " + struct.pack("<ffii", least, span, 1, len(vector)) + codes.tobytes())


def _write_columns(file: BinaryIO, matrix: Array) -> None:
    """Kaldi's CM. We space the percentiles like their codes, so each column has one even step."""
    columns = np.array(matrix.T, np.float32, order="C")
    lows, highs = columns.min(axis=1), columns.max(axis=1)
    least = lows.min()
    unit = np.float32((highs.max() - least) / (65535 - 512) or 1)  # with room to round the steps up
    firsts = np.floor((lows - least) / unit)
    steps = np.floor(((highs - least) / unit - firsts) / 255) + 1
    columns -= (least + unit * firsts)[:, None]
    columns *= (1 / (unit * steps))[:, None]
    percentiles = firsts[:, None] + steps[:, None] * PERCENTILE_CODES
    file.write(b"\0BCM " + struct.pack("<ffii", least, unit * 65535, *matrix.shape))
    file.write(percentiles.astype("<u2").tobytes() + np.rint(columns, out=columns).astype("u1").tobytes())


def read_object(file: BinaryIO) -> Array:
    """Read the vector or matrix that starts here, in any encoding, and refuse NaN and infinity."""
    return read_body(file, read_mode(file))


def read_mode(file: BinaryIO) -> bool:
    """Whether what follows is binary, which Kaldi marks with two bytes."""
    start = file.tell()
    if not (binary := file.read(2) == b"\0B"):
        file.seek(start)
    return binary


def read_body(file: BinaryIO, binary: bool) -> Array:
    with np.errstate(all="ignore"):
        values = _read_binary(file) if binary else _read_text(file)
    if not np.isfinite(values).all():
        raise InputError("it holds NaN or infinity")
    return values


def read_token(file: BinaryIO) -> bytes:
    """The next word, and the one space after it; empty at the end of the file."""
    token = bytearray()
    while (byte := file.read(1)) and not (byte.isspace() and token):
        token += byte.strip()
        if len(token) > MAX_TOKEN:
            raise InputError(f"a key passes the limit of {MAX_TOKEN} bytes; is this a Kaldi archive?")
    return bytes(token)


def _read_binary(file: BinaryIO) -> Array:
    token = read_token(file)
    if token in (b"CM", b"CM2", b"CM3"):
        return _read_compressed(file, token)
    if token not in (b"FM", b"DM", b"FV", b"DV"):
        raise InputError(f"expected a float matrix or vector, but found {token[:20]!r}")
    sizes = _unpack(file, "<xixi" if token.endswith(b"M") else "<xi")
    return _read_values(file, "<f4" if token.startswith(b"F") else "<f8", sizes)


def _read_compressed(file: BinaryIO, token: bytes) -> Array:
    least, span, rows, columns = _unpack(file, "<ffii")
    if not columns:
        file.read(4)  # Kaldi writes an empty matrix with a longer header
        return np.empty((0, 0), np.float32)

    def scaled(dtype: str, shape: tuple[int, int]) -> Array:
        return np.float32(least) + np.float32(span / np.iinfo(dtype).max) * _read_values(file, dtype, shape)

    if token != b"CM":
        return scaled("<u2" if token == b"CM2" else "u1", (rows, columns))
    percentiles, codes = scaled("<u2", (columns, 4)), _read_values(file, "u1", (columns, rows))
    return (percentiles @ _percentile_weights()).take(codes.T + 256 * np.arange(columns))


@functools.cache
def _percentile_weights() -> Array:
    return np.array([np.interp(np.arange(256), PERCENTILE_CODES, row) for row in np.eye(4)], np.float32)


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    header = file.read(struct.calcsize(layout))
    if len(header) < struct.calcsize(layout):
        raise InputError("the file is cut short inside its header")
    return struct.unpack(layout, header)


def _read_values(file: BinaryIO, dtype: str, shape: tuple[int, ...]) -> Array:
    count, claim = math.prod(shape), " × ".join(map(str, shape))
    if min(shape) < 0 or max(count, *shape) > MAX_VALUES:
        raise InputError(f"its header claims {claim} values, and the limit is {MAX_VALUES}")
    needed, left = count * np.dtype(dtype).itemsize, os.fstat(file.fileno()).st_size - file.tell()
    if needed > left:
        raise InputError(f"the file is cut short: {claim} values need {needed} bytes, and {left} are left")
    return np.frombuffer(file.read(needed), dtype).reshape(shape)


def _read_text(file: BinaryIO) -> Array:
    """`[ 1 2 ]` is a vector; a matrix has its rows on the lines after the bracket."""
    before, bracket, line = file.readline(MAX_LINE).partition(b"[")
    if not bracket or before.strip():
        raise InputError("no matrix or vector starts there; was the archive rewritten after its scp file?")
    is_vector, rows = b"]" in line, []
    while True:
        numbers, closed, _ = line.partition(b"]")
        try:
            rows += [np.array(numbers.split(), np.float64).astype(np.float32)] if numbers.strip() else []
        except ValueError:
            raise InputError(f"a row is not made of numbers: {numbers[:60]!r}") from None
        if closed:
            break
        if not (line := file.readline(MAX_LINE)):
            raise InputError("the file is cut short before the closing bracket")
    if len({len(row) for row in rows}) > 1:
        raise InputError("its rows differ in length")
    if not rows:
        return np.empty(0, np.float32)
    return rows[0] if is_vector else np.array(rows)
