"""A tree of <speaker>/[<session>/]<audio file>, as clips."""

import dataclasses
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from phasevox.corpora.corpus import Clip
from phasevox.corpora.labels import labelled_clip
from phasevox.corpora.misreading import likely_pattern
from phasevox.corpora.patterns import fields_by_pattern
from phasevox.engine.command import say
from phasevox.errors import InputError, naming, some
from phasevox.groups import grouped
from phasevox.io.audio_source import AUDIO_SUFFIXES, AudioFile
from phasevox.io.spreadsheet import read_sheet
from phasevox.io.text import read_lines
from phasevox.io.tree import files_under, natural

ROLES = {  # what people call a list or a session folder
    "enroll": re.compile(r"(enrol+(ment)?|train(ing)?|ref(erence)?|known)s?[\W_]*\d*", re.IGNORECASE),
    "test": re.compile(r"(test(ing)?|eval(uation)?|probe|questioned|unknown)s?[\W_]*\d*", re.IGNORECASE),
}
LIST_SUFFIXES = ("", ".txt", ".lst", ".list")
DEVICE_COLUMNS = {"path": ("file", "folder", "filename", "file name"), "device": ("microphone", "mic", "phone")}
SET_NAMES = {*ROLES, "enrol", "enrollment", "enrolment", "train", "dev", "eval", "background"}


def safe_ids(names: Iterable[str]) -> dict[str, str]:
    """Letters, digits and dots of any script are kept; `-` is reserved to follow the speaker in an id."""
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(set(names)):
        plain = name if name.isascii() else "".join(map(_kept, unicodedata.normalize("NFC", name)))
        stem = re.sub(r"[^A-Za-z0-9.\x80-\U0010ffff]+", "_", plain)
        ids[name] = next(key for n in itertools.count(1) if (key := stem if n == 1 else f"{stem}_{n}") not in taken)
        taken.add(ids[name])
    return ids


def _kept(character: str) -> str:
    return character if character == "." or unicodedata.category(character)[0] in "LMN" else "_"


def utterance_ids[T](people: Mapping[T, str], names: Mapping[T, Path]) -> dict[T, tuple[str, str]]:
    """Each file's id and its speaker's, from their own names."""
    speakers, ids = safe_ids(people.values()), dict[T, tuple[str, str]]()
    for person, theirs in grouped(people, people.__getitem__).items():
        stems = {file: str(names[file]).removesuffix(names[file].suffix) for file in theirs}
        if len(set(stems.values())) < len(stems):  # take.wav beside take.flac
            stems = {file: str(names[file]) for file in theirs}
        safe = safe_ids(stems.values())
        ids |= {file: (f"{speakers[person]}-{safe[stem]}", speakers[person]) for file, stem in stems.items()}
    return ids


def aliases_of(clips: Mapping[Path, Clip]) -> dict[str, str]:
    """What a trial list may call each clip: its path less the suffix, from the top or, as in VoxCeleb, its speaker."""
    stems = {clip.id: path.with_suffix("").parts for path, clip in clips.items()}
    return {"/".join(parts[start:]): key for start in (-3, 0) for key, parts in stems.items()}


class Folder:
    """The audio under <speaker>/[<session>/], or as a pattern says, with each file's path from the top."""

    def __init__(self, directory: Path, channel: int | None, pattern: str | None = None) -> None:
        self.directory = directory
        found = sorted((path.relative_to(directory) for path in files_under(directory)), key=natural)
        paths = [path for path in found if path.suffix.lower() in AUDIO_SUFFIXES]
        if not paths:
            raise InputError(f"{directory}: has no audio; expected <speaker>/[<session>/]<audio file>")
        if others := [path for path in found if path.suffix.lower() not in AUDIO_SUFFIXES and len(path.parts) > 1]:
            say(f"{len(others)} files are not audio by their names, and are ignored: {some(others)}")
        fields = fields_by_pattern(pattern, paths) if pattern else self._fields_by_folder(paths)
        names = {path: path.relative_to(path.parts[0]) if not pattern else path for path in fields}
        people = {path: labels.pop("speaker") for path, labels in fields.items()}
        self.clips: dict[Path, Clip] = {}
        for path, (key, speaker) in utterance_ids(people, names).items():
            with naming(directory / path):
                self.clips[path] = labelled_clip(
                    key, speaker, AudioFile(directory / path, channel).entry(), fields[path]
                )

    def _fields_by_folder(self, paths: Sequence[Path]) -> dict[Path, dict[str, str]]:
        if loose := [path for path in paths if len(path.parts) == 1]:
            raise InputError(
                f"{self.directory}: {some(loose)} must be inside a folder named for the speaker; "
                f"or read that from the names, perhaps by --pattern '{likely_pattern(loose)}'"
            )
        if (tops := {path.parts[0].lower() for path in paths}) <= SET_NAMES:
            raise InputError(
                f"{self.directory}: its folders ({some(sorted(tops))}) look like sets, and not speakers; "
                f"say where the speaker is, perhaps by --pattern '{{set}}/{likely_pattern(paths).removeprefix('*/')}'"
            )
        return {path: {"speaker": path.parts[0], "session": "".join(path.parent.parts[1:2])} for path in paths}

    def label_devices(self) -> None:
        """From the user's table, in which a later row wins: a folder can be labelled, and then its exceptions."""
        for table in (self.directory / f"devices.{suffix}" for suffix in ("csv", "tsv")):
            for number, row in read_sheet(table, DEVICE_COLUMNS) if table.is_file() else ():
                for path in self._named(row["path"], f"{table}:{number}"):
                    self.clips[path] = dataclasses.replace(self.clips[path], device=row["device"].casefold())

    def listed(self, name: str) -> list[Path] | None:
        """The files that the user's own list names: one file or folder a line, from the top."""
        files = (path for path in sorted(self.directory.iterdir()) if path.suffix.lower() in LIST_SUFFIXES)
        lists = [path for path in files if ROLES[name].fullmatch(path.stem) and path.is_file()]
        if not lists:
            return None
        if lists[1:]:
            raise InputError(f"{some(lists)}: each could be the {name} list; keep one")
        named = (self._named(line, f"{lists[0]}:{number}") for number, line in read_lines(lists[0]))
        return list(dict.fromkeys(itertools.chain(*named)))

    @functools.cached_property
    def _within(self) -> dict[str, list[Path]]:
        spellings = (
            (unicodedata.normalize("NFC", key), path)
            for path, clip in self.clips.items()
            for key in {*map(str, (path, *path.parents[:-1], path.with_suffix(""))), clip.id}
        )
        return {key: [path for _, path in found] for key, found in grouped(spellings, lambda pair: pair[0]).items()}

    def _named(self, name: str, place: str) -> list[Path]:
        """The audio at a path that the user typed."""
        for path in (Path(name), Path(name.strip('"').replace("\\", "/"))):
            relative = path.relative_to(self.directory) if path.is_relative_to(self.directory) else path
            if files := self._within.get(unicodedata.normalize("NFC", str(relative))):
                return files
        raise InputError(f"{place}: no audio is at `{name}`; write one path a line, like {next(iter(self.clips))}")
