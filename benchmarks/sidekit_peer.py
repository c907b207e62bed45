"""SIDEKIT's side of the JFA rows, in an environment of its own: `sidekit_peer.py INPUT.npz OUTPUT.npz`."""

import sys
import time
from typing import Any
from unittest.mock import MagicMock

import numpy as np

# Its JFA is NumPy and SciPy alone, but the package imports much else.
UNUSED = (
    "torch torchaudio matplotlib matplotlib.pyplot pandas soundfile tqdm yaml six sklearn sidekit.nnet sidekit.libsvm "
    "sidekit.bosaris.detplot sidekit.features_extractor sidekit.frontend sidekit.frontend.io sidekit.frontend.vad "
    "sidekit.frontend.features sidekit.frontend.normfeat sidekit.features_server sidekit.iv_scoring"
)
sys.modules.update({name: MagicMock() for name in UNUSED.split()})

import sidekit  # noqa: E402

given = {name: values.astype(np.float64) for name, values in np.load(sys.argv[1]).items()}
gaussians, size = given["train"].shape[2], given["D"].size
mean, variance = np.zeros(size), np.ones(size)


def server(speakers: Any) -> Any:
    """From (speakers, recordings, C, 1 + D) statistics."""
    statistics, rows = sidekit.StatServer(), speakers.reshape(-1, *speakers.shape[2:])
    statistics.modelset = np.repeat([f"m{n:05}" for n in range(len(speakers))], speakers.shape[1]).astype(object)
    statistics.segset = np.array([f"s{n:05}" for n in range(len(rows))], object)
    statistics.start = statistics.stop = np.empty(len(rows), object)
    statistics.stat0, statistics.stat1 = rows[:, :, 0].copy(), rows[:, :, 1:].reshape(len(rows), -1)
    return statistics


def scores() -> Any:
    ubm, trials, enroll, test = sidekit.Mixture(), sidekit.Ndx(), server(given["enroll"]), server(given["test"])
    ubm.w, ubm.mu, ubm.invcov = np.ones(gaussians), mean.reshape(gaussians, -1), variance.reshape(gaussians, -1)
    loadings = given["V"].T, given["U"].T, given["D"]
    return sidekit.jfa_scoring(ubm, enroll, test, trials, mean, variance, *loadings, check_missing=False).scoremat


WORK = {
    "V": lambda: server(given["train"]).estimate_between_class(1, given["V"].T.copy(), mean, variance)[0].T,
    "U": lambda: server(given["train"]).estimate_within_class(1, given["U"].T.copy(), mean, variance).T,
    "scores": scores,
}
outputs = {}
for name, work in WORK.items():
    start = time.process_time()
    outputs[name] = work()
    outputs[f"{name} seconds"] = time.process_time() - start
np.savez(sys.argv[2], **outputs)
