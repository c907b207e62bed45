#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.tasks import open_experiment

with Command("Refuse audio that is in both enrolment and test, training and evaluation, or two speakers.") as command:
    command.add_experiment(after_stage=1)
    args, run = command.parse_step(jobs=False)
    experiment, steps = open_experiment(args.setup, args.work_dir)
    steps.check_leaks(experiment, run)
