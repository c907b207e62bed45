#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.statistics import acc_stats

with Command("Accumulate each utterance's zeroth- and first-order statistics, into stats.scp.") as command:
    command.add_path("ubm_dir", "a directory with final.dubm, ours or Kaldi's")
    command.add_path("feature_data", "a data directory with feats.scp and vad.scp")
    args, run = command.parse_step("dir")
    acc_stats(args.ubm_dir, args.feature_data, args.dir, run)
