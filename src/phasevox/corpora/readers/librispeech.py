"""LibriSpeech, in which a reader is a speaker and a chapter a session."""

import argparse
import functools
import itertools
from collections.abc import Sequence
from pathlib import Path

from phasevox.corpora.corpus import (
    Clip,
    Condition,
    Corpus,
    all_against_all,
    by_session,
    by_speaker,
)
from phasevox.corpora.reader import Option, Reader, absolute
from phasevox.corpora.readers.download import OPENSLR, download_librispeech
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, suggestion
from phasevox.io.audio import duration
from phasevox.io.audio_source import AudioFile
from phasevox.io.text import read_lines

BACKGROUND = ("train-clean-5", "dev-other", "test-other")  # what --download fetches: 16 hours, 1 GB
FROM_MP3 = "LibriSpeech was made from MP3 recordings, which disturbs phase. A chapter stands for a recording session."


@functools.cache
def seconds(clip: Clip) -> float:
    if (length := duration(clip.audio)) is None:
        raise InputError(f"{clip.audio}: cannot be read, and the protocol depends on its length; replace or remove it")
    return length


def up_to(limit: float, clips: Sequence[Clip]) -> list[Clip]:
    """The first clips, including the one that reaches the limit in seconds."""
    starts = itertools.accumulate(map(seconds, clips), initial=0)
    return [clip for clip, start in zip(clips, starts) if start < limit]


def first_lasting(count: int, least: float, most: float, clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if least <= seconds(clip) <= most][:count]


def across_sessions(clips: Sequence[Clip]) -> dict[str, Condition]:
    """About 20 s of a reader's first chapter enrol; short utterances of the other chapters test."""
    readers = {reader: list(by_session(read).values()) for reader, read in by_speaker(clips).items()}
    models = {reader: up_to(20, chapters[0]) for reader, chapters in readers.items() if len(chapters) > 1}
    tests = [clip for chapters in readers.values() for read in chapters[1:] for clip in first_lasting(10, 2.5, 6, read)]
    return {"sessions": all_against_all(models, tests)}


def by_length(clips: Sequence[Clip]) -> dict[str, Condition]:
    """Two minutes of a chapter, or one utterance, against utterances of about 10 s."""

    def allowed(model: Clip, test: Clip) -> bool:
        return model.gender == test.gender and model.session != test.session

    chapters = by_session(clips)
    tests = [clip for read in chapters.values() for clip in first_lasting(6, 7, 15, read)]
    long = {name: up_to(120, read) for name, read in chapters.items() if sum(map(seconds, read)) >= 60}
    return {
        "long": all_against_all(long, tests, allowed),
        "10sec": all_against_all({clip.id: [clip] for clip in tests}, tests, allowed),
    }


def read_genders(path: Path) -> dict[str, str]:
    rows = (line.split("|") for _, line in read_lines(path) if not line.startswith(";"))
    return {row[0].strip(): row[1].strip().lower() for row in rows if len(row) > 1}


def read_part(part: Path, genders: dict[str, str]) -> list[Clip]:
    texts = dict(line.partition(" ")[::2] for path in part.glob("*/*/[0-9]*.trans.txt") for _, line in read_lines(path))
    # Where a copy has both, the original FLAC is used.
    audio = {path.stem: path for suffix in ("wav", "flac") for path in part.glob(f"*/*/[0-9]*-*-*.{suffix}")}
    readers = {key: key.split("-")[0] for key in audio}
    if unknown := sorted(set(readers.values()) - genders.keys()):
        raise InputError(f"{part.parent / 'SPEAKERS.TXT'}: has no line for reader {unknown[0]} of {part.name}")
    return [
        Clip(key, who, AudioFile(audio[key]).entry(), genders[who], texts.get(key, ""), session=key.rpartition("-")[0])
        for key, who in readers.items()
    ]


def read_librispeech(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    inner, eval_part = args.corpus_dir / "LibriSpeech", args.eval_part
    directory = inner if inner.is_dir() else args.corpus_dir
    if args.download:
        download_librispeech([eval_part, *BACKGROUND], directory, args.download_from)
    if not (directory / "SPEAKERS.TXT").is_file():
        raise InputError(
            f"{directory}: has no SPEAKERS.TXT; give the folder that holds it and the parts, or --download"
        )
    genders = read_genders(directory / "SPEAKERS.TXT")
    parts = {part.name: clips for part in sorted(directory.iterdir()) if (clips := read_part(part, genders))}
    if eval_part not in parts:
        raise InputError(
            f"{directory}: has no part {eval_part} to evaluate (--eval-part); {suggestion(eval_part, parts)}"
        )
    evaluated = parts.pop(eval_part)
    readers = {clip.speaker for clip in evaluated}
    # The small parts repeat utterances of the large ones, even of the one that is evaluated.
    background = {clip.id: clip for clips in parts.values() for clip in clips if clip.speaker not in readers}
    conditions = {"identification": across_sessions, "verification": by_length}[recipe.protocol](evaluated)
    notes = [FROM_MP3]
    if background:
        notes.append(f"The background is {', '.join(parts)}, less any reader of {eval_part}.")
    return Corpus(f"LibriSpeech {eval_part}", evaluated, evaluated, conditions, list(background.values()), notes)


READER = Reader(
    "Prepare LibriSpeech, with trials that always cross chapters.",
    [
        Option("corpus_dir", "the folder with SPEAKERS.TXT and the parts", absolute, required=True, identifies=True),
        Option("eval_part", "the part to evaluate; every other is background", default="dev-clean", identifies=True),
        Option("download", f"fetch it and {', '.join(BACKGROUND)} from OpenSLR, if missing", None),
        Option("download_from", "a mirror", default=OPENSLR),
    ],
    read_librispeech,
)
