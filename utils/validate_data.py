#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.data_tools import validate_data

with Command("Check that a data directory's lists are well formed and agree with each other.") as command:
    command.add_path("data", "the data directory")
    print(validate_data(command.parse_args().data))
