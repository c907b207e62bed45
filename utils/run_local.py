#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import sys

from phasevox.pipeline.command import Command
from phasevox.pipeline.runner import USAGE, JobArray, run_here

with Command(
    "Run jobs on this machine, as Kaldi's run.pl does. Honours --max-jobs-run and --num-threads."
) as command:
    command.usage = USAGE
    if sys.argv[1:2] in ([], ["-h"], ["--help"]):
        command.print_help()
    else:
        run_here(JobArray.parse(sys.argv[1:]))
