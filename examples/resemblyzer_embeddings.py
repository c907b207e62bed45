"""Embed a recipe's utterances with Resemblyzer's pretrained encoder, for use as an outside system.

pip install resemblyzer "torch==2.8.*" "setuptools<80"  # later ones refuse its weights, or lack a module it needs
python examples/resemblyzer_embeddings.py --rate 8000 work/nist08-librispeech embeddings.scp
"""

import argparse
from pathlib import Path

from resemblyzer import VoiceEncoder, preprocess_wav
from scipy.signal import resample_poly

import phasevox

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--rate", type=int, default=16000, help="what the encoder may hear: that of the recipe's features")
parser.add_argument("--sets", default="dev,enroll,test", help="add train for PLDA (default: %(default)s)")
parser.add_argument("work_dir", type=Path, help="a recipe's work directory, after stage 0")
parser.add_argument("scp", type=Path, help="the file to write; its archive goes beside it")
args = parser.parse_args()

encoder, embeddings = VoiceEncoder("cpu"), {}
for name in args.sets.split(","):
    for key, samples, rate in phasevox.read_utterances(args.work_dir / "data" / name):
        if key not in embeddings:
            embeddings[key] = encoder.embed_utterance(
                preprocess_wav(resample_poly(samples, args.rate, rate), args.rate)
            )
phasevox.write_ark(args.scp.with_suffix(".ark"), embeddings, args.scp)
print(f"Wrote {len(embeddings)} embeddings to {args.scp}")
