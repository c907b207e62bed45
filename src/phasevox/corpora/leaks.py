"""The leaks that names and paths show. check_leaks compares the samples, once they have been read."""

from collections.abc import Iterable, Sequence

import numpy as np

from phasevox.corpora.corpus import Clip, Corpus
from phasevox.errors import InputError, some
from phasevox.io.audio_source import parse_entry


def refuse_plain_leaks(corpus: Corpus) -> None:
    tests = {clip.id: (clip.audio, clip.segment) for clip in corpus.test}
    both = [(clip.id, clip.id) for clip in corpus.enroll if tests.get(clip.id) == (clip.audio, clip.segment)]
    for condition in corpus.conditions.values() if both else ():
        if tried := [test for _, test in condition.tried(both)]:
            raise InputError(
                f"the test {some(tried)} is part of the model that it is tried against, which would flatter the "
                "result; enrol on other utterances, in a data directory of their own, or name utterances as the models"
            )

    used = set().union(*(condition.utterances for condition in corpus.conditions.values()))
    tested = set().union(*(condition.trials.tests for condition in corpus.conditions.values()))
    background = [*corpus.train, *corpus.dev]
    if leaked := overlapping(background, (clip for clip in corpus.test if clip.id in tested)):
        raise InputError(f"the background holds test speech ({some(sorted(leaked))}); nothing may be trained on that")
    evaluated = [clip for clip in (*corpus.enroll, *corpus.test) if clip.id in used]
    speakers, renamed = {clip.speaker for clip in evaluated}, overlapping(background, evaluated)
    if shared := sorted({clip.speaker for clip in background if clip.speaker in speakers or clip.id in renamed}):
        raise InputError(
            f"the background has evaluation speakers too ({some(shared)}), which would flatter the result; "
            "remove them, rename other people, or give no background"
        )


def overlapping(clips: Sequence[Clip], others: Iterable[Clip]) -> set[str]:
    """The clips that hold some of the others' audio."""
    spans: dict[object, list[tuple[float, float]]] = {}
    for clip in others if clips else ():
        spans.setdefault(parse_entry(clip.audio), []).append(_span(clip))

    def overlaps(clip: Clip) -> bool:
        start, end = _span(clip)
        return any(start < last and first < end for first, last in spans.get(parse_entry(clip.audio), ()))

    return {clip.id for clip in clips if overlaps(clip)}


def _span(clip: Clip) -> tuple[float, float]:
    _, start, end = clip.segment or ("", 0, -1)
    return start, np.inf if end == -1 else end
