#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.shell import shell_description

with Command("Print what a setup builds on a work directory's corpus, as shell code for utils/recipe.sh.") as command:
    command.add_experiment(after_stage=0)
    args = command.parse_args()
    print(shell_description(Experiment(args.setup, args.work_dir)))
