"""The user's own recordings, in a folder for each speaker."""

import argparse
import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

from phasevox.corpora.corpus import (
    ONE_SESSION,
    Clip,
    Corpus,
    all_against_all,
    by_speaker,
)
from phasevox.corpora.reader import CHANNEL, Option, Reader, corpus_dir, directory
from phasevox.corpora.tree import ROLES, Folder, session
from phasevox.engine.command import say
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, some
from phasevox.groups import grouped
from phasevox.io.audio import duration

SEGMENT_SECONDS = 5  # of the pieces that a speaker's only file is cut into
MIN_SECONDS_TO_CUT = 2


def cut(clip: Clip) -> list[Clip]:
    """Equal segments of about SEGMENT_SECONDS, and at least two."""
    seconds = duration(clip.audio) or 0
    if seconds < MIN_SECONDS_TO_CUT:
        return [clip]
    count = max(2, round(seconds / SEGMENT_SECONDS))
    segments = ((clip.id, seconds * n / count, seconds * (n + 1) / count) for n in range(count))
    return [dataclasses.replace(clip, id=f"{clip.id}-{n:05}", segment=segment) for n, segment in enumerate(segments, 1)]


def enrolling(sessions: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Those that are named for it, or else the first that is not named for testing."""
    named = {
        role: [folders for folders in sessions if folders[1:] and words.fullmatch(folders[1])]
        for role, words in ROLES.items()
    }
    if 0 < len(named["enroll"]) < len(sessions):
        return named["enroll"]
    return [min(sessions, key=named["test"].__contains__)]


def split(folder: Folder) -> tuple[list[Clip], list[Clip], bool]:
    """Enrolment, tests, and whether any speaker's may share a recording session."""
    enroll, test, shared = list[Clip](), list[Clip](), False
    for speaker, paths in grouped(folder.clips, lambda path: path.parts[0]).items():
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
        piece
        for spoken in by_speaker(clips).values()
        for piece in (spoken if spoken[1:] or spoken[0].segment else cut(spoken[0]))
    ]


def read_folders(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    for tree in filter(None, (args.corpus_dir, args.background_dir)):
        if args.data.resolve().is_relative_to(tree.resolve()):
            raise InputError(
                f"{args.data}: lies inside {tree}, where it would be taken for a speaker; give another --work-dir"
            )
    folder = Folder(args.corpus_dir, args.channel)
    folder.label_devices()
    lists = [folder.listed(name) for name in ROLES]
    enroll, test, shared = split(folder) if lists == [None, None] else split_as_listed(folder, *lists)
    background = list(Folder(args.background_dir, args.channel).clips.values()) if args.background_dir else []
    if recipe.protocol == "verification" and not background:  # its subspaces then train on the enrolment
        enroll = several_each(enroll)
    conditions = {"all": all_against_all(by_speaker(enroll), test)}
    title, notes = f"the folder {args.corpus_dir.name}", [ONE_SESSION] if shared else []
    return Corpus(title, enroll, test, conditions, several_each(background), notes)


READER = Reader(
    "Prepare your own recordings. Files named `enroll` and `test` at the top, of one path a line, set the split.",
    [
        corpus_dir("a tree of <speaker>/[<session>/]<audio file>"),
        Option("background_dir", "a tree of other speakers, for background models", directory),
        CHANNEL,
    ],
    read_folders,
    setup="tuned",
)
