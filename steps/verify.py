#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.speakers import Speakers
from phasevox.api.terminal import decision_text, reading, speakers_command
from phasevox.engine.command import cost_of
from phasevox.scoring.metrics import SRE08

with speakers_command("Say whether a recording is of an enrolled speaker.", listens=True, decides=True) as command:
    command.add_argument("name", help="who it is claimed to be")
    command.add_path("audio", "a recording of one speaker")
    args = command.parse_args()
    speakers, cost = Speakers(args.set), cost_of(args, SRE08)
    result = speakers.verify(args.name, args.audio, cost=cost, detector=args.detector, **reading(args))
    print(decision_text(result, speakers.model, cost, as_json=args.json))
