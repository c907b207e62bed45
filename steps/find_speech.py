#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.speech import DEFAULT_DETECTOR, DETECTORS
from phasevox.stages.find_speech import find_speech

with Command("List each utterance's stretches of speech, for make_feats --speech to share between streams.") as command:
    command.add_argument("--vad", choices=DETECTORS, default=DEFAULT_DETECTOR, help="(default: %(default)s)")
    command.add_channel()
    command.add_path("data", "a data directory with wav.scp and utt2spk, which is only read")
    command.add_path("out_dir", "the directory to write utt2speech in")
    args, run = command.parse_step()
    find_speech(args.vad, args.data, args.out_dir, run, channel=args.channel)
