#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.data_tools import fix_data

with Command("Write a sorted copy of a data directory, with only the utterances that every list has.") as command:
    command.add_path("data", "the data directory, which is only read")
    command.add_path("out_data", "the data directory to write")
    args, run = command.parse_step(jobs=False)
    fix_data(args.data, args.out_data, run)
