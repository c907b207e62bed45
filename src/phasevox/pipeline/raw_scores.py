"""A directory of raw scores: `scores` for the trials, and `cohort.ark` for their normalisation."""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.archive import read_archive, write_archive
from phasevox.io.columns import Columns
from phasevox.io.datadir import DataDir
from phasevox.io.trials import OUR_SCORES, read_scores, read_trials, require_known, write_scores
from phasevox.pipeline.provenance import Output, digest, require_finished, stamp
from phasevox.scoring.normalisation import NO_EVIDENCE, RawScores
from phasevox.scoring.trials import Pairs

SCORES, COHORT = "scores", "cohort.ark"


class Scored(msgspec.Struct, array_like=True):
    """One test's scores."""

    test: int
    models: Array  # against the models of its trials; NaN for a model without speech
    cohort: Array


class TrialPlan:
    """A trial list whose models and tests are known to exist, arranged by test."""

    def __init__(self, path: Path, columns: Columns, models: Collection[str], models_dir: Path, data: DataDir) -> None:
        trials = self.pairs = read_trials(path, columns)
        require_known(trials, path, "model", set(models), models_dir)
        require_known(trials, path, "test", {*data.utt2spk, *data.unusable}, data.path)
        self._by_test = np.split(np.argsort(trials.test, kind="stable"), np.cumsum(np.bincount(trials.test)))
        self.tests = [(number, name) for number, name in enumerate(trials.tests) if name in data.utt2spk]

    def models_of(self, test: int) -> Array:
        return self.pairs.model[self._by_test[test]]

    def write(self, out: Output, parts: Sequence[Sequence[Scored]], cohort: dict[str, Array]) -> None:
        """cohort : the fields of RawScores that do not depend on the tests."""
        pairs = self.pairs
        scores = np.full(len(pairs), np.nan)
        test_cohort = np.zeros((len(pairs.tests), len(cohort["cohort_speaker"])), np.float32)
        for scored in (scored for part in parts for scored in part):
            scores[self._by_test[scored.test]], test_cohort[scored.test] = scored.models, scored.cohort
        has_speech = ~np.isnan(scores)
        write_scores(out.staging / SCORES, pairs, np.where(has_speech, scores, NO_EVIDENCE))
        write_archive(out.staging / COHORT, {"test_cohort": test_cohort, "has_speech": has_speech, **cohort})
        out.summary = f"{len(pairs)} trials, {np.count_nonzero(~has_speech)} without speech"


def raw_stamp(directory: Path) -> str:
    return digest(stamp(directory / SCORES), stamp(directory / COHORT))


def read_raw_scores(directory: Path, trials: Pairs) -> RawScores:
    require_finished(directory)
    (pairs, scores), cohort = read_scores(directory / SCORES, OUR_SCORES), read_archive(directory / COHORT)
    if not pairs.same_as(trials):
        raise InputError(f"{directory / SCORES}: does not hold exactly the trials; score them again")
    return RawScores(trials, scores, has_speech=cohort.pop("has_speech") > 0, **cohort)
