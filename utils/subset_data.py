#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.data_tools import subset_data

with Command("Write a data directory with some of another's utterances. Features are not copied.") as command:
    command.add_path("--utterances", "keep those that this file's lines start with")
    command.add_path("--speakers", "keep the speakers that this file's lines start with")
    command.add_argument("--gender", choices=("f", "m"), help="keep one gender")
    command.add_path("data", "the data directory, which is only read")
    args, run = command.parse_step("out_data", jobs=False)
    subset_data(args.data, args.out_data, run, utterances=args.utterances, speakers=args.speakers, gender=args.gender)
