#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.score import score_by_matrices

with Command("Score trials by the mean log-likelihood of a frame under speakers' GMMs or HMMs.") as command:
    command.add_path("speakers_dir", "the output of train_speakers")
    command.add_path("feature_data", "a data directory of test features; no transcript is used")
    command.add_trials(labelled=False)
    args, run = command.parse_step("dir")
    score_by_matrices(args.speakers_dir, args.feature_data, args.trials, args.dir, run, columns=args.columns)
