#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import argparse
import sys

from phasevox.engine.command import Command
from phasevox.io.audio import wav_bytes
from phasevox.io.audio_source import Copy
from phasevox.stages.audio_data import Reader, Source

with Command("Print an utterance's altered copy as WAV, for Kaldi's programs to read a piped wav.scp.") as command:
    command.add_argument("words", nargs=argparse.REMAINDER, help="as augment_data --piped lists them")
    try:
        copy = Copy.of(command.parse_args().words)
    except ValueError:
        command.error("these are not the words of an entry that augment_data --piped wrote")
    with Reader(None) as reader:
        signal, rate, _ = reader.read(Source(copy.original, "", [], copy))
    sys.stdout.buffer.write(wav_bytes(signal[:], rate))
