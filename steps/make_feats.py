#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import msgspec

from phasevox.engine.command import Command, natural
from phasevox.engine.feature_config import load_feature
from phasevox.installation import root
from phasevox.speech import DETECTORS
from phasevox.stages.features import make_feats

with Command("Compute features and voice activity, into a new data directory with feats.scp and vad.scp.") as command:
    command.add_path(
        "--config",
        "a feature config, or Kaldi's mfcc.conf (default: phasevox's conf/mfcc.yaml); repeat it to read the audio once",
        action="append",
    )
    command.add_path("--mfcc-conf", "Kaldi's mfcc.conf, to take the sample rate and frame grid from")
    command.add_path("--vad-conf", "Kaldi's vad.conf, to take the VAD's options from")
    command.add_argument("--vad", choices=DETECTORS, help="a speech detector, in place of the config's")
    command.add_argument(
        "--per-speaker",
        type=natural,
        action="append",
        default=[],
        metavar="N",
        help="for each config in turn: keep about this many of a speaker's utterances, or with 0 all",
    )
    command.add_channel()
    command.add_argument("--skip-unreadable", action="store_true", help="go on without absent or damaged audio")
    command.add_argument("--keep-speechless", action="store_true", help="where no speech is found, keep every frame")
    command.add_argument("--fingerprints", action="store_true", help="also list the marks that check_leaks compares")
    command.add_argument(
        "--compress", action="store_true", help="one byte a value, as Kaldi stores features by default"
    )
    command.add_path("data", "a data directory with wav.scp and utt2spk, which is only read")
    command.add_path("out_data", "the data directory to write, for each config", nargs="+")
    args, run = command.parse_step()
    features = [
        load_feature(path, args.mfcc_conf, args.vad_conf) for path in args.config or [root() / "conf/mfcc.yaml"]
    ]
    make_feats(
        [msgspec.structs.replace(feature, vad=args.vad or feature.vad) for feature in features],
        args.data,
        args.out_data,
        run,
        channel=args.channel,
        skip_unreadable=args.skip_unreadable,
        compress=args.compress,
        fingerprints=args.fingerprints,
        per_speaker=args.per_speaker,
        keep_speechless=args.keep_speechless,
    )
