#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.enrol import enrol_matrices
from phasevox.system.model_types import AnyModel

with Command("Train a GMM for each speaker or, with --adapt, adapt a UBM or HMMs to each.") as command:
    command.add_config("conf/gmm.yaml", "of `type: gmm`, or `map` to adapt a UBM")
    command.add_path("--adapt", "the output of train_ubm, or of train_hmm, whose own config then applies")
    command.add_path("--models", "lines of `model utterance...` (default: one model for each speaker)")
    command.add_path("--cohort-data", "features of background speakers (default: the enrolled are the cohort)")
    command.add_path("feature_data", "a data directory of enrolment features")
    args, run = command.parse_step("dir")
    config = load_config(args.config, AnyModel)
    enrol_matrices(
        config, args.feature_data, args.dir, run, adapt=args.adapt, models=args.models, cohort_dir=args.cohort_data
    )
