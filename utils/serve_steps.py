#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import importlib

import numpy as np

from phasevox.engine.command import Command
from phasevox.engine.provenance import code_digest
from phasevox.engine.step_server import serve
from phasevox.models.gmm import Gmm

REQUESTS, STATUSES = 7, 8  # descriptors that utils/recipe.sh opens

with Command("Run the steps that utils/recipe.sh asks for, each without starting Python again.") as command:
    command.parse_args()

for module in ("experiment.tasks", "stages.augment", "stages.score"):
    importlib.import_module(f"phasevox.{module}")
code_digest()


def start_numba() -> None:
    Gmm(np.ones(1), np.zeros((1, 1)), np.ones((1, 1))).log_likelihoods(np.zeros((1, 1)))


serve(REQUESTS, STATUSES, start_numba)
