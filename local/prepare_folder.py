#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import dataclasses
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from phasevox.errors import InputError, some
from phasevox.io.audio import duration
from phasevox.io.audio_source import AUDIO_SUFFIXES, AudioFile
from phasevox.io.spreadsheet import read_sheet
from phasevox.io.text import read_lines
from phasevox.io.tree import files_under, natural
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
from phasevox.pipeline.provenance import content_digest

SEGMENT_SECONDS = 5  # of the pieces that a speaker's only file is cut into
MIN_SECONDS_TO_CUT = 2
HEADER_BYTES = 1024  # files no larger may be alike by being empty
LISTS = ("enroll", "test")
DEVICE_COLUMNS = {"path": ("file", "folder", "filename", "file name"), "device": ("microphone", "mic", "phone")}
SET_NAMES = {*LISTS, "enrol", "enrollment", "enrolment", "train", "dev", "eval", "background"}


def safe_ids(names: Iterable[str]) -> dict[str, str]:
    """Letters, digits and dots of any script are kept; `-` is reserved to follow the speaker in an id."""
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(set(names)):
        kept = (
            c if c == "." or unicodedata.category(c)[0] in "LMN" else "_" for c in unicodedata.normalize("NFC", name)
        )
        stem = re.sub("_+", "_", "".join(kept))
        ids[name] = next(own for n in itertools.count(1) if (own := stem if n == 1 else f"{stem}_{n}") not in taken)
        taken.add(ids[name])
    return ids


class Folder:
    """The audio under <speaker>/[<session>/], with each file's path from the top."""

    def __init__(self, directory: Path, channel: int | None) -> None:
        self.directory = directory
        found = sorted((path.relative_to(directory) for path in files_under(directory)), key=natural)
        paths = [path for path in found if path.suffix.lower() in AUDIO_SUFFIXES]
        if loose := [path for path in paths if len(path.parts) == 1]:
            raise InputError(f"{directory}: {some(loose)} must be inside a folder named for the speaker")
        if not paths:
            raise InputError(f"{directory}: has no audio; expected <speaker>/[<session>/]<audio file>")
        if (tops := {path.parts[0].lower() for path in paths}) <= SET_NAMES:
            raise InputError(
                f"{directory}: its folders ({some(sorted(tops))}) look like sets, but would be taken for speakers; "
                "arrange the audio as <speaker>/enroll/ and <speaker>/test/"
            )
        if others := [path for path in found if path.suffix.lower() not in AUDIO_SUFFIXES and len(path.parts) > 1]:
            say(f"{len(others)} files are not audio by their names, and are ignored: {some(others)}")
        speakers = safe_ids(path.parts[0] for path in paths)
        self.clips: dict[Path, Clip] = {}
        for name, own in itertools.groupby(sorted(paths, key=lambda path: path.parts[0]), lambda path: path.parts[0]):
            stems = {path: str(path.relative_to(name).with_suffix("")) for path in own}
            clash = len(set(stems.values())) < len(stems)  # take.wav beside take.flac
            names = {path: stem + path.suffix * clash for path, stem in stems.items()}
            ids = safe_ids(names.values())
            for path, own_name in names.items():
                entry = AudioFile(directory / path, channel).entry()
                key = f"{speakers[name]}-{ids[own_name]}"
                self.clips[path] = Clip(key, speakers[name], entry, session="/".join(session(path)))

    def label_devices(self) -> None:
        """From the user's table, in which a later row wins: a folder can be labelled, and then its exceptions."""
        for table in (self.directory / f"devices.{suffix}" for suffix in ("csv", "tsv")):
            for number, row in read_sheet(table, DEVICE_COLUMNS) if table.is_file() else ():
                for path in self._named(row["path"], f"{table}:{number}"):
                    self.clips[path] = dataclasses.replace(self.clips[path], device=row["device"].casefold())

    def listed(self, name: str) -> list[Path] | None:
        """The files that the user's own list names: one file or folder a line, from the top."""
        lists = [path for path in (self.directory / name, self.directory / f"{name}.txt") if path.is_file()]
        if not lists:
            return None
        named = (self._named(line, f"{lists[0]}:{number}") for number, line in read_lines(lists[0]))
        return list(dict.fromkeys(itertools.chain(*named)))

    def refuse_copies(self, other: "Folder") -> None:
        """A recording that is in both is one speaker under two names."""
        by_size: dict[int, list[Path]] = {}
        for path in filter(Path.is_file, (other.directory / path for path in other.clips)):
            by_size.setdefault(path.stat().st_size, []).append(path)
        contents = functools.cache(content_digest)
        for path in filter(Path.is_file, (self.directory / path for path in self.clips)):
            for same in by_size.get(size, ()) if (size := path.stat().st_size) > HEADER_BYTES else ():
                if contents(same) == contents(path):
                    raise InputError(f"{path}: is a copy of {same}; remove evaluation speakers from the background")

    @functools.cached_property
    def _within(self) -> dict[str, list[Path]]:
        within: dict[str, list[Path]] = {}
        for path, clip in self.clips.items():
            for key in {*map(str, (path, *path.parents[:-1], path.with_suffix(""))), clip.id}:
                within.setdefault(unicodedata.normalize("NFC", key), []).append(path)
        return within

    def _named(self, name: str, place: str) -> list[Path]:
        """The audio at a path that the user typed."""
        for path in (Path(name), Path(name.strip('"').replace("\\", "/"))):
            relative = path.relative_to(self.directory) if path.is_relative_to(self.directory) else path
            if files := self._within.get(unicodedata.normalize("NFC", str(relative))):
                return files
        raise InputError(f"{place}: no audio is at `{name}`; write one path a line, like {next(iter(self.clips))}")


def session(path: Path) -> tuple[str, ...]:
    return path.parts[: min(2, len(path.parts) - 1)]


def cut(clip: Clip) -> list[Clip]:
    """Equal segments of about SEGMENT_SECONDS, and at least two."""
    seconds = duration(clip.audio) or 0
    if seconds < MIN_SECONDS_TO_CUT:
        return [clip]
    count = max(2, round(seconds / SEGMENT_SECONDS))
    segments = ((clip.id, seconds * n / count, seconds * (n + 1) / count) for n in range(count))
    return [dataclasses.replace(clip, id=f"{clip.id}-{n:05}", segment=own) for n, own in enumerate(segments, 1)]


def split(folder: Folder) -> tuple[list[Clip], list[Clip], bool]:
    """Enrolment, tests, and whether any speaker's may share a recording session."""
    enroll, test, shared = list[Clip](), list[Clip](), False
    for speaker, own in itertools.groupby(folder.clips, lambda path: path.parts[0]):
        paths = list(own)
        clips, sessions = [folder.clips[path] for path in paths], list(dict.fromkeys(map(session, paths)))
        if len(sessions) > 1:
            first = [session(path) == sessions[0] for path in paths]
            how = f"by session ({'/'.join(sessions[0][1:]) or 'the loose files'} enrols)"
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
    lists = [folder.listed(name) for name in LISTS]
    enroll, test, shared = split(folder) if lists == [None, None] else split_as_listed(folder, *lists)
    background: list[Clip] = []
    if background_dir:
        (others := Folder(background_dir, channel)).refuse_copies(folder)
        background = list(others.clips.values())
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
