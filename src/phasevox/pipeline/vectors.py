"""score_vectors: cosine or PLDA scores of i-vectors or x-vectors in Kaldi scp files."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from phasevox.compute import Array, blocks, unit_rows
from phasevox.errors import InputError, some
from phasevox.io.archive import Entry
from phasevox.io.columns import Columns
from phasevox.io.datadir import group_by_speaker
from phasevox.io.text import Table
from phasevox.io.trials import read_trials, require_known, write_scores
from phasevox.models.plda import Plda
from phasevox.pipeline.command import Run, say
from phasevox.pipeline.feature_data import scp_stamp
from phasevox.pipeline.provenance import Output, stamp
from phasevox.pipeline.raw_scores import SCORES
from phasevox.scoring.trials import Pairs

LDA_RANK = 150


def read_vectors(scp: Table, keys: Collection[str], dimension: int | None = None) -> Array:
    if missing := [key for key in keys if key not in scp]:
        raise InputError(f"{scp.path}: has no vector for {some(missing)}")
    vectors: list[Array] = []
    for key in keys:
        vectors.append(Entry.of(scp, key).read(1))
        if len(vectors[-1]) != (dimension := dimension or len(vectors[0])) or not dimension:
            raise InputError(f"{scp.place(key)}: {key} has {len(vectors[-1])} dimensions, the others {dimension}")
    if not vectors:
        raise InputError(f"{scp.path}: is empty")
    return np.array(vectors, np.float64)


def train_plda(scp: Table, utt2spk: Table, dimension: int) -> Plda:
    speakers = group_by_speaker({key: speaker for key, speaker in utt2spk.items() if key in scp})
    found = sum(map(len, speakers.values()))
    if not 2 < len(speakers) < found:
        raise InputError(
            f"{scp.path}: has vectors for {found} utterances of {len(speakers)} speakers of {utt2spk.path}; "
            "PLDA needs three or more speakers, with several each"
        )
    if found < len(utt2spk):
        say(f"PLDA is trained on the {found} of {len(utt2spk)} background utterances that {scp.path} has")
    return Plda.train([read_vectors(scp, own, dimension) for own in speakers.values()], LDA_RANK)


def vector_scores(pairs: Pairs, models: Sequence[Array], tests: Array, plda: Plda | None) -> Array:
    """models : each one's (recordings, dimensions) vectors. Without a PLDA, the cosine with their mean direction."""
    if plda:
        enrolled, tested = np.array([plda.enroll(own) for own in models]), plda.embed_tests(tests)
    else:
        enrolled, tested = unit_rows(np.array([unit_rows(own).sum(axis=0) for own in models])), unit_rows(tests)
    parts = [np.vecdot(enrolled[pairs.model[own]], tested[pairs.test[own]]) for own in blocks(len(pairs), 4096)]
    return np.concatenate(parts)


def score_vectors(
    models: Path,
    tests: Path,
    trials_path: Path,
    out_dir: Path,
    run: Run,
    *,
    background: Path | None,
    plda: Path | None,
    columns: Columns,
) -> None:
    """plda : the background's utt2spk."""
    if plda and not background:
        raise InputError("--plda needs --background, the vectors to train it on")
    paths = {"models": models, "tests": tests, "background": background}
    scps = {role: Table(path, "key location...") for role, path in paths.items() if path}
    inputs = {"the trials": stamp(trials_path), "the background's speakers": stamp(plda)}
    inputs |= {f"the {role}": scp_stamp(scp) for role, scp in scps.items()}
    with Output(out_dir, "score_vectors", run, {"columns": columns}, inputs, (SCORES,)) as out:
        if out.is_current:
            return
        trials = read_trials(trials_path, columns)
        require_known(trials, trials_path, "model", scps["models"], models)
        require_known(trials, trials_path, "test", scps["tests"], tests)
        enrolled, trained = read_vectors(scps["models"], trials.models), None
        dimension = enrolled.shape[1]
        tested = read_vectors(scps["tests"], trials.tests, dimension)
        if plda:
            trained = train_plda(scps["background"], Table(plda, "utterance speaker"), dimension)
        elif background:
            centre = read_vectors(scps["background"], scps["background"], dimension).mean(axis=0)
            enrolled, tested = enrolled - centre, tested - centre
        write_scores(out.staging / SCORES, trials, vector_scores(trials, list(enrolled[:, None]), tested, trained))
        out.summary = f"{len(trials)} trials"
