#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.tasks import open_experiment

with Command("Fit fusion weights and calibration on the development speakers, into exp/calibration/.") as command:
    command.add_experiment(after_stage=4)
    args, run = command.parse_step(jobs=False)
    experiment, steps = open_experiment(args.setup, args.work_dir)
    steps.train_calibration(experiment, run)
