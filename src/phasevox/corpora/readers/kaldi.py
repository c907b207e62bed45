"""The user's own Kaldi data directories and trials."""

import argparse
import functools

from phasevox.corpora.corpus import UNKNOWN_SESSIONS, Corpus, listed_trials
from phasevox.corpora.data_dirs import read_clips
from phasevox.corpora.reader import Option, Reader, absolute, directory
from phasevox.engine.recipes import Recipe
from phasevox.io.trials import read_trials


def read_kaldi(args: argparse.Namespace, recipe: Recipe) -> Corpus:
    read = functools.cache(read_clips)  # one directory may serve both sides
    paths = args.train_data, args.dev_data, args.enroll_data, args.test_data
    train, dev, enroll, test = (read(path) if path else [] for path in paths)
    condition = listed_trials(read_trials(args.trials, args.columns), args.trials, enroll, test, *paths[2:])
    notes = [] if all(clip.session for clip in (*enroll, *test)) else [UNKNOWN_SESSIONS]
    return Corpus(f"the data of {args.test_data.name}", enroll, test, {"all": condition}, train, notes, dev=dev)


READER = Reader(
    "Take your own Kaldi data directories and trials, which are only read.",
    [
        Option("train_data", "background speakers", directory),
        Option("dev_data", "other speakers, to calibrate on", directory),
        Option("enroll_data", "the models' speech", directory, required=True, identifies=True),
        Option("test_data", "the tests", directory, required=True, identifies=True),
        Option("trials", "lines of `model test target|nontarget`, or any usual layout", absolute, required=True),
    ],
    read_kaldi,
    setup="tuned",
)
