#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.disk import check_disk
from phasevox.experiment.tasks import open_experiment

with Command("Fail unless the disk has room for the features and statistics that a setup still needs.") as command:
    command.add_argument("--compress", action="store_true", help="the features will be compressed")
    command.add_experiment(after_stage=0)
    args = command.parse_args()
    experiment, _ = open_experiment(args.setup, args.work_dir)
    check_disk(experiment, compress=args.compress)
