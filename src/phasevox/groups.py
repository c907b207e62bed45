"""Sorting things into groups, and taking from groups fairly."""

import itertools
from collections.abc import Callable, Iterable, Iterator


def grouped[T, Key](items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """Groups and their members keep the order that they came in."""
    groups: dict[Key, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def in_turn[T](groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on."""
    return (item for turn in itertools.zip_longest(*groups) for item in turn if item is not None)
