#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.report.phase_figures import relative_phase_figure
from phasevox.stages.figures import save

with Command("Draw the 2009 paper's Figure 1: one vowel from different glottal sources and pitches.") as command:
    command.add_picture()
    args = command.parse_args()
    save(relative_phase_figure(), args.picture, args.force)
