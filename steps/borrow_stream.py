#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.installation import READY_MODEL
from phasevox.stages.borrow import borrow_stream

with Command("Take a stream's UBM, subspace and cohort from an exported model, in place of training them.") as command:
    command.add_path("--model", "an exported model (default: the ready one)", default=READY_MODEL)
    command.add_argument("stream", help="its name")
    command.add_path("ubm_dir", "to write, as train_ubm would")
    args, run = command.parse_step("dir", jobs=False)
    borrow_stream(args.model, args.stream, args.ubm_dir, args.dir, run)
