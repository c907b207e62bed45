"""A directory of raw scores: `scores` for the trials, and `cohort.ark` for their normalisation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.provenance import Output, digest, require_finished, stamp
from phasevox.errors import InputError
from phasevox.io.archive import read_archive, write_archive
from phasevox.io.columns import Columns
from phasevox.io.datadir import DataDir
from phasevox.io.trials import OUR_SCORES, read_scores, read_trials, require_known, write_scores
from phasevox.scoring.normalisation import NO_EVIDENCE, RawScores
from phasevox.scoring.trials import Pairs, positions
from phasevox.system.model_types.base import Cohort

SCORES, COHORT = "scores", "cohort.ark"


class Scored(msgspec.Struct, array_like=True):
    """One test's scores."""

    test: int
    models: Array  # against the models of its trials; NaN for a model without speech
    cohort: Array


class TrialPlan:
    """A trial list whose models and tests are known to exist, arranged by test."""

    def __init__(
        self, path: Path, columns: Columns, speakers: Mapping[str, str], models_dir: Path, data: DataDir
    ) -> None:
        """speakers : of each model that there is."""
        self._speakers = speakers
        trials = self.pairs = read_trials(path, columns)
        require_known(trials, path, "model", speakers, models_dir)
        require_known(trials, path, "test", {*data.utt2spk, *data.unusable}, data.path)
        self._by_test = np.split(np.argsort(trials.test, kind="stable"), np.cumsum(np.bincount(trials.test)))
        self.tests = [(number, name) for number, name in enumerate(trials.tests) if name in data.utt2spk]

    def models_of(self, test: int) -> Array:
        return self.pairs.model[self._by_test[test]]

    def write(
        self, out: Output, parts: Sequence[Sequence[Scored]], models: Mapping[str, Array], cohort: Cohort
    ) -> None:
        """models : each one's scores against the cohort."""
        pairs, size, people = self.pairs, len(cohort.speakers), sorted(set(cohort.speakers))
        scores = np.full(len(pairs), np.nan)
        test_cohort = np.zeros((len(pairs.tests), size), np.float32)
        for scored in (scored for part in parts for scored in part):
            scores[self._by_test[scored.test]], test_cohort[scored.test] = scored.models, scored.cohort
        has_speech = ~np.isnan(scores)
        write_scores(out.staging / SCORES, pairs, np.where(has_speech, scores, NO_EVIDENCE))
        fields = {
            "test_cohort": test_cohort,
            "has_speech": has_speech,
            "model_cohort": np.array([models.get(model, np.zeros(size, np.float32)) for model in pairs.models]),
            "cohort_cohort": cohort.against_itself(),
            "model_speaker": positions([self._speakers[model] for model in pairs.models], people),
            "cohort_speaker": positions(cohort.speakers, people),
        }
        write_archive(out.staging / COHORT, fields)
        out.summary = f"{len(pairs)} trials, {np.count_nonzero(~has_speech)} without speech"


def raw_stamp(directory: Path) -> str:
    return digest(stamp(directory / SCORES), stamp(directory / COHORT))


def read_raw_scores(directory: Path, trials: Pairs) -> RawScores:
    require_finished(directory)
    (pairs, scores), cohort = read_scores(directory / SCORES, OUR_SCORES), read_archive(directory / COHORT)
    if not pairs.same_as(trials):
        raise InputError(f"{directory / SCORES}: does not hold exactly the trials; score them again")
    return RawScores(trials, scores, has_speech=cohort.pop("has_speech") > 0, **cohort)
