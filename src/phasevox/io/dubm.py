"""Kaldi's diagonal GMM file, final.dubm."""

import struct
from pathlib import Path

import numpy as np

from phasevox.errors import InputError, naming
from phasevox.io.matrix import read_body, read_mode, read_token
from phasevox.models.gmm import Gmm

PARTS = (b"<GCONSTS>", b"<WEIGHTS>", b"<MEANS_INVVARS>", b"<INV_VARS>")


def write_dubm(path: Path, gmm: Gmm) -> None:
    precisions = 1 / gmm.variances
    constants = np.log(gmm.weights) - (np.log(2 * np.pi * gmm.variances) + gmm.means**2 * precisions).sum(axis=1) / 2
    with path.open("wb") as file:
        file.write(b"\0B<DiagGMM> ")
        for token, values in zip(PARTS, (constants, gmm.weights, gmm.means * precisions, precisions)):
            # Inside a model, a matrix lacks the binary mark that kaldi-io always writes.
            file.write(token + (b" FV " if values.ndim == 1 else b" FM "))
            file.writelines(struct.pack("<bi", 4, size) for size in values.shape)
            file.write(values.astype("<f4").tobytes())
        file.write(b"</DiagGMM> ")


def read_dubm(path: Path) -> Gmm:
    """Binary or text."""
    parts = {}
    with path.open("rb") as file, naming(f"{path}: is not a usable diagonal GMM"):
        binary = read_mode(file)
        if read_token(file) != b"<DiagGMM>":
            raise InputError("it does not start with <DiagGMM>")
        while (token := read_token(file)) in PARTS:
            parts[token] = read_body(file, binary).astype(np.float64)
        if token != b"</DiagGMM>" or not parts.keys() >= set(PARTS[1:]):
            raise InputError("it is cut short, or lacks a part")
        weights, scaled_means, precisions = (parts[token] for token in PARTS[1:])
        if not (
            precisions.ndim == 2
            and precisions.size
            and scaled_means.shape == precisions.shape == (*weights.shape, precisions.shape[1])
        ):
            raise InputError("it has no components, or its parts differ in size")
        if precisions.min() <= 0 or weights.min() < 0 or not weights.any():
            raise InputError("a variance or weight is not positive")
    return Gmm(weights, scaled_means / precisions, 1 / precisions)
