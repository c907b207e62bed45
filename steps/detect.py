#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import dataclasses
from pathlib import Path
from typing import Any

from phasevox.api.batch import audio_files, each_decided
from phasevox.api.detector import MIN_SECONDS, Detector
from phasevox.api.terminal import add_reading, print_rows, reading
from phasevox.engine.command import Command, cost_of, say
from phasevox.errors import InputError, some
from phasevox.scoring.tandem import ASVSPOOF_5

with Command("Say whether each recording is genuine speech or spoofed.") as command:
    command.add_path("--model", "an asvspoof recipe's exported model, or its work directory", required=True)
    command.add_json(or_csv=True)
    add_reading(command, MIN_SECONDS)
    command.add_cost("0.95, 1 and 10, as in ASVspoof 5; the target is genuine speech")
    command.add_path("audio", "any number of files or folders", nargs="+")
    args = command.parse_intermixed_args()
    detector = Detector(args.model)
    say(
        f"this detector knows only attacks like those that it was trained on ({some(detector.attacks, 9) or 'unnamed'})"
    )
    options = {"cost": cost_of(args, ASVSPOOF_5), **reading(args)}

    def detect(file: Path) -> dict[str, Any] | InputError | OSError:
        try:
            return dataclasses.asdict(detector.detect(file, **options))
        except (InputError, OSError) as error:
            return error

    rows = each_decided(audio_files(args.audio), lambda files: map(detect, files))
    print_rows(rows, ("verdict", "score", "likelihood_ratio"), args)
