#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.augment import augment_trials
from phasevox.pipeline.command import Command
from phasevox.pipeline.config import load_config
from phasevox.simulation.augmentation import Augmentation

with Command("Copy development trials into conditions, such as a room, that both sides of a trial share.") as command:
    command.add_config("conf/augmentation.yaml", "whose `shared` lists the conditions")
    command.add_channel()
    command.add_path("data", "a data directory that also has `enroll` and `trials`, which is only read")
    command.add_path("out_data", "the data directory to write")
    args, run = command.parse_step()
    augment_trials(load_config(args.config, Augmentation), args.data, args.out_data, run, channel=args.channel)
