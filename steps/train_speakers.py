#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.config import load_config
from phasevox.pipeline.speakers import train_speakers
from phasevox.system.gmm import GmmConfig

with Command("Train a GMM for each speaker or, with --adapt, adapt HMMs to each.") as command:
    command.add_config("conf/gmm.yaml", "the GMMs' size and feature transform")
    command.add_path("--adapt", "the output of train_hmm, whose own config then applies")
    command.add_path("--models", "lines of `model utterance...` (default: one model for each speaker)")
    command.add_path("--cohort-data", "features of background speakers (default: the enrolled are the cohort)")
    command.add_path("feature_data", "a data directory of enrolment features")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    source = args.adapt or load_config(args.config, GmmConfig)
    train_speakers(source, args.feature_data, args.dir, run, models=args.models, cohort_dir=args.cohort_data)
