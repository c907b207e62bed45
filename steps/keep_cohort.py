#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.train import train
from phasevox.system.model_types.encoder import EncoderConfig

with Command("Keep a cohort of an encoder's embeddings, as a model for enroll_jfa and score_jfa.") as command:
    command.add_path("--config", "a model config of `type: encoder`", required=True)
    command.add_path("embeddings_dir", "the output of extract_embeddings on background speakers")
    args, run = command.parse_step("dir")
    config = load_config(args.config, EncoderConfig)
    train("keep_cohort", config, args.embeddings_dir, args.dir, run, ubm_dir=None, lexicon=None)
