#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.ubm import train_ubm
from phasevox.system.ubm import UbmConfig

with Command("Train a diagonal universal background model, and write it as Kaldi's final.dubm.") as command:
    command.add_config("conf/ubm.yaml", "the model's size and feature transform")
    command.add_path("--utterances", "train only on the utterances that this file lists")
    command.add_path("feature_data", "a data directory with feats.scp and vad.scp")
    args, run = command.parse_step("dir")
    train_ubm(load_config(args.config, UbmConfig), args.feature_data, args.dir, run, only=args.utterances)
