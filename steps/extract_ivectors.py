#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.vectors import extract_ivectors

with Command("Write each utterance's i-vector, into ivector.scp.") as command:
    command.add_path("ivector_dir", "the output of train_jfa with a config of `type: ivector`")
    command.add_path("stats_dir", "the output of acc_stats")
    args, run = command.parse_step("dir")
    extract_ivectors(args.ivector_dir, args.stats_dir, args.dir, run)
