"""score_vectors: cosine scores of i-vectors or x-vectors in Kaldi scp files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.errors import InputError
from phasevox.io.archive import Entry
from phasevox.io.text import Table
from phasevox.io.trials import read_trials, require_known, write_scores
from phasevox.pipeline.command import Run
from phasevox.pipeline.feature_data import scp_stamp
from phasevox.pipeline.provenance import Output, stamp
from phasevox.pipeline.raw_scores import SCORES


def read_vectors(scp: Table, keys: Iterable[str], dimension: int | None = None) -> Array:
    vectors: list[Array] = []
    for key in keys:
        vectors.append(Entry.of(scp, key).read(1))
        if len(vectors[-1]) != (dimension := dimension or len(vectors[0])) or not dimension:
            raise InputError(f"{scp.place(key)}: {key} has {len(vectors[-1])} dimensions, the others {dimension}")
    if not vectors:
        raise InputError(f"{scp.path}: is empty")
    return np.array(vectors, np.float64)


def score_vectors(
    models: Path, tests: Path, trials_path: Path, out_dir: Path, run: Run, *, background: Path | None
) -> None:
    paths = {"models": models, "tests": tests, "background": background}
    scps = {role: Table(path, "key location...") for role, path in paths.items() if path}
    inputs = {"the trials": stamp(trials_path)} | {f"the {role}": scp_stamp(scp) for role, scp in scps.items()}
    with Output(out_dir, "score_vectors", run, {}, inputs, (SCORES,)) as out:
        if out.is_current:
            return
        trials = read_trials(trials_path)
        require_known(trials, trials_path, "model", scps["models"], models)
        require_known(trials, trials_path, "test", scps["tests"], tests)
        enrolled = read_vectors(scps["models"], trials.models)
        dimension = enrolled.shape[1]
        tested = read_vectors(scps["tests"], trials.tests, dimension)
        centre = read_vectors(scps["background"], scps["background"], dimension).mean(axis=0) if background else 0
        enrolled, tested = _unit(enrolled - centre), _unit(tested - centre)
        parts = [np.vecdot(enrolled[trials.model[own]], tested[trials.test[own]]) for own in blocks(len(trials), 4096)]
        write_scores(out.staging / SCORES, trials, np.concatenate(parts))
        out.summary = f"{len(trials)} trials"


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
