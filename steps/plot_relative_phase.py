#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.figures import plot_relative_phase

with Command("Draw the 2009 paper's Figure 1: one vowel from different glottal sources and pitches.") as command:
    command.add_picture()
    args = command.parse_args()
    plot_relative_phase(args.picture, force=args.force)
