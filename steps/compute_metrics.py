#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.scoring.metrics import Cost
from phasevox.stages.metrics import compute_metrics

with Command("Print the EER, minimum DCF and identification error of a score file.") as command:
    command.add_json()
    command.add_argument("--llr", action="store_true", help="they are log-likelihood ratios: add Cllr and actual DCF")
    command.add_cost()
    command.add_trials(labelled=True)
    command.add_path("scores", "lines of `model test score`, in any order")
    args = command.parse_args()
    print(
        compute_metrics(
            args.trials,
            args.scores,
            Cost(args.p_target, args.c_miss, args.c_fa),
            llr=args.llr,
            as_json=args.json,
            columns=args.columns,
        )
    )
