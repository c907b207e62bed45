#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.pipeline.command import Command
from phasevox.pipeline.metrics import compute_metrics
from phasevox.scoring.metrics import SRE08, Cost

with Command("Print the EER, minimum DCF and identification error of a score file.") as command:
    command.add_argument("--json", action="store_true", help="print one JSON object, with rates as fractions")
    command.add_argument("--p-target", type=float, default=SRE08.p_target, help="prior (default: %(default)s)")
    command.add_argument("--c-miss", type=float, default=SRE08.c_miss, help="cost of a miss (default: %(default)s)")
    command.add_argument("--c-fa", type=float, default=SRE08.c_fa, help="of a false alarm (default: %(default)s)")
    command.add_path("trials", "lines of `model test target|nontarget`")
    command.add_path("scores", "lines of `model test score`, in any order")
    args = command.parse_args()
    print(compute_metrics(args.trials, args.scores, Cost(args.p_target, args.c_miss, args.c_fa), as_json=args.json))
