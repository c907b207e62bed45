#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.jfa_scores import enroll_jfa

with Command("Enrol speakers from one or several recordings each, into supervectors.scp.") as command:
    command.add_path("--models", "lines of `model utterance...` (default: one model for each speaker)")
    command.add_path("jfa_dir", "the output of train_jfa")
    command.add_path("stats_dir", "the output of acc_stats on the enrolment speech")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    enroll_jfa(args.jfa_dir, args.stats_dir, args.dir, run, models=args.models)
