#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.batch import audio_files, each_decided
from phasevox.api.detector import Detector
from phasevox.api.speakers import Speakers
from phasevox.api.terminal import decision_text, identification_row, print_rows, reading, speakers_command
from phasevox.engine.command import cost_of
from phasevox.scoring.metrics import SRE08

COLUMNS = "speaker", "verdict", "closest", "score", "likelihood_ratio", "seconds"

with speakers_command(
    "Say which enrolled speaker each recording is of, if any.", listens=True, decides=True, batch=True
) as command:
    command.add_path("audio", "any number of files or folders; each file of one speaker", nargs="+")
    args = command.parse_intermixed_args()
    speakers, cost = Speakers(args.set), cost_of(args, SRE08)
    options = {"cost": cost, "detector": args.detector and Detector(args.detector), **reading(args)}
    first, *others = args.audio
    if not (others or first.is_dir() or args.csv):
        print(decision_text(speakers.identify(first, **options), speakers.model, cost, as_json=args.json))
    else:
        rows = each_decided(
            audio_files(args.audio), lambda files: map(identification_row, speakers.identify_each(files, **options))
        )
        print_rows(rows, COLUMNS, args)
