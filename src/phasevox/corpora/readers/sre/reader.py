"""NIST SRE 2008, with its background."""

import argparse
from pathlib import Path

from phasevox.corpora.corpus import Clip, Corpus
from phasevox.corpora.reader import Option, Reader, absolute, corpus_dir
from phasevox.corpora.readers.sre.background import person, read_background
from phasevox.corpora.readers.sre.evaluation import CONDITIONS, read_condition
from phasevox.corpora.readers.sre.release import CORPUS_NAMES, Release
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError, some, suggestion

TABLES = (
    "speaker_list",
    "sre04_key-v2.txt",
    "sre05-key-v7b.txt",
    *(f"NIST_SRE08_{name}.trial.key" for name in CONDITIONS),
    *(f"NIST_SRE08_{name}.model.key" for name in CONDITIONS.values()),
)
LOCATABLE = (*CORPUS_NAMES, *TABLES)
UNTRIED = "The SRE and Switchboard readers follow the corpora's documentation; check the counts of speakers and trials."


def read_sre(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    located = {name: Path(path) for name, _, path in (text.partition("=") for text in args.locate)}
    for name, path in located.items():
        if name not in LOCATABLE or not path.exists():
            cause = f"{path} does not exist" if name in LOCATABLE else suggestion(name, LOCATABLE)
            raise InputError(f"--locate {name}: {cause}")
    release = Release(args.corpus_dir, located)
    conditions, enroll, test, notes, absent = {}, dict[str, Clip](), dict[str, Clip](), [UNTRIED], set[str]()
    for name in CONDITIONS:
        if key := release.table(f"NIST_SRE08_{name}.trial.key"):
            conditions[name], models, tests = read_condition(release, name, key, absent)
            enroll, test = (enroll | {clip.id: clip for clip in models}, test | {clip.id: clip for clip in tests})
        else:
            notes.append(f"There is no NIST_SRE08_{name}.trial.key, so {name} is not evaluated.")
    if not conditions:
        raise InputError(
            f"{release.directory}: has no NIST_SRE08_short2-short3.trial.key; say where it is with --locate"
        )
    if absent:
        lack = f"{len(absent)} SRE 2008 files are absent ({some(sorted(absent))})"
        if not args.skip_unreadable:
            raise InputError(f"{release.directory}: {lack}; add them, or leave their trials out with --skip-unreadable")
        notes.append(f"{lack}, and their trials are left out.")
    train, ubm_utterances, train_notes = read_background(release)
    ids = {model for condition in conditions.values() for model in condition.models}
    evaluated = {person(clip.speaker) for clip in enroll.values() if clip.speaker not in ids}  # by the model key
    if both := evaluated & {clip.speaker for clip in train}:
        train = [clip for clip in train if clip.speaker not in evaluated]
        notes.append(f"{len(both)} speakers of the background are in SRE 2008 too, and are left out of it.")
    return Corpus(
        "NIST SRE 2008",
        [*enroll.values()],
        [*test.values()],
        conditions,
        train,
        notes + train_notes,
        ubm_utterances=ubm_utterances,
    )


def _located(text: str) -> str:
    name, _, path = text.partition("=")
    return f"{name}={absolute(path)}"


READER = Reader(
    "Prepare NIST SRE 2008, with SRE 2004, SRE 2005 and Switchboard II as background.",
    [
        corpus_dir("a folder that holds them all, or links to them"),
        Option("locate", f"NAME=PATH, for one of {', '.join(LOCATABLE)}", _located, repeats=True),
        Option("skip_unreadable", "leave out trials whose audio is absent", None),
    ],
    read_sre,
)
