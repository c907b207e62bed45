#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.data_tools import fix_data

with Command("Write a sorted copy of a data directory, with only the utterances that every list has.") as command:
    command.add_path("data", "the data directory, which is only read")
    args, run = command.parse_step("out_data", jobs=False)
    fix_data(args.data, args.out_data, run)
