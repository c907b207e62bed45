#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import functools
from pathlib import Path

from phasevox.io.columns import Columns
from phasevox.io.trials import read_trials
from phasevox.pipeline.corpus import UNKNOWN_SESSIONS, Corpus, existing_directory, listed_trials, preparation_command
from phasevox.pipeline.corpus_files import write_corpus
from phasevox.pipeline.kaldi_data import read_clips


def read_kaldi(
    train_dir: Path | None, dev_dir: Path | None, enroll_dir: Path, test_dir: Path, trials: Path, columns: Columns
) -> Corpus:
    read = functools.cache(read_clips)  # one directory may serve both sides
    train, dev, enroll, test = (read(own) if own else [] for own in (train_dir, dev_dir, enroll_dir, test_dir))
    condition = listed_trials(read_trials(trials, columns), trials, enroll, test, enroll_dir, test_dir)
    notes = [] if all(clip.session for clip in (*enroll, *test)) else [UNKNOWN_SESSIONS]
    return Corpus(f"the data of {test_dir.name}", enroll, test, {"all": condition}, train, notes, dev=dev)


with preparation_command(
    "Take your own Kaldi data directories and trials, which are only read.", corpus_dir=None
) as command:
    command.add_argument("--train-data", type=existing_directory, metavar="DIR", help="background speakers")
    command.add_argument("--dev-data", type=existing_directory, metavar="DIR", help="other speakers, to calibrate on")
    command.add_argument(
        "--enroll-data", type=existing_directory, metavar="DIR", required=True, help="the models' speech"
    )
    command.add_argument("--test-data", type=existing_directory, metavar="DIR", required=True, help="the tests")
    command.add_path("--trials", "lines of `model test target|nontarget`", required=True)
    args, run = command.parse_step(jobs=False)
    corpus = read_kaldi(args.train_data, args.dev_data, args.enroll_data, args.test_data, args.trials, args.columns)
    write_corpus(corpus, args, run)
