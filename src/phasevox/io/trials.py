"""Trial lists and score files. We write `model test target|nontarget` and `model test score`, and read any layout.

They can run to millions of lines, so they are read a few megabytes at a time into arrays.
"""

import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from phasevox.compute import Array, blocks
from phasevox.errors import InputError, some
from phasevox.io.columns import EMPTY, Columns, Layout, Value, find_layout, label_of
from phasevox.io.text import MAX_LINE, open_text, raw_lines, too_long
from phasevox.io.words import Words, split
from phasevox.scoring.trials import Pairs, Trials

OUR_SCORES = ("model,test,score",)
CHUNK = 2**20
COMPLAINTS = {
    "label": "is neither `target` nor `nontarget`, nor another word for them such as 1 or 0",
    "score": "is not a finite number such as -1.25",
}


def read_trials(path: Path, columns: Columns = ()) -> Trials:
    pairs, values = _read_pairs(path, "label", columns)
    return Trials(pairs.models, pairs.tests, pairs.model, pairs.test, values == 1)


def read_scores(path: Path, columns: Columns = ()) -> tuple[Pairs, Array]:
    return _read_pairs(path, "score", columns)


def scores_of(trials: Pairs, trials_path: Path, path: Path, columns: Columns = ()) -> Array:
    """The score of every trial, joined by key. Scores of other pairs may be there too."""
    pairs, scores = read_scores(path, columns)
    at = pairs.find(trials)
    if len(missing := np.flatnonzero(at < 0)):
        first = trials.name(missing[0])
        raise InputError(
            f"{path}: has no score for {len(missing)} of the {len(trials)} trials, such as `{first}` "
            f"({place_of(trials_path, first)})"
        )
    return scores[at]


def require_known(
    pairs: Pairs, path: Path, side: Literal["model", "test"], known: Container[str], where: object
) -> None:
    names, codes = (pairs.models, pairs.model) if side == "model" else (pairs.tests, pairs.test)
    if missing := [name for name in names if name not in known]:
        first = pairs.name(int(np.argmax(codes == names.index(missing[0]))))
        raise InputError(f"{place_of(path, first)}: {side} {some(missing)} not found in {where}")


def place_of(path: Path, pair: str) -> str:
    """Where a pair is in a list; for messages, so that line numbers need not be kept."""
    model, test = (re.escape(name).replace("_", "[_ ]") for name in pair.split(" ", 1))
    pattern = re.compile(rf'(?<![^\s,;"]){model}[\s,;"]+{test}(?![^\s,;"])')
    with open_text(path) as file:
        return next((f"{path}:{number}" for number, line in enumerate(file, 1) if pattern.search(line)), str(path))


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


def _read_pairs(path: Path, value: Value, columns: Columns) -> tuple[Pairs, Array]:
    texts, ahead = itertools.tee(_texts(path))
    layout = find_layout(path, ahead, value, columns)
    del ahead  # or every chunk would be kept for it
    indexes: list[dict[bytes, int]] = [defaultdict(itertools.count().__next__) for _ in range(3)]
    chunks, bad_word = [], None
    for lines, (model_words, test_words, words, *sides) in _columns(path, texts, layout, value):
        values = words.mapped(_label, float) if value == "label" else _numbers(words, layout)
        if bad_word is None and not np.isfinite(values).all():
            bad_word = words[int(np.isfinite(values).argmin())].decode().replace(EMPTY, "")[:60]
        model, test = (
            model_words.mapped(indexes[0].__getitem__, np.int32),
            test_words.mapped(indexes[1].__getitem__, np.int32),
        )
        side = sides[0].mapped(lambda word: indexes[2][word.lower()], np.int32) if sides else np.empty(0, np.int32)
        chunks.append((lines, values, model, test, side))
    if not indexes[0]:
        raise InputError(f"{path}: is empty")
    lines, values, model, test, side = map(np.concatenate, zip(*chunks))
    del chunks
    if bad_word is not None:
        bad = lines[~np.isfinite(values)]
        raise InputError(
            f"{path}:{bad[0]}: '{bad_word}' {COMPLAINTS[value]} ({len(bad)} of {len(lines)} lines are affected)"
        )
    models, model = _sorted_names(_names(indexes[0]), model)
    tests, test = _sorted_names(*_with_sides(_names(indexes[1]), test, _names(indexes[2]), side))
    for names, codes in ((models, model), (tests, test)):
        if names[0].startswith(EMPTY):
            raise InputError(f"{path}:{lines[np.argmax(codes == 0)]}: an id is missing")
    narrowest = np.min_scalar_type(max(len(models), len(tests)))  # up to 16 bits, NumPy sorts in linear time
    order = np.lexsort((test.astype(narrowest), model.astype(narrowest)))
    pairs = Pairs(models, tests, model.take(order), test.take(order))
    if len(repeated := np.flatnonzero((np.diff(pairs.model) == 0) & (np.diff(pairs.test) == 0))):
        first, second = sorted(lines[order[repeated[0] : repeated[0] + 2]])
        raise InputError(
            f"{path}:{second}: `{pairs.name(repeated[0])}` is already on line {first} "
            f"({len(repeated)} of {len(lines)} lines are repeats); keep one of each"
        )
    return pairs, values.take(order)


