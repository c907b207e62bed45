#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.model import Model
from phasevox.api.terminal import add_reading, comparison_text, reading
from phasevox.engine.command import Command, cost_of
from phasevox.scoring.metrics import SRE08

with Command("Say whether two recordings are of one person. --start and --end concern the second.") as command:
    command.add_path("--model", "an exported model, or its recipe's work directory (default: the ready model)")
    command.add_argument("--gender", choices=("f", "m"), help="needed only by a model that is split by gender")
    command.add_json()
    add_reading(command)
    command.add_cost()
    command.add_path("first", "a recording of one speaker")
    command.add_path("second", "another")
    args = command.parse_args()
    model, cost = Model(args.model), cost_of(args, SRE08)
    result = model.compare(args.first, args.second, cost=cost, gender=args.gender, **reading(args))
    print(comparison_text(result, model, cost, as_json=args.json))
