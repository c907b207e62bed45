#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.simulation.augmentation import Augmentation
from phasevox.stages.augment import augment_data

with Command(
    "Write a data directory that also has filtered, noisy or speed-changed copies of each utterance."
) as command:
    command.add_config("conf/augmentation.yaml", "how many copies, and of what kind")
    command.add_channel()
    command.add_argument("--piped", action="store_true", help="write no audio: each copy is made when it is read")
    command.add_path("data", "a data directory of background speech, which is only read")
    args, run = command.parse_step("out_data")
    config = load_config(args.config, Augmentation)
    augment_data(config, args.data, args.out_data, run, channel=args.channel, piped=args.piped)
