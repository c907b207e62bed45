#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.tasks import open_experiment

with Command("Print what a setup builds on a work directory's corpus, as shell code for utils/recipe.sh.") as command:
    command.add_experiment(after_stage=0)
    args = command.parse_args()
    experiment, steps = open_experiment(args.setup, args.work_dir)
    print(steps.describe(experiment))
