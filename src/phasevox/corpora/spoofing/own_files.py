"""The user's own genuine and spoofed files, in folders or in a manifest."""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path

from phasevox.corpora.reader import CHANNEL, Option, Reader, absolute, corpus_dir, directory
from phasevox.corpora.readers.manifest import COLUMNS
from phasevox.corpora.spoofing.corpus import Marked, SpoofCorpus, mark
from phasevox.engine.command import say
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, naming, some, suggestion
from phasevox.io.audio_source import AUDIO_SUFFIXES, AudioFile
from phasevox.io.protocols import UNKNOWN, Key
from phasevox.io.spreadsheet import read_sheet
from phasevox.io.tree import files_under

SETS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "validation", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
CLASSES = {
    **dict.fromkeys(("bonafide", "bona-fide", "bona_fide", "bona fide", "genuine", "real", "human"), True),
    **dict.fromkeys(("spoof", "spoofed", "fake"), False),
}
HEADINGS = {name: COLUMNS[name] for name in ("path", "set", "speaker")} | {
    "class": ("label", "key"),
    "attack": ("system",),
}


def _meaning[T](word: str, what: str, known: Mapping[str, T]) -> T:
    if word.lower() not in known:
        raise InputError(f"unknown {what} '{word:.60}'; {suggestion(word, known)}")
    return known[word.lower()]


def _one_word(text: str) -> str:
    return re.sub(r"[\s/\\,;]+", "_", text) or UNKNOWN


class Sets(dict[str, list[Marked]]):
    def __init__(self, channel: int | None) -> None:
        super().__init__(train=[], dev=[], test=[])
        self._channel, self._paths = channel, dict[str, Path]()

    def add(self, name: str, path: Path, within: Path, speaker: str, attack: str, *, is_genuine: bool) -> None:
        """within : the part of its path that goes into its id, after its speaker."""
        key = Key(_one_word(speaker), UNKNOWN if is_genuine else _one_word(attack), is_genuine)
        utterance = f"{key.speaker}-" * bool(speaker) + _one_word(str(within.with_suffix("")))
        if self._paths.setdefault(utterance, path) is not path:
            raise InputError(f"is named like {self._paths[utterance]}, or is that file again; keep one, or rename it")
        self[name].append(mark(utterance, AudioFile(path, self._channel).entry(), key))


def read_folders(args: argparse.Namespace, recipe: Recipe) -> SpoofCorpus:
    """Below a class, a folder names a speaker if genuine speech has one of that name too, and otherwise an attack."""
    top = args.corpus_dir
    found = [path.relative_to(top) for path in files_under(top)]
    paths = [path for path in found if path.suffix.lower() in AUDIO_SUFFIXES]
    if misplaced := [str(path) for path in paths if len(path.parts) < 3] or ["no audio"] * (not paths):
        raise InputError(f"{top}: expected {{train,dev,test}}/{{bonafide,spoof}}/..., but it has {some(misplaced, 3)}")
    if len(paths) < len(found):
        say(f"{len(found) - len(paths)} files are not audio by their names, and are ignored")
    people = {path.parts[2] for path in paths if CLASSES.get(path.parts[1].lower()) and path.parts[3:]}
    sets = Sets(args.channel)
    for path in paths:
        with naming(top / path):
            name, is_genuine = _meaning(path.parts[0], "set", SETS), _meaning(path.parts[1], "class", CLASSES)
            speaker = next((folder for folder in path.parts[2:-1] if folder in people), "")
            attack = next((folder for folder in path.parts[2:-1] if folder not in people), "")
            sets.add(name, top / path, path, speaker, attack, is_genuine=is_genuine)
    return SpoofCorpus(f"the folder {top.name}", sets)


def read_manifest(args: argparse.Namespace, recipe: Recipe) -> SpoofCorpus:
    sets, top = Sets(args.channel), args.corpus_dir or args.manifest.parent
    for number, row in read_sheet(args.manifest, HEADINGS, optional=["speaker", "attack"]):
        with naming(f"{args.manifest}:{number}"):
            name, is_genuine = _meaning(row["set"], "set", SETS), _meaning(row["class"], "class", CLASSES)
            within = Path(row["path"].replace("\\", "/"))
            if not (top / within).is_file():
                raise InputError(f"there is no file {top / within}; say where the paths start with --corpus-dir")
            speaker, attack = (row[label].removeprefix(UNKNOWN) for label in ("speaker", "attack"))
            sets.add(name, top / within, within, speaker, attack, is_genuine=is_genuine)
    return SpoofCorpus(f"the manifest {args.manifest.name}", sets)


FOLDER = Reader(
    "Prepare your own genuine and spoofed recordings.",
    [corpus_dir("a tree of {train,dev,test}/{bonafide,spoof}/[<attack>/][<speaker>/]<audio file>"), CHANNEL],
    read_folders,
    setup="tuned",
)
MANIFEST = Reader(
    "Prepare the recordings that a CSV or TSV file lists, by path, set and class.",
    [
        Option("manifest", "a table of the recordings", absolute, required=True, identifies=True),
        Option("corpus_dir", "where its paths start (default: beside it)", directory),
        CHANNEL,
    ],
    read_manifest,
    setup="tuned",
)
