"""Deciding on many files: a row for each, on every core."""

import itertools
import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from phasevox.engine.command import cores, explain, say
from phasevox.errors import InputError, some
from phasevox.io.audio_source import AUDIO_SUFFIXES
from phasevox.io.tree import files_under

Row = dict[str, Any] | str  # a file's result, or why it has none
Decide = Callable[[Sequence[Path]], Iterable[dict[str, Any] | InputError | OSError]]

FILES_A_TURN = 8
_decide: Decide  # of the batch that is running, which forked workers inherit with its model


def audio_files(named: Sequence[Path]) -> list[Path]:
    """Each file as it is named, and the audio under each folder."""
    files = []
    for path in named:
        found = list(files_under(path)) if path.is_dir() else [path]
        audio = [file for file in found if file is path or file.suffix.lower() in AUDIO_SUFFIXES]
        if not audio:
            raise InputError(f"{path}: has no audio")
        if others := sorted(set(found) - set(audio)):
            say(f"{len(others)} files are not audio by their names, and are ignored: {some(others, 3)}")
        files += audio
    return files


def each_decided(files: Sequence[Path], decide: Decide) -> list[tuple[Path, Row]]:
    global _decide
    _decide = decide
    rows = _rows(files[:1])  # here, so that what it loads and compiles is loaded once
    size = min(FILES_A_TURN, -(-len(files) // cores()))
    if turns := [files[start : start + size] for start in range(1, len(files), size)]:
        from tqdm import tqdm

        pool = ProcessPoolExecutor(min(cores(), len(turns)), multiprocessing.get_context("fork"))
        try:
            results = itertools.chain.from_iterable(pool.map(_rows, turns))
            rows += tqdm(results, initial=1, total=len(files), unit="file", leave=False, disable=None)
        finally:
            pool.shutdown(cancel_futures=True)
    return list(zip(files, rows))


def _rows(files: Sequence[Path]) -> list[Row]:
    return [
        str(explain(result)).removeprefix(f"{file}: ") if isinstance(result, Exception) else result
        for file, result in zip(files, _decide(files))
    ]
