"""Pronunciation lexicons in Kaldi's or the CMU form: `word unit unit ...`."""

import re
from pathlib import Path

from phasevox.errors import InputError
from phasevox.io.text import read_lines


def read_lexicon(path: Path) -> dict[str, list[list[str]]]:
    """Each word, case-folded, with its pronunciations. A word may repeat, with or without `(2)` after it."""
    lexicon: dict[str, list[list[str]]] = {}
    for number, line in read_lines(path):
        if line.startswith(";;;"):
            continue
        word, *units = line.partition(" #")[0].split()
        if not units:
            raise InputError(f"{path}:{number}: expected `word unit unit ...`, but found only `{line[:200]}`")
        pronunciations = lexicon.setdefault(re.sub(r"(?<=.)\(\d+\)$", "", word).casefold(), [])
        if units not in pronunciations:
            pronunciations.append(units)
    if not lexicon:
        raise InputError(f"{path}: is empty")
    return lexicon
