"""Fitting a trained system to a reference population, and checking the fit on people left out of it."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array
from phasevox.groups import grouped
from phasevox.scoring.calibration import Calibration, fit_fusion
from phasevox.scoring.normalisation import Normalisation, RawScores
from phasevox.scoring.trials import Pairs, positions
from phasevox.system.backend import Backend, Combination, Group
from phasevox.system.decisions.familiarity import Familiarity
from phasevox.system.decisions.validation import Strangers, Validation
from phasevox.system.hearing import Heard
from phasevox.system.stream import Stream
from phasevox.system.trained import TrainedSystem

MAX_GROUPS = 10
MIN_WITH_TARGETS = 4  # people: each fold leaves two of them out


@dataclass(frozen=True)
class Reference:
    """Other people's recordings, and trials among them."""

    recordings: Mapping[str, Heard]  # by utterance
    speakers: Mapping[str, str]  # of each utterance
    models: Mapping[str, Sequence[str]]  # each one's utterances
    trials: Pairs


def adapted(system: TrainedSystem, reference: Reference) -> tuple[TrainedSystem, Validation, Array, Array]:
    """S-norm against the reference centres and scales each side's scores; logistic regression calibrates them.

    Also returns the trials' scores, each without its two speakers in the cohort or the calibration, and their labels.
    """
    people = sorted(set(reference.speakers.values()))
    system = _with_cohort(system, reference, people)
    model_person, test_person = _persons(reference, people)
    groups = min(len(people), MAX_GROUPS)
    folds = _folds(model_person % groups, test_person % groups, groups)
    backend = _left_out(system, reference, folds, groups)

    # A model that is split by gender has scored each trial once for each.
    model_person, test_person, folds = (np.tile(row, len(system.streams)) for row in (model_person, test_person, folds))
    is_target, fused = model_person == test_person, backend.scores(system.combination)
    strangers = Strangers.fit(backend.scores(system.steady)[~is_target])
    traits = [heard.traits for heard in reference.recordings.values()]
    familiarity = Familiarity.fit(traits, [reference.speakers[key] for key in reference.recordings])
    with_targets = np.unique(model_person[is_target])
    if len(np.unique(with_targets % groups)) < MIN_WITH_TARGETS:
        return system, Validation(len(people), strangers, familiarity), fused, is_target

    def calibration_without(*left_out: int) -> Calibration:
        used = ~np.isin(model_person % groups, left_out) & ~np.isin(test_person % groups, left_out)
        (sign,), calibration = fit_fusion([fused[used]], is_target[used], backend.reliabilities[used])
        return dataclasses.replace(calibration, scale=max(sign, 0) * calibration.scale).moderated(len(with_targets))

    llrs = np.empty(len(fused))
    for fold in np.unique(folds).tolist():
        here = folds == fold
        llrs[here] = calibration_without(*divmod(fold, groups)).apply(fused[here], backend.reliabilities[here])
    combination = dataclasses.replace(system.combination, calibration=calibration_without())
    validation = Validation(
        len(people), strangers, familiarity, jackknife=list(map(calibration_without, range(groups)))
    )
    return dataclasses.replace(system, combination=combination), validation, llrs, is_target


def _with_cohort(system: TrainedSystem, reference: Reference, people: Sequence[str]) -> TrainedSystem:
    """The cohort's speakers are numbered, so that the model holds no name of theirs."""
    by_person = sorted(grouped(reference.recordings, lambda key: f"{people.index(reference.speakers[key]):04}").items())

    def recohorted(stream: Stream) -> Stream:
        return stream.with_cohort(
            {who: [reference.recordings[key].speech[stream.feature] for key in keys] for who, keys in by_person}
        )

    streams = {
        gender: {name: recohorted(stream) for name, stream in named.items()} for gender, named in system.streams.items()
    }
    return TrainedSystem(streams, Combination(system.combination.weights, Normalisation("s")))


def _persons(reference: Reference, people: Sequence[str]) -> tuple[Array, Array]:
    """Who each trial's model is of, and its test."""
    trials, speakers = reference.trials, reference.speakers
    models = positions([speakers[reference.models[model][0]] for model in trials.models], list(people))
    tests = positions([speakers[test] for test in trials.tests], list(people))
    return models[trials.model], tests[trials.test]


def _folds(model_group: Array, test_group: Array, groups: int) -> Array:
    """The two groups that each trial is scored without, as low·groups + high. Within one group, the next goes too."""
    second = np.where(model_group == test_group, (model_group + 1) % groups, test_group)
    return np.minimum(model_group, second) * groups + np.maximum(model_group, second)


def _left_out(system: TrainedSystem, reference: Reference, folds: Array, groups: int) -> Backend:
    """The trials, each with only the cohort that lies outside its fold's two groups."""
    trials, recordings = reference.trials, reference.recordings
    enrolments = [[recordings[key] for key in reference.models[model]] for model in trials.models]
    tests = [recordings[key] for key in trials.tests]
    cells = trials.model.astype(int) * len(tests) + trials.test  # in the matrix of every model against every test
    parts, reliabilities = [], []
    for number, gender in enumerate(system.streams):
        whole = system.backend(system.enroll(enrolments, gender), tests)
        reliabilities.append(whole.reliabilities[cells])
        for fold in np.unique(folds).tolist():
            here, raws = np.flatnonzero(folds == fold), {}
            for name, raw in whole.groups[0].raw.items():
                raws[name] = _narrowed(raw, cells[here], ~np.isin(raw.cohort_speaker % groups, divmod(fold, groups)))
            parts.append(Group(raws, number * len(trials) + here))
    return Backend(parts, np.concatenate(reliabilities))


def _narrowed(raw: RawScores, pairs: Array, cohort: Array) -> RawScores:
    return dataclasses.replace(
        raw,
        pairs=dataclasses.replace(raw.pairs, model=raw.pairs.model[pairs], test=raw.pairs.test[pairs]),
        scores=raw.scores[pairs],
        test_cohort=raw.test_cohort[:, cohort],
        model_cohort=raw.model_cohort[:, cohort],
        cohort_speaker=raw.cohort_speaker[cohort],
        has_speech=raw.has_speech[pairs],
    )
