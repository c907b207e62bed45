"""The user's own recordings, in a folder for each speaker or named by a pattern."""

import argparse
import dataclasses

from phasevox.corpora.corpus import Clip, Corpus
from phasevox.corpora.reader import CHANNEL, Option, Reader, corpus_dir, directory
from phasevox.corpora.splitting import SPLIT_OPTIONS, evaluation_of, several_each
from phasevox.corpora.tree import ROLES, Folder, aliases_of
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, some


def as_listed(folder: Folder) -> list[Clip]:
    """With the roles that the user's lists give. Where there is only one, the other has the remaining files."""
    enroll, test = (folder.listed(name) for name in ROLES)
    if enroll is None and test is None:
        return list(folder.clips.values())
    given = {*(enroll or ()), *(test or ())}
    rest = [path for path in folder.clips if path not in given]
    enroll, test = rest if enroll is None else enroll, rest if test is None else test
    if both := sorted(set(enroll) & set(test)):
        raise InputError(f"{folder.directory}: {some(both)} is in both the enroll and the test list; keep it in one")
    enrolling = [dataclasses.replace(folder.clips[path], role="enroll") for path in enroll]
    return enrolling + [dataclasses.replace(folder.clips[path], role="test") for path in test]


def read_folders(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    for tree in filter(None, (args.corpus_dir, args.background_dir)):
        if args.data.resolve().is_relative_to(tree.resolve()):
            raise InputError(
                f"{args.data}: lies inside {tree}, where it would be taken for a speaker; give another --work-dir"
            )
    folder = Folder(args.corpus_dir, args.channel, args.pattern)
    folder.label_devices()
    others = (
        Folder(args.background_dir, args.channel, args.background_pattern).clips.values() if args.background_dir else ()
    )
    background = several_each(list(others))
    aliases = aliases_of(folder.clips) if args.trials else {}
    return evaluation_of(f"the folder {args.corpus_dir.name}", as_listed(folder), args, recipe, background, aliases)


READER = Reader(
    "Prepare your own recordings. Files named `enroll` and `test` at the top, of one path a line, set the split.",
    [
        corpus_dir("a tree of <speaker>/[<session>/]<audio file>"),
        Option("pattern", "or where in a path its labels are, as '{speaker}_{sentence}_{emotion}_{level}.wav'"),
        Option("background_dir", "a tree of other speakers, for background models", directory),
        Option("background_pattern", "and a pattern for that"),
        *SPLIT_OPTIONS,
        CHANNEL,
    ],
    read_folders,
    setup="tuned",
)
