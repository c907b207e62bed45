#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.runner import run_as_cmd, run_here

run_as_cmd("Run jobs on this machine, as Kaldi's run.pl does. Honours --max-jobs-run and --num-threads.", run_here)
