"""score_jfa and score_speakers: each test against the models of its trials, and against the cohort."""

from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array, blocks
from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, stamp
from phasevox.errors import InputError
from phasevox.io.archive import Entry, read_archive
from phasevox.io.columns import Columns
from phasevox.io.text import Table
from phasevox.stages.enrol import CLOSENESS, COHORT_SCORES, SUPERVECTORS, MatrixTask
from phasevox.stages.feature_data import FeatureData, StoredSpeech, name_silent, scp_stamp
from phasevox.stages.raw_scores import SCORES, Scored, TrialPlan
from phasevox.stages.statistics import StoredStats, open_statistics
from phasevox.stages.train import BATCH, VectorTask
from phasevox.store.descriptions import model_stamp, read_description
from phasevox.store.directories import SpeakerModels, Trained, VectorsDescription
from phasevox.system.speech import Speech

MODELS_AT_ONCE = 1024


class Test(msgspec.Struct, array_like=True):
    number: int
    recording: StoredStats | StoredSpeech  # just the one
    models: Array  # those of its trials


class ScoreVectors(VectorTask[Test, list[Scored]]):
    models: list[Entry | None]  # of the trials

    def run(self, part: int, items: list[Test]) -> list[Scored]:
        tests = self.trained.embedder.embed_tests(test.recording[0] for test in items)
        wanted = np.unique(np.concatenate([test.models for test in items]))
        scores = np.empty((len(items), len(wanted)), np.float32)
        absent = np.full(tests.shape[1], np.nan, np.float32)
        for block in blocks(len(wanted), MODELS_AT_ONCE):
            entries = (self.models[model] for model in wanted[block])
            scores[:, block] = tests @ np.array([entry.read().ravel() if entry else absent for entry in entries]).T
        rows = zip(items, scores, tests @ np.asarray(self.trained.cohort.models).T)
        return [Scored(test.number, row[np.searchsorted(wanted, test.models)], cohort) for test, row, cohort in rows]


def score_by_vectors(
    trained_dir: Path,
    models_dir: Path,
    data_dir: Path,
    trials: Path,
    out_dir: Path,
    run: Run,
    *,
    columns: Columns,
    ubm_dir: Path | None,
) -> None:
    trained = Trained.of(trained_dir, embeds=True)
    enrolled = read_description(models_dir, VectorsDescription)
    data = open_statistics(data_dir, trained.description.ubm, trained_dir, ubm_dir)
    scp = Table(models_dir / SUPERVECTORS, "model location...")
    inputs = {"the JFA model": model_stamp(trained_dir), "the speaker models": scp_stamp(scp)}
    inputs |= {"the trials": stamp(trials), **data.stamps("test")}
    with Output(out_dir, "score_jfa", run, {"columns": columns or None}, inputs, (SCORES,)) as out:
        out.end_if_current()
        if enrolled.jfa != trained.identity:
            raise InputError(f"{models_dir} was enrolled with another model than {trained_dir}; run enroll_jfa again")
        plan = TrialPlan(trials, columns, enrolled.speakers, models_dir, data)
        stats = data.summarised(out, (name for _, name in plan.tests))
        spoken = ((number, name) for number, name in plan.tests if name in stats.utt2spk)
        tests = [Test(number, stats.stored([name]), plan.models_of(number)) for number, name in spoken]
        entries = [Entry.of(scp, model) if model in scp else None for model in plan.pairs.models]
        parts = map_parts(out, ScoreVectors(trained_dir, entries), tests, least=4 * BATCH)
        plan.write(out, parts, read_archive(models_dir / COHORT_SCORES), trained.cohort)


class ScoreMatrices(MatrixTask[Test, list[Scored]]):
    names: list[str]  # of the trials' models

    def run(self, part: int, items: list[Test]) -> list[Scored]:
        stored, results = self.stored, list[Scored]()
        for block in blocks(len(items), BATCH):
            read = [(test, test.recording[0]) for test in items[block]]
            if spoken := [(test, speech) for test, speech in read if speech.is_speech.any()]:
                cohort = stored.recogniser.score(list(stored.cohort.models), [speech for _, speech in spoken])
                results += (self._scored(test, speech, row) for (test, speech), row in zip(spoken, cohort))
        return results

    def _scored(self, test: Test, speech: Speech, against_cohort: Array) -> Scored:
        stored, scores = self.stored, {}
        names = [self.names[model] for model in test.models]
        if not stored.enrolled.background_cohort:  # the models are the cohort, and are scored already
            scores = dict(zip(stored.cohort.speakers, against_cohort))
        elif enrolled := [name for name in names if name in stored.models]:
            scores = dict(zip(enrolled, stored.recogniser.score([stored.models[n] for n in enrolled], [speech])[0]))
        return Scored(test.number, np.array([scores.get(name, np.nan) for name in names]), against_cohort)


def score_by_matrices(
    speakers_dir: Path, data_dir: Path, trials: Path, out_dir: Path, run: Run, *, columns: Columns
) -> None:
    stored, data = SpeakerModels(speakers_dir), FeatureData(data_dir)
    data.require_kind(stored.description.features, speakers_dir)
    inputs = {"the speaker models": model_stamp(speakers_dir), "the trials": stamp(trials), **data.stamps("test")}
    with Output(out_dir, "score_speakers", run, {"columns": columns or None}, inputs, (SCORES,)) as out:
        out.end_if_current()
        speakers = {model: stored.enrolled.speakers.get(model, model) for model in stored.enrolled.models}
        plan = TrialPlan(trials, columns, speakers, speakers_dir, data)
        tests = [Test(number, data.stored([name]), plan.models_of(number)) for number, name in plan.tests]
        parts = map_parts(out, ScoreMatrices(speakers_dir, plan.pairs.models), tests, least=BATCH // 2)
        name_silent({name for _, name in plan.tests} - {plan.pairs.tests[s.test] for part in parts for s in part})
        cohort = stored.cohort
        if not stored.enrolled.background_cohort:
            cohort = cohort._replace(speakers=[speakers[model] for model in cohort.speakers])
        plan.write(out, parts, read_archive(speakers_dir / CLOSENESS), cohort)
