#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.speakers import Speakers
from phasevox.api.terminal import speakers_command, speakers_text

with speakers_command("List a set's enrolled speakers.", listens=False) as command:
    args = command.parse_args()
    print(speakers_text(Speakers(args.set).enrolled(), as_json=args.json))
