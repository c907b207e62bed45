#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.train import train
from phasevox.system.model_types import AnyModel

with Command(
    "Train JFA, or its special cases eigenchannels and i-vectors, and keep a cohort for score normalisation."
) as command:
    command.add_config("conf/jfa.yaml", "the type, ranks and iterations")
    command.add_path("ubm_dir", "the directory with final.dubm")
    command.add_path(
        "stats_dir", "the output of acc_stats on background speakers, or their features, to keep no statistics"
    )
    args, run = command.parse_step("dir")
    config = load_config(args.config, AnyModel)
    train("train_jfa", config, args.stats_dir, args.dir, run, ubm_dir=args.ubm_dir, lexicon=None)
