#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.engine.command import Command
from phasevox.engine.config import load_config
from phasevox.stages.statistics import extract_embeddings
from phasevox.system.model_types.encoder import EncoderConfig

with Command("Run a pretrained ONNX speaker encoder on each utterance, into embeddings.scp.") as command:
    command.add_path("--config", "a model config of `type: encoder`, which names the `file`", required=True)
    command.add_path("feature_data", "a data directory with the filter bank of conf/fbank.yaml")
    args, run = command.parse_step("dir")
    extract_embeddings(load_config(args.config, EncoderConfig), args.feature_data, args.dir, run)
