#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.runner import run_as_cmd
from phasevox.engine.slurm import run_on_slurm

run_as_cmd(
    "Run jobs as a Slurm array, as Kaldi's slurm.pl does. Options such as --mem, --num-threads and "
    "--max-jobs-run are translated by ./conf/slurm.conf or else phasevox's, or by --config FILE.",
    run_on_slurm,
)
