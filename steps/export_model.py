#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.export import export_model

with Command("Write a work directory's `final` system as one portable file, exp/model/final.phasevox.") as command:
    command.add_experiment(after_stage=5)
    args, run = command.parse_step()
    export_model(Experiment(args.setup, args.work_dir), run)
