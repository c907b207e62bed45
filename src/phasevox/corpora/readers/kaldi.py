"""The user's own Kaldi data directories, and perhaps trials."""

import argparse
import dataclasses
import functools

from phasevox.corpora.corpus import UNKNOWN_SESSIONS, Corpus, listed_trials
from phasevox.corpora.data_dirs import read_clips
from phasevox.corpora.reader import Option, Reader, directory
from phasevox.corpora.splitting import SPLIT_OPTIONS, evaluation_of
from phasevox.engine.recipes import Recipe
from phasevox.errors import InputError
from phasevox.io.trials import read_trials


def read_kaldi(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    paths = {role: getattr(args, f"{role}_data") for role in ("train", "dev", "enroll", "test")}
    if top := args.corpus_dir:
        inside = {"test": top} if (top / "utt2spk").exists() else {role: top / role for role in paths}
        paths |= {role: path for role, path in inside.items() if path.is_dir() and not paths[role]}
    if not paths["test"]:
        raise InputError("give --test-data, or a --corpus-dir that is a data directory or has one called test")
    read = functools.cache(read_clips)  # one directory may serve both sides
    train, dev, enroll, test = (read(path) if path else [] for path in paths.values())
    title = f"the data of {(top or paths['test']).name}"
    if not args.trials or args.enroll_by or args.background_share:
        clips = [dataclasses.replace(clip, role="enroll") for clip in enroll if enroll is not test] + test
        return dataclasses.replace(evaluation_of(title, clips, args, recipe, train), dev=dev)
    enroll, sources = enroll or test, (paths["enroll"] or paths["test"], paths["test"])
    condition = listed_trials(read_trials(args.trials, args.columns), args.trials, (enroll, test), sources)
    notes = [] if all(clip.session for clip in (*enroll, *test)) else [UNKNOWN_SESSIONS]
    return Corpus(title, enroll, test, {"all": condition}, train, notes, dev=dev)


READER = Reader(
    "Take your own Kaldi data directories, which are only read. Without trials, they are split as a folder is.",
    [
        Option(
            "corpus_dir", "a data directory, or a folder of some: train, dev, enroll, test", directory, identifies=True
        ),
        Option("train_data", "background speakers", directory),
        Option("dev_data", "other speakers, to calibrate on", directory),
        Option("enroll_data", "the models' speech", directory, identifies=True),
        Option("test_data", "the tests, or all the speech to evaluate", directory, identifies=True),
        *SPLIT_OPTIONS,
    ],
    read_kaldi,
    setup="tuned",
)
