#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.config import load_config
from phasevox.pipeline.jfa import train_jfa
from phasevox.system.embedders import EmbedderConfig

with Command(
    "Train JFA, or its special cases eigenchannels and i-vectors, and keep a cohort for score normalisation."
) as command:
    command.add_config("conf/jfa.yaml", "the type, ranks and iterations")
    command.add_path("ubm_dir", "the directory with final.dubm")
    command.add_path("stats_dir", "the output of acc_stats on background speakers")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    train_jfa(load_config(args.config, EmbedderConfig, untyped=True), args.ubm_dir, args.stats_dir, args.dir, run)
