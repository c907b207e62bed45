#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.stages.figures import plot_det

with Command("Draw the DET curves of any score files.") as command:
    command.add_argument("--title", default="", help="to write above them")
    command.add_trials(labelled=True)
    command.add_path("scores", "lines of `model test score`; a file for each curve", nargs="+")
    command.add_picture()
    args = command.parse_args()
    plot_det(args.trials, args.scores, args.picture, title=args.title, columns=args.columns, force=args.force)
