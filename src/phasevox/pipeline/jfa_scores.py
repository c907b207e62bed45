"""Using what train_jfa made: speakers' vectors, their dot products with tests, and i-vectors."""

from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array, blocks
from phasevox.errors import InputError
from phasevox.io.archive import Entry, read_archive, write_archive
from phasevox.io.columns import Columns
from phasevox.io.text import Table, format_table, write_files
from phasevox.pipeline.command import Run
from phasevox.pipeline.enrollment import read_models
from phasevox.pipeline.feature_data import scp_stamp
from phasevox.pipeline.jfa import BATCH, COHORT_MODELS, COHORT_TESTS, JfaDescription, JfaTask, load_cohort
from phasevox.pipeline.job import Archives
from phasevox.pipeline.jobs import map_parts
from phasevox.pipeline.model_files import (
    DESCRIPTION,
    MATRICES,
    Description,
    model_stamp,
    read_description,
    write_description,
)
from phasevox.pipeline.provenance import Output, content_digest, digest, stamp
from phasevox.pipeline.raw_scores import SCORES, Scored, TrialPlan
from phasevox.pipeline.stats import StatsData, StoredStats
from phasevox.scoring.trials import positions
from phasevox.system.ivector import IvectorConfig, IvectorRecogniser

SUPERVECTORS, IVECTORS, COHORT_SCORES = "supervectors.scp", "ivector.scp", "cohort_scores.ark"
MODELS_AT_ONCE = 1024


class ModelsDescription(Description, tag="JFA speaker models"):
    jfa: str
    speakers: dict[str, str]  # of each model; empty for one without speech, which has no supervector


def _identity(jfa_dir: Path) -> str:
    """By contents, so that a JFA directory may be copied."""
    return digest(stamp(jfa_dir / DESCRIPTION), content_digest(jfa_dir / MATRICES))


class EnrollJfa(JfaTask[tuple[str, StoredStats], dict[str, tuple[str, Array]]]):
    archives: Archives

    @cached_property
    def cohort(self) -> Array:
        return load_cohort(self.jfa_directory, COHORT_TESTS)

    def run(self, part: int, items: list[tuple[str, StoredStats]]) -> dict[str, tuple[str, Array]]:
        supervectors = self.recogniser.enroll(own for _, own in items)
        with self.archives.open("supervectors", part) as archive:
            rows = zip(items, supervectors, supervectors @ self.cohort.T)
            return {model: (archive.write(model, vector), scores) for (model, _), vector, scores in rows}


