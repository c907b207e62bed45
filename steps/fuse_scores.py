#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.fusion import fuse_scores

with Command("Normalise and fuse a work directory's raw scores, into exp/scores/<condition>/.") as command:
    command.add_experiment(after_stage=4)
    command.add_argument("condition")
    args, run = command.parse_step(jobs=False)
    fuse_scores(Experiment(args.setup, args.work_dir), args.condition, run)
