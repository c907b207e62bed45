#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.jfa_scores import score_jfa

with Command("Score trials with what train_jfa made: JFA's linear score, a cosine, or PLDA.") as command:
    command.add_path("jfa_dir", "the output of train_jfa")
    command.add_path("models_dir", "the output of enroll_jfa")
    command.add_path("stats_dir", "the output of acc_stats on the tests")
    command.add_columns()
    command.add_path("trials", "lines of `model test target|nontarget`; the labels are not used")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    score_jfa(args.jfa_dir, args.models_dir, args.stats_dir, args.trials, args.dir, run, columns=args.columns)
