#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.config import load_config
from phasevox.pipeline.speakers import train_speakers
from phasevox.system.gmm import GmmConfig
from phasevox.system.map import MapConfig

with Command("Train a GMM for each speaker or, with --adapt, adapt a UBM or HMMs to each.") as command:
    command.add_config("conf/gmm.yaml", "of `type: gmm`, or `map` to adapt a UBM")
    command.add_path("--adapt", "the output of train_ubm, or of train_hmm, whose own config then applies")
    command.add_path("--models", "lines of `model utterance...` (default: one model for each speaker)")
    command.add_path("--cohort-data", "features of background speakers (default: the enrolled are the cohort)")
    command.add_path("feature_data", "a data directory of enrolment features")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    config = load_config(args.config, GmmConfig | MapConfig, untyped=True)
    train_speakers(
        config, args.feature_data, args.dir, run, adapt=args.adapt, models=args.models, cohort_dir=args.cohort_data
    )
