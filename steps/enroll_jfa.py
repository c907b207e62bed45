#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.enrol import enrol_vectors

with Command("Enrol speakers from one or several recordings each, into supervectors.scp.") as command:
    command.add_path("--models", "lines of `model utterance...` (default: one model for each speaker)")
    command.add_path("--ubm", "the model's UBM, with which features can be given in place of statistics")
    command.add_argument("--compress", action="store_true", help="store each vector as a row of two-byte values")
    command.add_path("jfa_dir", "the output of train_jfa")
    command.add_path("stats_dir", "the output of acc_stats on the enrolment speech")
    args, run = command.parse_step("dir")
    directories = args.jfa_dir, args.stats_dir, args.dir
    enrol_vectors(*directories, run, models=args.models, ubm_dir=args.ubm, compress=args.compress)
