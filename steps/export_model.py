#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.tasks import open_experiment

with Command("Write a work directory's `final` system as one portable file, exp/model/final.phasevox.") as command:
    command.add_experiment(after_stage=5)
    args, run = command.parse_step()
    experiment, steps = open_experiment(args.setup, args.work_dir)
    steps.export_model(experiment, run)
