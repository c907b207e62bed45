#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.figures import plot_relative_phase

with Command("Draw the 2009 paper's Figure 1: one vowel from different glottal sources and pitches.") as command:
    command.add_argument("--force", action="store_true", help="replace the picture if it exists")
    command.add_path("picture", "the file to write: .png, .svg or .pdf")
    args = command.parse_args()
    plot_relative_phase(args.picture, force=args.force)
