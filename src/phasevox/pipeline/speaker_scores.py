"""score_speakers: the likelihood of each test under speakers' GMMs or HMMs."""

from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array, blocks
from phasevox.io.archive import read_archive
from phasevox.io.columns import Columns
from phasevox.pipeline.command import Run
from phasevox.pipeline.feature_data import FeatureData, Utterance, name_silent
from phasevox.pipeline.jobs import map_parts
from phasevox.pipeline.model_files import model_stamp
from phasevox.pipeline.provenance import Output, stamp
from phasevox.pipeline.raw_scores import SCORES, Scored, TrialPlan
from phasevox.pipeline.speakers import CLOSENESS, SpeakersTask, StoredSpeakers
from phasevox.scoring.trials import positions
from phasevox.system.speech import Speech

TESTS_AT_ONCE = 64


class Test(msgspec.Struct, array_like=True):
    number: int
    utterance: Utterance
    models: Array


class ScoreSpeakers(SpeakersTask[Test, list[Scored]]):
    names: list[str]  # of the trials' models

    def run(self, part: int, items: list[Test]) -> list[Scored]:
        results = []
        for block in blocks(len(items), TESTS_AT_ONCE):
            read = [(test, test.utterance.read()) for test in items[block]]
            results += self._score([(test, speech) for test, speech in read if speech.is_speech.any()])
        return results

    def _score(self, tests: list[tuple[Test, Speech]]) -> list[Scored]:
        if not tests:
            return []
        stored, results = self.stored, []
        cohort = stored.recogniser.score(list(stored.cohort.values()), [speech for _, speech in tests])
        for (test, speech), against_cohort in zip(tests, cohort):
            names = [self.names[model] for model in test.models]
            if not stored.description.background_cohort:  # the models are the cohort, and are scored already
                scores = dict(zip(stored.cohort, against_cohort))
            elif enrolled := [name for name in names if name in stored.models]:
                scores = dict(zip(enrolled, stored.recogniser.score([stored.models[n] for n in enrolled], [speech])[0]))
            else:
                scores = {}
            results.append(Scored(test.number, np.array([scores.get(name, np.nan) for name in names]), against_cohort))
        return results


def score_speakers(
    speakers_dir: Path, data_dir: Path, trials: Path, out_dir: Path, run: Run, *, columns: Columns
) -> None:
    stored, data = StoredSpeakers(speakers_dir), FeatureData(data_dir)
    data.require_kind(stored.description.source.features, speakers_dir)
    inputs = {"the speaker models": model_stamp(speakers_dir), "the trials": stamp(trials), **data.stamps("test")}
    with Output(out_dir, "score_speakers", run, {"columns": columns or None}, inputs, (SCORES,)) as out:
        if out.is_current:
            return
        plan = TrialPlan(trials, columns, stored.description.models, speakers_dir, data)
        models, cohort = plan.pairs.models, list(stored.cohort)
        tests = [Test(number, data.utterance(name), plan.models_of(number)) for number, name in plan.tests]
        parts = map_parts(out, ScoreSpeakers(speakers_dir, models), tests, least=TESTS_AT_ONCE // 2)
        name_silent({name for _, name in plan.tests} - {plan.pairs.tests[s.test] for part in parts for s in part})
        closeness = read_archive(speakers_dir / CLOSENESS)
        whose = stored.description.speakers
        members = cohort if stored.description.background_cohort else [whose.get(model, model) for model in cohort]
        people = list(dict.fromkeys(members))
        fields = {
            "model_cohort": np.array([closeness.get(model, np.zeros(len(cohort))) for model in models]),
            "cohort_cohort": np.empty((0, 0)),
            "model_speaker": positions([whose.get(model, model) for model in models], people),
            "cohort_speaker": positions(members, people),
        }
        plan.write(out, parts, fields)
