#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api import Speakers
from phasevox.api.terminal import decision_text, reading, speakers_command
from phasevox.engine.command import cost_of
from phasevox.scoring.metrics import SRE08

with speakers_command("Say which enrolled speaker a recording is of, if any.", listens=True, decides=True) as command:
    command.add_path("audio", "a recording of one speaker")
    args = command.parse_args()
    speakers, cost = Speakers(args.set), cost_of(args, SRE08)
    result = speakers.identify(args.audio, cost=cost, detector=args.detector, **reading(args))
    print(decision_text(result, speakers.model, cost, as_json=args.json))
