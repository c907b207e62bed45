"""Rows of a matrix in a few bits a value, for small model files.

A row's values are odd multiples of its own half step, (2k + 1 − 2^bits)·h for codes k below 2^bits.
"""

from typing import Literal, get_args

import numpy as np

from phasevox.compute import Array

Bits = Literal[2, 4, 8]
REACH = {2: 1.5, 4: 2.9, 8: 8.0}  # of the outermost level, in root mean squares: about where the error is least
HEADER = np.dtype([("half_step", "<f4"), ("columns", "<u4"), ("bits", "u1")])  # of each packed row


def quantised(rows: Array, bits: Bits) -> Array:
    """Scaled so that each row's product with its original is unchanged."""
    if not rows.size:
        return rows
    top = 2**bits - 1
    reach = np.minimum(REACH[bits] * np.sqrt(np.mean(rows * rows, axis=1)), np.abs(rows).max(axis=1))
    odd = 2 * _codes(rows, reach / top, bits) - np.float32(top)
    return odd * (np.vecdot(rows, rows) / np.maximum(np.vecdot(odd, rows), 1e-30))[:, None].astype(np.float32)


def packed(rows: Array) -> Array | None:
    """As bytes, if the rows are quantised."""
    for bits in get_args(Bits) if rows.ndim == 2 and rows.size and rows.dtype == np.float32 else ():
        if _is_close(unpacked(_packed(rows[:1], bits)), rows[:1]) and _is_close(
            unpacked(whole := _packed(rows, bits)), rows
        ):
            return whole
    return None


def unpacked(content: Array) -> Array:
    header = np.ascontiguousarray(content[:, : HEADER.itemsize]).view(HEADER)[:, 0]
    columns, bits = int(header["columns"][0]), int(header["bits"][0])
    if bits not in get_args(Bits) or -(-columns * bits // 8) != content.shape[1] - HEADER.itemsize:
        raise ValueError("a quantised matrix is not as its header says")
    codes = np.arange(256)[:, None] >> np.arange(0, 8, bits) & 2**bits - 1
    levels = (2 * codes + 1 - 2**bits).astype(np.float32)  # of each byte's values
    rows = np.empty((len(content), columns), np.float32)
    for row, octets, half_step in zip(rows, content[:, HEADER.itemsize :], header["half_step"]):
        row[:] = (levels * half_step).take(octets, axis=0).ravel()[:columns]
    return rows


def _packed(rows: Array, bits: int) -> Array:
    header = np.zeros(len(rows), HEADER)
    header["half_step"], header["columns"], header["bits"] = (
        np.abs(rows).max(axis=1) / (2**bits - 1),
        rows.shape[1],
        bits,
    )
    codes = np.pad(
        _codes(rows, header["half_step"], bits).astype(np.uint8), [(0, 0), (0, -rows.shape[1] % (8 // bits))]
    )
    octets = sum(codes[:, place :: 8 // bits] << place * bits for place in range(8 // bits))
    return np.hstack([header.view(np.uint8).reshape(len(rows), -1), octets])


def _codes(rows: Array, half_steps: Array, bits: int) -> Array:
    steps = 2 * np.maximum(half_steps, 1e-30)[:, None]
    return np.clip(np.floor(rows / steps) + 2 ** (bits - 1), 0, 2**bits - 1).astype(np.float32)


def _is_close(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=1e-5, atol=0)
