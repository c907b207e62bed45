"""Deciding on many files: a row for each, on every core."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from phasevox.engine.command import cores, explain, say
from phasevox.errors import InputError, some
from phasevox.io.audio_source import AUDIO_SUFFIXES
from phasevox.io.tree import files_under

T = TypeVar("T")
_decide: Callable[[Path], Any]  # of the batch that is running, which forked workers inherit with its model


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


def each_decided(files: Sequence[Path], decide: Callable[[Path], T]) -> Iterator[tuple[Path, T | str]]:
    """In order: each file's result, or why it has none."""
    global _decide
    _decide = decide
    yield files[0], _attempt(files[0])  # here, so that what it loads and compiles is loaded once
    if not files[1:]:
        return
    from tqdm import tqdm

    pool = ProcessPoolExecutor(min(cores(), len(files) - 1), multiprocessing.get_context("fork"))
    try:
        results = pool.map(_attempt, files[1:])
        yield from zip(
            files[1:],
            tqdm(results, initial=1, total=len(files), unit="file", leave=False, disable=not sys.stderr.isatty()),
        )
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(file: Path) -> Any:
    try:
        return _decide(file)
    except (InputError, OSError) as error:
        return str(explain(error)).removeprefix(f"{file}: ")
