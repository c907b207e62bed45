#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.report.verdict import NAMES
from phasevox.stages.metrics import compare_scores

with Command("Say whether one score file is really better than another, by a bootstrap over speakers.") as command:
    command.add_json()
    command.add_argument("--primary", choices=NAMES, default="eer", help="the measure to judge by (default: eer)")
    command.add_trials(labelled=True)
    command.add_path("before", "the baseline's scores")
    command.add_path("after", "the new system's scores")
    args = command.parse_args()
    print(compare_scores(args.trials, args.before, args.after, args.primary, as_json=args.json, columns=args.columns))
