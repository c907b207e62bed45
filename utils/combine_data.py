#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from pathlib import Path

from phasevox.engine.command import Command
from phasevox.stages.data_tools import combine_data

with Command("Write one data directory with the utterances of several. Features are not copied.") as command:
    command.add_path("out_data", "the data directory to write")
    command.add_argument("data", type=Path, nargs="+", help="the data directories, which are only read")
    args, run = command.parse_step(jobs=False)
    combine_data(args.data, args.out_data, run)
