#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.classify import score_classifier

with Command("Score each recording, into lines of `utterance score`; higher is more genuine.") as command:
    command.add_path("classifier_dir", "the output of train_classifier")
    command.add_path("data", "a data directory of features, or the output of acc_stats")
    args, run = command.parse_step("dir")
    score_classifier(args.classifier_dir, args.data, args.dir, run)
