#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.train import train
from phasevox.system.model_types import AnyModel

with Command("Train speaker-independent HMMs from transcripts without time marks.") as command:
    command.add_config("conf/hmm.yaml", "the models' size, adaptation and decoding")
    command.add_path("--lexicon", "lines of `word unit...` (default: syllables for kana, otherwise letters)")
    command.add_path("--ubm", "the output of train_ubm, for another type of model that needs one")
    command.add_path("feature_data", "a data directory with feats.scp and text")
    args, run = command.parse_step("dir")
    config = load_config(args.config, AnyModel)
    train("train_hmm", config, args.feature_data, args.dir, run, ubm_dir=args.ubm, lexicon=args.lexicon)
