#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.tasks import open_experiment

with Command("Normalise and fuse a work directory's raw scores, into exp/scores/<condition>/.") as command:
    command.add_experiment(after_stage=4)
    command.add_argument("condition")
    args, run = command.parse_step(jobs=False)
    experiment, steps = open_experiment(args.setup, args.work_dir)
    steps.fuse_scores(experiment, args.condition, run)
