#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command, positive
from phasevox.experiment.grid import FORMS
from phasevox.experiment.launching.options import as_flags
from phasevox.experiment.sweep import sweep

with Command("Try every combination of some config values on a recipe's corpus, and compare them.") as command:
    command.add_argument("--system", help="the system or fusion to measure (default: that of the keys, or final)")
    command.add_argument("--nj", type=positive, help="number of jobs (default: the work directory's)")
    command.add_argument("--cmd", help="local, slurm, or a runner such as run.pl (default: the work directory's)")
    command.add_path("work_dir", "a recipe's work directory, after stage 0 or any later one")
    command.add_argument("axes", nargs="+", metavar="KEY=VALUE,VALUE", help=f"a key is {FORMS}")
    args, run = command.parse_step(jobs=False)
    job_options = [*as_flags("nj", args.nj), *as_flags("cmd", args.cmd)]
    print(f"\n{sweep(args.work_dir, args.axes, run, judged=args.system, job_options=job_options)}")
