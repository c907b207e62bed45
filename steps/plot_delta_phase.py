#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.figures import plot_delta_phase

with Command("Draw the 2012 paper's Figure 1: one frame's delta-phase spectrum, by window and length.") as command:
    command.add_argument("--time", type=float, help="the frame's centre in seconds (default: the loudest frame)")
    command.add_channel()
    command.add_path("audio", "any audio file")
    command.add_picture()
    args = command.parse_args()
    plot_delta_phase(args.audio, args.picture, seconds=args.time, channel=args.channel, force=args.force)
