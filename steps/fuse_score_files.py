#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command, finite
from phasevox.stages.fuse import fuse_score_files

with Command("Fuse any score files into <dir>/scores: log-likelihood ratios, or with --weight a plain sum.") as command:
    command.add_path("--dev-trials", "trials of other speakers, on whom none of the systems was trained")
    command.add_path(
        "--dev-scores", "one for each system, in order (default: the same files hold them)", action="append", default=[]
    )
    command.add_argument(
        "--weight", type=finite, action="append", default=[], help="one for each system, in place of fitting"
    )
    command.add_columns()
    command.add_path("scores", "lines of `model test score`; the first file's trials are fused", nargs="+")
    args, run = command.parse_step("dir", jobs=False)
    fuse_score_files(
        args.scores,
        args.dir,
        run,
        dev_trials=args.dev_trials,
        dev_scores=args.dev_scores,
        weights=args.weight,
        columns=args.columns,
    )