def _label(word: bytes) -> float:
    label = label_of(word.decode())
    return np.nan if label is None else label


def _numbers(words: Words, layout: Layout) -> Array:
    def number(word: bytes) -> float:
        try:
            return float(word.replace("−".encode(), b"-"))
        except ValueError:
            return np.nan

    if layout.has_decimal_comma:
        words = dataclasses.replace(words, data=words.data.replace(b",", b"."))
    try:
        return words.as_json_numbers()
    except msgspec.DecodeError:
        return words.mapped(number, float)


def _names(words: Iterable[bytes]) -> list[str]:
    names = [word.decode() for word in words]
    return [name[1:-1] for name in names] if all(re.fullmatch('".+"', name) for name in names) else names


def _with_sides(segments: list[str], segment: Array, sides: list[str], side: Array) -> tuple[list[str], Array]:
    """A test is `segment-side` only in a list that tries both sides of some segment."""
    if len(sides) < 2:
        return segments, segment
    tried, test = np.unique(segment.astype(np.int64) * len(sides) + side, return_inverse=True)
    if len(tried) == len(segments):
        return segments, segment
    return [f"{segments[code // len(sides)]}-{sides[code % len(sides)]}" for code in tried.tolist()], test


def _sorted_names(names: list[str], codes: Array) -> tuple[list[str], Array]:
    order = sorted(range(len(names)), key=names.__getitem__)
    return [names[number] for number in order], np.argsort(order).astype(np.int32).take(codes)


def _texts(path: Path) -> Iterator[str]:
    """The file in chunks of whole lines."""
    with open_text(path) as file:
        while text := file.read(CHUNK):
            rest = file.readline(MAX_LINE)
            if len(rest) == MAX_LINE:
                lengths = enumerate(map(len, raw_lines(path)), 1)  # lines are counted only now, since that is slow
                raise too_long(path, next(number for number, length in lengths if length >= MAX_LINE))
            yield text + rest


def _columns(path: Path, texts: Iterable[str], layout: Layout, value: Value) -> Iterator[tuple[Array, list[Words]]]:
    """Each chunk's line numbers, models, tests, values and any sides, without a Python loop over its lines."""
    places = [place for place in layout.places if place is not None]
    has_free_tail = value == "label" and layout.places.value == max(places)  # as in Kaldi's SRE lists
    next_line = 1 + layout.lines_above
    for number, text in enumerate(texts):
        if not number:
            text = "".join(text.split("\n", layout.lines_above)[layout.lines_above :])
        data = f"\n{layout.words(text)}\n".encode()
        starts, ends, first_word = split(data)
        fields = np.diff(first_word)
        is_wrong = (fields <= max(places)) | ((fields > layout.width) & (not has_free_tail))
        if len(wrong := np.flatnonzero((fields > 0) & is_wrong)):
            form = layout.form("target|nontarget" if value == "label" else value)
            found = text.split("\n")[wrong[0]].strip()[:200]
            raise InputError(f"{path}:{next_line + wrong[0]}: expected `{form}`, but found `{found}`")
        if len(rows := np.flatnonzero(fields)):
            firsts = first_word.take(rows)
            columns = [Words(data, starts[place:].take(firsts), ends[place:].take(firsts)) for place in places]
            yield (next_line + rows).astype(np.int32), columns
        next_line += len(fields) - 1
