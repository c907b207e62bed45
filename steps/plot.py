#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command, finite
from phasevox.stages.figures import plot_recording

with Command("Draw a recording's waveform, speech, spectrogram and features on one time axis.") as command:
    command.add_path(
        "--config", "a feature config; repeat for several (default: MFCC and phase)", action="append", default=[]
    )
    command.add_argument("--start", type=finite, default=0.0, help="in seconds")
    command.add_argument("--end", type=finite, help="in seconds")
    command.add_channel()
    command.add_path("audio", "any audio file")
    command.add_picture()
    args = command.parse_args()
    plot_recording(
        args.audio, args.picture, args.config, (args.start, args.end), channel=args.channel, force=args.force
    )
