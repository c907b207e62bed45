#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.speakers import Speakers
from phasevox.api.terminal import reading, speakers_command, speakers_text

with speakers_command("Add a speaker to a set, from one or more recordings.", listens=True) as command:
    command.add_path(
        "--model", "to start a set with: an exported model, or its work directory (default: the ready one)"
    )
    command.add_argument("--replace", action="store_true", help="enrol anew someone who is already there")
    command.add_argument("--gender", choices=("f", "m"), help="needed only by a model that is split by gender")
    command.add_argument("--transcript", action="append", default=[], help="of each recording in turn, for HMMs")
    command.add_argument("name", help="the speaker's")
    command.add_path("audio", "recordings of that speaker alone", nargs="+")
    args = command.parse_intermixed_args()
    enrolled = Speakers(args.set, args.model).enroll(
        args.name,
        args.audio,
        replace=args.replace,
        transcripts=args.transcript,
        gender=args.gender,
        **reading(args),
    )
    print(speakers_text([enrolled], as_json=args.json))
