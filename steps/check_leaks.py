#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.leaks import check_leaks

with Command("Refuse audio that is in both enrolment and test, training and evaluation, or two speakers.") as command:
    command.add_path("--setup", "the setup file", required=True)
    command.add_path("work_dir", "a recipe's work directory, whose features were made with --fingerprints")
    args, run = command.parse_step(jobs=False)
    check_leaks(Experiment(args.setup, args.work_dir), run)
