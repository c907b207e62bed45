#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.experiment.disk import check_disk
from phasevox.experiment.experiment import Experiment

with Command("Fail unless the disk has room for the features and statistics that a setup still needs.") as command:
    command.add_argument("--compress", action="store_true", help="the features will be compressed")
    command.add_experiment(after_stage=0)
    args = command.parse_args()
    check_disk(Experiment(args.setup, args.work_dir), compress=args.compress)
