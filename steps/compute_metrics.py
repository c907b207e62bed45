#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command, cost_of
from phasevox.errors import InputError
from phasevox.io.protocols import is_protocol
from phasevox.scoring.metrics import SRE08
from phasevox.scoring.tandem import ASVSPOOF_5
from phasevox.stages.metrics import compute_detection_metrics, compute_metrics

with Command("Print the error rates of a score file, against a trial list or an ASVspoof protocol.") as command:
    command.add_json()
    command.add_argument("--llr", action="store_true", help="they are log-likelihood ratios: add Cllr and actual DCF")
    command.add_path("--asv-scores", "with a protocol: a speaker verifier's scores, for the t-DCF")
    command.add_cost("NIST SRE 2008's 0.01, 10 and 1; with a protocol, ASVspoof 5's 0.95, 1 and 10")
    command.add_trials(labelled=True)
    command.add_path("scores", "lines of `model test score`, or of `utterance score`, in any order")
    args = command.parse_args()
    if args.trials.is_file() and is_protocol(args.trials):
        cost = cost_of(args, ASVSPOOF_5)
        print(compute_detection_metrics(args.trials, args.scores, args.asv_scores, cost, as_json=args.json))
    elif args.asv_scores:
        raise InputError(f"--asv-scores goes with a protocol that says bonafide or spoof, and {args.trials} is none")
    else:
        cost = cost_of(args, SRE08)
        print(compute_metrics(args.trials, args.scores, cost, llr=args.llr, as_json=args.json, columns=args.columns))
