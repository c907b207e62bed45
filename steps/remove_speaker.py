#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.speakers import Speakers
from phasevox.api.terminal import speakers_command, speakers_text

with speakers_command("Delete a speaker from a set, and list those who are left.", listens=False) as command:
    command.add_argument("name", help="the speaker's")
    args = command.parse_args()
    (speakers := Speakers(args.set)).remove(args.name)
    print(speakers_text(speakers.enrolled(), as_json=args.json))
