"""Millions of words as arrays, with a Python object only for each different one."""

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from phasevox.compute import Array, blocks

BYTES_AT_ONCE = 2**23
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads a product's top bits evenly


@dataclass(frozen=True)
class Words:
    data: bytes
    starts: Array
    ends: Array

    def __getitem__(self, number: int) -> bytes:
        return self.data[self.starts[number] : self.ends[number]]

    def mapped(self, function: Callable[[bytes], float], kind: type) -> Array:
        """The function is called about once for each different word."""
        results = []
        for cells in self._cells():
            twin = _twins(cells)
            distinct = np.flatnonzero(twin == np.arange(len(twin)))
            words = cells[distinct].view(f"S{cells[0].nbytes}").ravel().tolist()
            values: Array = np.empty(len(twin), kind)
            values[distinct] = np.fromiter(map(function, words), kind, len(words))
            results.append(values.take(twin))
        return np.concatenate(results)

    def as_json_numbers(self) -> Array:
        """Raises msgspec.DecodeError unless each is one."""
        numbers = []
        for cells in self._cells(spare=1):
            text = cells.view(np.uint8)
            text += (text == 0) * np.uint8(ord(" "))
            text[:-1, -1] = ord(",")
            numbers += msgspec.json.decode(b"[%s]" % text.data, type=list[float])
        if len(numbers) != len(self.starts):
            raise msgspec.DecodeError("a word holds a comma")
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # twice as fast as NumPy's own ways

    def _cells(self, spare: int = 0) -> Iterator[Array]:
        """(words, cells), a block at a time: each word in cells of 8 bytes, filled up with `spare` zeros or more."""
        lengths = self.ends - self.starts
        longest = int(lengths.max())
        padded = self.data + bytes(longest + spare + 8)
        for block in blocks(len(lengths), BYTES_AT_ONCE // longest + 1):
            width = 8 * math.ceil((lengths[block].max() + spare) / 8)
            cells = _stretches(padded, self.starts[block], width)
            cells &= _stretches(b"\xff" * width + bytes(width), width - lengths[block], width)
            yield cells


def split(data: bytes) -> tuple[Array, Array, Array]:
    """Where each word starts and ends, and how many come before each newline. The data starts and ends with one."""
    octets = np.frombuffer(data, np.uint8)
    spaces = np.flatnonzero((octets == 32) | (octets - 9 < 5))  # what bytes.split() splits at
    starts, ends = spaces[:-1] + 1, spaces[1:]
    is_word = starts < ends
    newlines = np.flatnonzero(octets.take(spaces) == 10)
    return starts[is_word], ends[is_word], newlines - np.searchsorted(np.flatnonzero(~is_word), newlines)


def _stretches(data: bytes, starts: Array, width: int) -> Array:
    """`width` bytes from each start, as a row of 8-byte cells."""
    at_each_byte = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    return at_each_byte[starts].view(np.uint64).reshape(len(starts), -1)


def _twins(cells: Array) -> Array:
    """For each word, one that is the same: the last with its hash or, if that is another word, itself."""
    count, width = cells.shape
    hashes = cells @ np.cumprod(np.full(width, MIXER))
    bits = count.bit_length() + 1
    slots = ((hashes ^ hashes >> np.uint64(32)) * MIXER >> np.uint64(64 - bits)).view(np.int64)
    last = np.empty(2**bits, np.int64)
    last[slots] = np.arange(count)
    twin = last.take(slots)
    unlike = np.flatnonzero(cells.take(twin, axis=0) != cells) // width
    twin[unlike] = unlike
    return twin
