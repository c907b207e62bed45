"""An ONNX speaker encoder as it is usually run, as a peer: whole recordings, no normalisation, and the cosine."""

import numpy as np
from scipy.signal import resample_poly

import phasevox as pv
from phasevox.compute import Array, unit_rows
from phasevox.engine.command import Command
from phasevox.experiment.layout import Layout
from phasevox.io.text import Table
from phasevox.io.trials import read_trials
from phasevox.scoring.metrics import evaluate
from phasevox.system.encoder import Encoder

FILTER_BANK = pv.Fbank(num_mel_bins=80)


def embedding(encoder: Encoder, samples: Array, rate: int, heard_rate: int) -> Array:
    heard = resample_poly(resample_poly(samples, heard_rate, rate), FILTER_BANK.sample_rate, heard_rate)
    speech = pv.extract(FILTER_BANK, heard, FILTER_BANK.sample_rate)
    return unit_rows(encoder._embedding(speech.static - speech.static.mean(axis=0)))


with Command(__doc__) as command:
    command.add_argument("--rate", type=int, default=16000, help="what it may hear: that of the recipe's features")
    command.add_path("encoder", "the ONNX file")
    command.add_path("work_dir", "a recipe's work directory, after stage 0")
    args = command.parse_args()
    network, layout, vectors = Encoder(args.encoder.read_bytes(), args.encoder.name), Layout(args.work_dir), {}
    for side in ("enroll", "test"):
        for key, samples, rate in pv.read_utterances(layout.audio(side)):
            if key not in vectors:
                vectors[key] = embedding(network, samples, rate, args.rate)
    for condition in sorted(path.name for path in layout.lists("").iterdir()):
        trials, enrolment = read_trials(layout.trials(condition)), Table(layout.enrolment(condition), "model keys...")
        models = np.array([sum(vectors[key] for key in enrolment[model].split()) for model in trials.models])
        scores = unit_rows(models) @ np.array([vectors[key] for key in trials.tests]).T
        print(condition, evaluate(trials, scores[trials.model, trials.test]))
