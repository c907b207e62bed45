#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.config import load_config
from phasevox.pipeline.hmm import train_hmm
from phasevox.system.hmm import HmmConfig

with Command("Train speaker-independent HMMs from transcripts without time marks.") as command:
    command.add_config("conf/hmm.yaml", "the models' size, adaptation and decoding")
    command.add_path("--lexicon", "lines of `word unit...` (default: syllables for kana, otherwise letters)")
    command.add_path("feature_data", "a data directory with feats.scp and text")
    command.add_path("dir", "the directory to write")
    args, run = command.parse_step()
    train_hmm(load_config(args.config, HmmConfig), args.lexicon, args.feature_data, args.dir, run)
