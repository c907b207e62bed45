"""ASVspoof's files: protocols and keys of any edition, a countermeasure's scores, and a verifier's."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError, some
from phasevox.io.text import read_lines
from phasevox.scoring.tandem import VerifierErrors

CLASSES = {"bonafide": True, "bona-fide": True, "human": True, "spoof": False}
OTHER_PHASES = {"progress", "hidden", "hidden_track"}  # of 2021's keys, whose results are on `eval`
VERIFIER_CLASSES = "target", "nontarget", "spoof"
FORM = "speaker utterance ... attack bonafide|spoof"
UNKNOWN = "-"


class Key(NamedTuple):
    speaker: str
    attack: str
    is_genuine: bool


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Without a header."""
    for place, (number, line) in enumerate(read_lines(path)):
        if place or not re.search(r"(?i)\b(file_?name|utterance|label|score)\b", line):
            yield (
                number,
                [
                    word.strip('"')
                    for word in re.split(r"\s*[,;]\s*" if len(line.split()) == 1 or ", " in line else r"\s+", line)
                ],
            )


def is_protocol(path: Path) -> bool:
    """Whether it says genuine or spoofed, where a trial list says target or not."""
    rows = [{word.lower() for word in words[1:]} for _, words in itertools.islice(_rows(path), 50)]
    return bool(rows) and all(row & CLASSES.keys() and not row & {"target", "nontarget"} for row in rows)


def read_protocol(path: Path, *, only_evaluated: bool = False) -> dict[str, Key]:
    """`speaker utterance ... attack class ...`, or `utterance class`.

    only_evaluated : leave out 2021's other phases.
    """
    keys: dict[str, Key] = {}
    for number, words in _rows(path):
        places = [place for place, word in enumerate(words) if place and word.lower() in CLASSES]
        if not places:
            raise InputError(f"{path}:{number}: expected `{FORM}`, but found `{' '.join(words):.200}`")
        speaker, utterance = words[:2] if places[-1] > 1 else (UNKNOWN, words[0])
        is_genuine = CLASSES[words[places[-1]].lower()]
        if utterance in keys:
            raise InputError(f"{path}:{number}: {utterance} is there twice; keep one")
        if not (only_evaluated and OTHER_PHASES.intersection(words)):
            keys[utterance] = Key(
                speaker, UNKNOWN if is_genuine or places[-1] < 3 else words[places[-1] - 1], is_genuine
            )
    if not keys:
        raise InputError(f"{path}: is empty")
    return keys


def format_protocol(keys: dict[str, Key]) -> str:
    """As in 2019."""
    lines = (
        f"{key.speaker} {name} - {key.attack} {'bonafide' if key.is_genuine else 'spoof'}\n"
        for name, key in sorted(keys.items())
    )
    return "".join(lines)


def read_detection_scores(path: Path, utterances: Sequence[str]) -> Array:
    """Of these utterances, from lines that start with one and end with its score."""
    scores: dict[str, float] = {}
    for number, words in _rows(path):
        if (
            utterance := re.sub(r"\.(flac|wav)$", "", words[0]) if words[0] not in scores else ""
        ) in scores or not utterance:
            raise InputError(f"{path}:{number}: {words[0]} is there twice; keep one")
        scores[utterance] = scores[words[0]] = _score(path, number, words)
    if missing := [name for name in utterances if name not in scores]:
        raise InputError(
            f"{path}: has no score for {len(missing)} of the {len(utterances)} utterances: {some(missing)}"
        )
    return np.array([scores[name] for name in utterances])


def format_detection_scores(utterances: Sequence[str], scores: Array) -> str:
    return "".join(f"{name} {score:.7g}\n" for name, score in zip(utterances, scores.tolist()))


def read_verifier(path: Path) -> VerifierErrors:
    """From lines that end `target|nontarget|spoof score`."""
    scores: dict[str, list[float]] = {name: [] for name in VERIFIER_CLASSES}
    for number, words in _rows(path):
        if len(words) < 2 or words[-2].lower() not in scores:
            raise InputError(f"{path}:{number}: expected a line that ends `target|nontarget|spoof score`")
        scores[words[-2].lower()].append(_score(path, number, words))
    if absent := [name for name in scores if not scores[name]]:
        raise InputError(f"{path}: has no {absent[0]} trials, which the t-DCF needs")
    return VerifierErrors.of(*map(np.array, scores.values()))


def _score(path: Path, number: int, words: Sequence[str]) -> float:
    try:
        score = float(words[-1])
    except ValueError:
        score = math.nan
    if len(words) < 2 or not math.isfinite(score):
        raise InputError(
            f"{path}:{number}: expected a finite score such as -1.25 last, but found `{' '.join(words):.200}`"
        )
    return score
