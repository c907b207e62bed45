"""extract_ivectors and score_vectors: i-vectors or x-vectors in Kaldi scp files, and their cosine or PLDA scores."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import cast

import numpy as np

from phasevox.compute import Array, blocks, unit_rows
from phasevox.engine.command import Run, say
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, stamp
from phasevox.engine.task import Archives
from phasevox.errors import InputError, some
from phasevox.io.archive import Entry
from phasevox.io.columns import Columns
from phasevox.io.datadir import group_by_speaker
from phasevox.io.text import Table, format_table, write_files
from phasevox.io.trials import read_trials, require_known, write_scores
from phasevox.models.plda import Plda
from phasevox.scoring.trials import Pairs
from phasevox.stages.feature_data import scp_stamp
from phasevox.stages.raw_scores import SCORES
from phasevox.stages.statistics import StatsData, StoredStats
from phasevox.stages.train import BATCH, VectorTask
from phasevox.store.descriptions import model_stamp
from phasevox.store.directories import Trained
from phasevox.system.model_types.ivector import IvectorConfig, IvectorRecogniser

LDA_RANK = 150
IVECTORS = "ivector.scp"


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
    return Plda.train([read_vectors(scp, keys, dimension) for keys in speakers.values()], LDA_RANK)


def vector_scores(pairs: Pairs, models: Sequence[Array], tests: Array, plda: Plda | None) -> Array:
    """models : each one's (recordings, dimensions) vectors. Without a PLDA, the cosine with their mean direction."""
    if plda:
        enrolled, tested = np.array([plda.enroll(vectors) for vectors in models]), plda.embed_tests(tests)
    else:
        enrolled, tested = unit_rows(np.array([unit_rows(vectors).sum(axis=0) for vectors in models])), unit_rows(tests)
    parts = [np.vecdot(enrolled[pairs.model[block]], tested[pairs.test[block]]) for block in blocks(len(pairs), 4096)]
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
        out.end_if_current()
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


class ExtractIvectors(VectorTask[StoredStats, dict[str, str]]):
    archives: Archives

    def run(self, part: int, items: list[StoredStats]) -> dict[str, str]:
        keys = [stored.entries[0].key for stored in items]
        ivectors = cast(IvectorRecogniser, self.trained.recogniser).ivectors(stored[0] for stored in items)
        with self.archives.open("ivector", part) as archive:
            return {key: archive.write(key, ivector) for key, ivector in zip(keys, ivectors)}


def extract_ivectors(trained_dir: Path, stats_dir: Path, out_dir: Path, run: Run) -> None:
    trained = Trained.of(trained_dir, embeds=True)
    if not isinstance(trained.description.config, IvectorConfig):
        raise InputError(f"{trained_dir}: holds no i-vector model; train one with a config of `type: ivector`")
    stats = StatsData(stats_dir, trained.description.ubm, trained_dir)
    inputs = {"the i-vector model": model_stamp(trained_dir), **stats.stamps("input")}
    with Output(out_dir, "extract_ivectors", run, {}, inputs, (IVECTORS,)) as out:
        if not out.is_current:
            items = [stats.stored([key]) for key in stats.utt2spk]
            parts = map_parts(out, ExtractIvectors(trained_dir, Archives.of(out)), items, least=4 * BATCH)
            write_files(out.staging, {IVECTORS: format_table({key: at for part in parts for key, at in part.items()})})
            out.summary = f"{len(items)} utterances"
