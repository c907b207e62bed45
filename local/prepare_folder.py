#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

from phasevox.errors import InputError, some
from phasevox.io.audio import duration
from phasevox.pipeline.command import say
from phasevox.pipeline.corpus import (
    ONE_SESSION,
    Clip,
    Corpus,
    all_against_all,
    by_speaker,
    existing_directory,
    preparation_command,
)
from phasevox.pipeline.corpus_files import write_corpus
from phasevox.pipeline.folder import ROLES, Folder, session

SEGMENT_SECONDS = 5  # of the pieces that a speaker's only file is cut into
MIN_SECONDS_TO_CUT = 2


def cut(clip: Clip) -> list[Clip]:
    """Equal segments of about SEGMENT_SECONDS, and at least two."""
    seconds = duration(clip.audio) or 0
    if seconds < MIN_SECONDS_TO_CUT:
        return [clip]
    count = max(2, round(seconds / SEGMENT_SECONDS))
    segments = ((clip.id, seconds * n / count, seconds * (n + 1) / count) for n in range(count))
    return [dataclasses.replace(clip, id=f"{clip.id}-{n:05}", segment=own) for n, own in enumerate(segments, 1)]


def enrolling(sessions: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Those that are named for it, or else the first that is not named for testing."""
    named = {role: [own for own in sessions if own[1:] and words.fullmatch(own[1])] for role, words in ROLES.items()}
    if 0 < len(named["enroll"]) < len(sessions):
        return named["enroll"]
    return [min(sessions, key=named["test"].__contains__)]


def split(folder: Folder) -> tuple[list[Clip], list[Clip], bool]:
    """Enrolment, tests, and whether any speaker's may share a recording session."""
    enroll, test, shared = list[Clip](), list[Clip](), False
    for speaker, own in itertools.groupby(folder.clips, lambda path: path.parts[0]):
        paths = list(own)
        clips, sessions = [folder.clips[path] for path in paths], list(dict.fromkeys(map(session, paths)))
        if len(sessions) > 1:
            chosen = enrolling(sessions)
            first = [session(path) in chosen for path in paths]
            how = f"by session ({some('/'.join(names[1:]) or 'the loose files' for names in chosen)} enrols)"
        else:
            how, clips = ("by file", clips) if len(clips) > 1 else ("by cutting its one file", cut(clips[0]))
            first, shared = [2 * n < len(clips) for n in range(len(clips))], shared or len(clips) > 1
        enroll += itertools.compress(clips, first)
        test += (clip for clip, enrols in zip(clips, first) if not enrols)
        say(f"{speaker}: split {how}, {sum(first)} to enrol and {len(first) - sum(first)} to test")
    return enroll, test, shared


def split_as_listed(
    folder: Folder, enroll: list[Path] | None, test: list[Path] | None
) -> tuple[list[Clip], list[Clip], bool]:
    """Where only one list is given, the other has the remaining files."""
    given = {*(enroll or ()), *(test or ())}
    rest = [path for path in folder.clips if path not in given]
    enroll, test = rest if enroll is None else enroll, rest if test is None else test
    if both := sorted(set(enroll) & set(test)):
        raise InputError(f"{folder.directory}: {some(both)} is in both the enroll and the test list; keep it in one")
    say(f"split by your lists: of {len(folder.clips)} files, {len(enroll)} to enrol and {len(test)} to test")
    shared = not set(map(session, enroll)).isdisjoint(map(session, test))
    return [folder.clips[path] for path in enroll], [folder.clips[path] for path in test], shared


def several_each(clips: Sequence[Clip]) -> list[Clip]:
    """Channels are learnt from a speaker's different recordings, so a lone one is cut up."""
    return [
        piece for own in by_speaker(clips).values() for piece in (own if own[1:] or own[0].segment else cut(own[0]))
    ]


def read_folders(directory: Path, background_dir: Path | None, channel: int | None, recipe: str) -> Corpus:
    folder = Folder(directory, channel)
    folder.label_devices()
    lists = [folder.listed(name) for name in ROLES]
    enroll, test, shared = split(folder) if lists == [None, None] else split_as_listed(folder, *lists)
    background = list(Folder(background_dir, channel).clips.values()) if background_dir else []
    enroll, background = (
        several_each(enroll) if recipe == "nist08" and not background else enroll,
        several_each(background),
    )
    conditions = {"all": all_against_all(by_speaker(enroll), test)}
    return Corpus(f"the folder {directory.name}", enroll, test, conditions, background, [ONE_SESSION] if shared else [])


with preparation_command(
    "Prepare your own recordings. Files named `enroll` and `test` at the top, of one path a line, set the split.",
    corpus_dir="a tree of <speaker>/[<session>/]<audio file>",
) as command:
    command.add_argument("--background-dir", type=existing_directory, metavar="DIR", help="a tree of other speakers")
    command.add_channel()
    args, run = command.parse_step(jobs=False)
    for tree in filter(None, (args.corpus_dir, args.background_dir)):
        if args.data.resolve().is_relative_to(tree.resolve()):
            raise InputError(
                f"{args.data}: lies inside {tree}, where it would be taken for a speaker; give another --work-dir"
            )
    write_corpus(read_folders(args.corpus_dir, args.background_dir, args.channel, args.recipe), args, run)
