#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.controls import run_controls
from phasevox.experiment.experiment import Experiment

with Command("Try the exported system on pauses alone, and through all-pass filters, into exp/controls/.") as command:
    command.add_channel()
    command.add_experiment(after_stage=5)
    args, run = command.parse_step()
    run_controls(Experiment(args.setup, args.work_dir), run, channel=args.channel)
