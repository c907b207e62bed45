"""Trial lists (`model test target|nontarget`) and score files (`model test score`).

They can run to millions of lines, so they are read a few megabytes at a time into arrays.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.errors import InputError, some
from phasevox.io.text import MAX_LINE, open_text, too_long
from phasevox.scoring.trials import Pairs, Trials

LABELS = {b"target": 1.0, b"nontarget": 0.0, b"non-target": 0.0}
CHUNK = 2**20


def read_trials(path: Path) -> Trials:
    """Columns after the third, as in Kaldi's SRE lists, are ignored."""

    def labels(words: list[bytes]) -> Array:
        known = {word: LABELS.get(word.lower(), np.nan) for word in set(words)}
        return np.fromiter(map(known.__getitem__, words), float, len(words))

    pairs, values = _read_pairs(path, "target|nontarget", labels, "is neither `target` nor `nontarget`", extra=True)
    return Trials(pairs.models, pairs.tests, pairs.model, pairs.test, values == 1)


def read_scores(path: Path) -> tuple[Pairs, Array]:
    def number(word: bytes) -> float:
        try:
            return float(word)
        except ValueError:
            return np.nan

    def numbers(words: list[bytes]) -> Array:
        try:
            return np.fromiter(map(float, words), float, len(words))
        except ValueError:
            return np.array([number(word) for word in words])

    return _read_pairs(path, "score", numbers, "is not a finite number such as -1.25", extra=False)


def scores_of(trials: Pairs, trials_path: Path, path: Path) -> Array:
    """The score of every trial, joined by key. Scores of other pairs may be there too."""
    pairs, scores = read_scores(path)
    at = pairs.find(trials)
    if len(missing := np.flatnonzero(at < 0)):
        first = trials.name(missing[0])
        raise InputError(
            f"{path}: has no score for {len(missing)} of the {len(trials)} trials, such as `{first}` "
            f"({trials_path}:{line_of(trials_path, first)})"
        )
    return scores[at]


def require_known(
    pairs: Pairs, path: Path, side: Literal["model", "test"], known: Container[str], where: object
) -> None:
    names, codes = (pairs.models, pairs.model) if side == "model" else (pairs.tests, pairs.test)
    if missing := [name for name in names if name not in known]:
        first = pairs.name(int(np.argmax(codes == names.index(missing[0]))))
        raise InputError(f"{path}:{line_of(path, first)}: {side} {some(missing)} not found in {where}")


def line_of(path: Path, pair: str) -> int:
    """Where a pair is in a list; for messages, so that line numbers need not be kept."""
    with open_text(path) as file:
        return next(number for number, line in enumerate(file, 1) if line.encode().split()[:2] == pair.encode().split())


def _write_pairs(path: Path, pairs: Pairs, values: Array, layout: str) -> None:
    models, tests = np.array(pairs.models, object), np.array(pairs.tests, object)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for block in blocks(len(pairs), 2**16):
            fields = np.column_stack([models[pairs.model[block]], tests[pairs.test[block]], values[block]])
            file.write((f"%s %s {layout}\n" * len(fields)) % tuple(fields.ravel().tolist()))


def write_trials(path: Path, trials: Trials) -> None:
    _write_pairs(path, trials, np.array(["nontarget", "target"], object)[trials.is_target.view(np.uint8)], "%s")


def write_scores(path: Path, pairs: Pairs, scores: Array) -> None:
    _write_pairs(path, pairs, scores, "%.7g")


def _read_pairs(
    path: Path, third: str, convert: Callable[[list[bytes]], Array], complaint: str, *, extra: bool
) -> tuple[Pairs, Array]:
    indexes: list[dict[bytes, int]] = [defaultdict(itertools.count().__next__) for _ in range(2)]
    chunks, bad_word = [], None
    for lines, (*keys, words) in _columns(path, f"model test {third}", extra):
        values = convert(words)
        if bad_word is None and not np.isfinite(values).all():
            bad_word = words[int(np.isfinite(values).argmin())].decode()[:60]
        codes = [np.fromiter(map(index.__getitem__, own), np.int32, len(own)) for index, own in zip(indexes, keys)]
        chunks.append((lines, values, *codes))
    if not indexes[0]:
        raise InputError(f"{path}: is empty")
    lines, values, model, test = map(np.concatenate, zip(*chunks))
    del chunks
    if bad_word is not None:
        bad = lines[~np.isfinite(values)]
        raise InputError(f"{path}:{bad[0]}: '{bad_word}' {complaint} ({len(bad)} of {len(lines)} lines are affected)")

    (models, model), (tests, test) = _sorted_names(indexes[0], model), _sorted_names(indexes[1], test)
    order = np.argsort(model.astype(np.int64) * len(tests) + test)
    pairs = Pairs(models, tests, model[order], test[order])
    if len(repeated := np.flatnonzero((np.diff(pairs.model) == 0) & (np.diff(pairs.test) == 0))):
        first, second = sorted(lines[order[repeated[0] : repeated[0] + 2]])
        raise InputError(
            f"{path}:{second}: `{pairs.name(repeated[0])}` is already on line {first} "
            f"({len(repeated)} of {len(lines)} lines are repeats); keep one of each"
        )
    return pairs, values[order]


def _sorted_names(index: dict[bytes, int], codes: Array) -> tuple[list[str], Array]:
    names = sorted(index)
    return [name.decode() for name in names], np.argsort([index[name] for name in names]).astype(np.int32)[codes]


def _columns(path: Path, form: str, extra: bool) -> Iterator[tuple[Array, list[list[bytes]]]]:
    """The line numbers and first three columns of each chunk's lines, without a Python loop over them."""
    next_line = 1
    with open_text(path) as file:
        while text := file.read(CHUNK):
            rest = file.readline(MAX_LINE)
            if len(rest) == MAX_LINE:
                raise too_long(path, next_line + text.count("\n"))
            data = f"\n{text}{rest}\n".encode()
            octets = np.frombuffer(data, np.uint8)
            space = (octets == 32) | (octets - 9 < 5)  # what bytes.split() splits at
            first_word = np.searchsorted(np.flatnonzero(space[:-1] > space[1:]), np.flatnonzero(octets == 10))
            fields = np.diff(first_word)
            if len(wrong := np.flatnonzero((fields > 0) & (fields < 3 if extra else fields != 3))):
                found = data.split(b"\n")[wrong[0] + 1].decode().strip()[:200]
                raise InputError(f"{path}:{next_line + wrong[0]}: expected `{form}`, but found `{found}`")
            rows, words = np.flatnonzero(fields), data.split()
            if len(words) > 3 * len(rows):
                words = np.array(words, object)[first_word[rows, None] + np.arange(3)].ravel().tolist()
            yield (next_line + rows).astype(np.int32), [words[column::3] for column in range(3)]
            next_line += len(fields) - 1
