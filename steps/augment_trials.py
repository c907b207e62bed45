#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.simulation.augmentation import Augmentation
from phasevox.stages.augment import augment_trials

with Command("Copy development trials into conditions, such as a room, that both sides of a trial share.") as command:
    command.add_config("conf/augmentation.yaml", "whose `shared` lists the conditions")
    command.add_channel()
    command.add_path("data", "a data directory that also has `enroll` and `trials`, which is only read")
    args, run = command.parse_step("out_data")
    augment_trials(load_config(args.config, Augmentation), args.data, args.out_data, run, channel=args.channel)
