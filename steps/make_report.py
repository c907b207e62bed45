#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.tasks import open_experiment

with Command("Print a work directory's results, and write them with plots into exp/report/.") as command:
    command.add_argument("--controls", action="store_true", help="use what run_controls found")
    command.add_experiment(after_stage=5)
    args, run = command.parse_step(jobs=False)
    experiment, steps = open_experiment(args.setup, args.work_dir)
    print(f"\n{steps.make_report(experiment, run, with_controls=args.controls)}")
