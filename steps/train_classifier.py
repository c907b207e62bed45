#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.classify import train_classifier
from phasevox.system.model_types import AnyModel

with Command("Train a classifier of genuine and spoofed speech, and score its training data in folds.") as command:
    command.add_config("conf/spoofing/baseline_gmms.yaml", "of `type: two_gmms` or `linear`")
    command.add_path("--ubm", "the output of train_ubm, for a type that reads its statistics")
    command.add_argument("--folds", type=int, choices=range(2, 21), default=4, metavar="N", help="(default: 4)")
    command.add_path("data", "a data directory of features, or the output of acc_stats")
    command.add_path("protocol", "lines of `speaker utterance - attack bonafide|spoof`")
    args, run = command.parse_step("dir")
    config = load_config(args.config, AnyModel)
    train_classifier(config, args.data, args.protocol, args.dir, run, ubm_dir=args.ubm, folds=args.folds)
