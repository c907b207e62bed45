#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.speaker_scores import score_speakers

with Command("Score trials by the mean log-likelihood of a frame under speakers' GMMs or HMMs.") as command:
    command.add_path("speakers_dir", "the output of train_speakers")
    command.add_path("feature_data", "a data directory of test features; no transcript is used")
    command.add_columns()
    command.add_path("trials", "lines of `model test target|nontarget`; the labels are not used")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    score_speakers(args.speakers_dir, args.feature_data, args.trials, args.dir, run, columns=args.columns)