def enroll_jfa(jfa_dir: Path, stats_dir: Path, out_dir: Path, run: Run, *, models: Path | None) -> None:
    jfa = read_description(jfa_dir, JfaDescription)
    stats = StatsData(stats_dir, jfa.ubm, jfa_dir)
    inputs = {"the JFA model": model_stamp(jfa_dir), "the list of models": stamp(models)}
    with Output(out_dir, "enroll_jfa", run, {}, inputs | stats.stamps("enrolment"), (SUPERVECTORS, DESCRIPTION)) as out:
        if out.is_current:
            return
        lists = read_models(stats, models)
        items = [(model, stats.stored(own)) for model, own in lists.items() if own]
        recordings_a_model = max(1, sum(map(len, lists.values())) // len(items))
        parts = map_parts(
            out, EnrollJfa(jfa.config, jfa_dir, Archives.of(out)), items, least=-(-BATCH // recordings_a_model)
        )
        enrolled = {model: own for part in parts for model, own in part.items()}
        write_files(out.staging, {SUPERVECTORS: format_table({model: own[0] for model, own in enrolled.items()})})
        write_archive(out.staging / COHORT_SCORES, {model: own[1] for model, own in enrolled.items()})
        speakers = {model: stats.utt2spk[own[0]] if own else "" for model, own in lists.items()}
        write_description(out.staging, ModelsDescription(_identity(jfa_dir), speakers))
        out.summary = f"{len(enrolled)} models, {len(lists) - len(enrolled)} without speech"


class Test(msgspec.Struct, array_like=True):
    number: int
    stats: StoredStats
    models: Array


class ScoreJfa(JfaTask[Test, list[Scored]]):
    models: list[Entry | None]  # of the trials

    @cached_property
    def cohort(self) -> Array:
        return load_cohort(self.jfa_directory, COHORT_MODELS)

    def run(self, part: int, items: list[Test]) -> list[Scored]:
        tests = self.recogniser.embed_tests(recording for test in items for recording in test.stats)
        wanted = np.unique(np.concatenate([test.models for test in items]))
        scores, absent = (np.empty((len(items), len(wanted)), np.float32), np.full(tests.shape[1], np.nan, np.float32))
        for block in blocks(len(wanted), MODELS_AT_ONCE):
            entries = (self.models[model] for model in wanted[block])
            scores[:, block] = tests @ np.array([entry.read(1) if entry else absent for entry in entries]).T
        rows = zip(items, scores, tests @ self.cohort.T)
        return [Scored(test.number, row[np.searchsorted(wanted, test.models)], cohort) for test, row, cohort in rows]


def score_jfa(
    jfa_dir: Path, models_dir: Path, stats_dir: Path, trials: Path, out_dir: Path, run: Run, *, columns: Columns
) -> None:
    jfa, enrolled = read_description(jfa_dir, JfaDescription), read_description(models_dir, ModelsDescription)
    stats, scp = StatsData(stats_dir, jfa.ubm, jfa_dir), Table(models_dir / SUPERVECTORS, "model location...")
    inputs = {"the JFA model": model_stamp(jfa_dir), "the speaker models": scp_stamp(scp), "the trials": stamp(trials)}
    with Output(
        out_dir, "score_jfa", run, {"columns": columns or None}, inputs | stats.stamps("test"), (SCORES,)
    ) as out:
        if out.is_current:
            return
        if enrolled.jfa != _identity(jfa_dir):
            raise InputError(f"{models_dir} was enrolled with another JFA model than {jfa_dir}; run enroll_jfa again")
        plan = TrialPlan(trials, columns, enrolled.speakers, models_dir, stats)
        models, size, speakers = plan.pairs.models, len(jfa.cohort_speakers), sorted(set(jfa.cohort_speakers))
        tests = [Test(number, stats.stored([name]), plan.models_of(number)) for number, name in plan.tests]
        task = ScoreJfa(jfa.config, jfa_dir, [Entry.of(scp, model) if model in scp else None for model in models])
        parts, against_cohort = (map_parts(out, task, tests, least=4 * BATCH), read_archive(models_dir / COHORT_SCORES))
        fields = {
            "model_cohort": np.array([against_cohort.get(model, np.zeros(size, np.float32)) for model in models]),
            "cohort_cohort": load_cohort(jfa_dir, COHORT_MODELS) @ load_cohort(jfa_dir, COHORT_TESTS).T,
            "model_speaker": positions([enrolled.speakers[model] for model in models], speakers),
            "cohort_speaker": positions(jfa.cohort_speakers, speakers),
        }
        plan.write(out, parts, fields)


class ExtractIvectors(JfaTask[StoredStats, dict[str, str]]):
    archives: Archives

    def run(self, part: int, items: list[StoredStats]) -> dict[str, str]:
        assert isinstance(self.recogniser, IvectorRecogniser)
        keys = [stored.entries[0].key for stored in items]
        ivectors = self.recogniser.ivectors(recording for stored in items for recording in stored)
        with self.archives.open("ivector", part) as archive:
            return {key: archive.write(key, ivector) for key, ivector in zip(keys, ivectors)}


def extract_ivectors(jfa_dir: Path, stats_dir: Path, out_dir: Path, run: Run) -> None:
    jfa = read_description(jfa_dir, JfaDescription)
    if not isinstance(jfa.config, IvectorConfig):
        raise InputError(f"{jfa_dir}: holds no i-vector model; train one with a config of `type: ivector`")
    stats = StatsData(stats_dir, jfa.ubm, jfa_dir)
    inputs = {"the i-vector model": model_stamp(jfa_dir), **stats.stamps("input")}
    with Output(out_dir, "extract_ivectors", run, {}, inputs, (IVECTORS,)) as out:
        if not out.is_current:
            items = [stats.stored([key]) for key in stats.utt2spk]
            parts = map_parts(out, ExtractIvectors(jfa.config, jfa_dir, Archives.of(out)), items, least=4 * BATCH)
            write_files(out.staging, {IVECTORS: format_table({key: at for part in parts for key, at in part.items()})})
            out.summary = f"{len(items)} utterances"
