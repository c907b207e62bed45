#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.score import score_by_vectors

with Command("Score trials with what train_jfa made: JFA's linear score, a cosine, or PLDA.") as command:
    command.add_path("--ubm", "the model's UBM, with which features can be given in place of statistics")
    command.add_path("jfa_dir", "the output of train_jfa")
    command.add_path("models_dir", "the output of enroll_jfa")
    command.add_path("stats_dir", "the output of acc_stats on the tests")
    command.add_trials(labelled=False)
    args, run = command.parse_step("dir")
    inputs = args.jfa_dir, args.models_dir, args.stats_dir, args.trials
    score_by_vectors(*inputs, args.dir, run, columns=args.columns, ubm_dir=args.ubm)
