"""Millions of words as arrays, with a Python object only for each different one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from phasevox.compute import Array, blocks

BYTES_AT_ONCE = 2**23
KEPT_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], "<u8")
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads a product's top bits evenly


@dataclass(frozen=True)
class Words:
    data: bytes  # which goes on for 8 bytes after the last word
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
            values: Array = np.empty(len(twin), kind)
            values[distinct] = np.fromiter(map(function, _as_bytes(cells[:, distinct])), kind, len(distinct))
            results.append(values[twin])
        return np.concatenate(results)

    def as_json_numbers(self) -> Array:
        """Raises msgspec.DecodeError unless each is one."""
        numbers = []
        for cells in self._cells():
            text = np.vstack([cells, np.full(cells.shape[1], ord(","), "<u8")]).T.tobytes().translate(None, b"\0")
            numbers += msgspec.json.decode(b"[%s]" % text[:-1], type=list[float])
        if len(numbers) != len(self.starts):
            raise msgspec.DecodeError("a word holds a comma")
        return np.fromiter(numbers, float, len(numbers))

    def _cells(self) -> Iterator[Array]:
        """(cells, words), a block of words at a time: each word in cells of 8 bytes, filled up with zeros."""
        at_each_byte = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        lengths = self.ends - self.starts
        for block in blocks(len(lengths), BYTES_AT_ONCE // int(lengths.max()) + 1):
            offsets = np.arange(0, lengths[block].max(), 8)[:, None]
            places = np.minimum(self.starts[block] + offsets, len(at_each_byte) - 1)
            yield at_each_byte[places] & KEPT_BYTES.take(lengths[block] - offsets, mode="clip")


def _twins(cells: Array) -> Array:
    """For each word, one that is the same: the last with its hash or, if that is another word, itself."""
    numbers = np.arange(cells.shape[1])
    hashes = (cells * np.cumprod(np.full(len(cells), MIXER))[:, None]).sum(axis=0)
    bits = len(numbers).bit_length() + 1
    slots = ((hashes ^ hashes >> np.uint64(32)) * MIXER >> np.uint64(64 - bits)).view(np.int64)
    last = np.empty(2**bits, np.int64)
    last[slots] = numbers
    twin = last[slots]
    return np.where((cells.take(twin, axis=1) == cells).all(axis=0), twin, numbers)


def _as_bytes(cells: Array) -> list[bytes]:
    return np.ascontiguousarray(cells.T).view(f"S{8 * len(cells)}").ravel().tolist()
