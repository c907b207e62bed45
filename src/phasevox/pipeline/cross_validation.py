"""Trials of people whom a system never trained on, where it trained on everyone: it is trained again without them."""

import itertools
import re
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features import AnyFeature
from phasevox.io.trials import read_trials
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.feature_data import FeatureData, Utterance
from phasevox.pipeline.hmm import HmmDescription
from phasevox.pipeline.job import Task
from phasevox.pipeline.jobs import map_parts
from phasevox.pipeline.model_files import read_description
from phasevox.pipeline.provenance import Output, digest
from phasevox.pipeline.setup import ModelConfig
from phasevox.system.backend import Combination
from phasevox.system.hearing import Heard
from phasevox.system.speech import Speech
from phasevox.system.trained import POOLED, TrainedSystem
from phasevox.system.training import train_stream
from phasevox.system.ubm import UbmConfig

FOLDS = 3
ENOUGH_PEOPLE, MAX_LEFT_OUT = 10, 30  # no further fold is made once this many were left out; and in one fold
MAX_TRIED = 300  # models, and tests, of a fold
MAX_UTTERANCES, MAX_FRAMES = 3000, 2_000_000  # that a fold trains on

Recording = list[Utterance]  # as each system has it


class Scores(msgspec.Struct):
    fused: Array
    steady: Array
    is_target: Array
    people: list[str]

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        arrays = ([getattr(part, name) for part in parts] or [[]] for name in ("fused", "steady", "is_target"))
        fused, steady, is_target = map(np.concatenate, arrays)
        return cls(fused, steady, is_target.astype(bool), sorted({name for part in parts for name in part.people}))


class Untrained(msgspec.Struct):
    feature: AnyFeature
    model: ModelConfig
    ubm: UbmConfig | None
    lexicon: dict[str, list[list[str]]]


class Fold(msgspec.Struct):
    people: list[str]  # who are left out
    training: list[tuple[str, Recording]]  # with their speakers, who take turns
    models: list[list[Recording]]
    tests: list[Recording]
    labels: Array  # (models, tests): 1 for a target trial, 0 for a non-target one, −1 for none


class CrossValidate(Task[Fold, list[Scores]]):
    systems: dict[str, Untrained]
    combination: Combination

    def run(self, part: int, items: list[Fold]) -> list[Scores]:
        scored = []
        for fold in items:
            try:
                scored.append(self._scored(fold))
            except InputError as error:  # those who are left are too few for this type of model
                print(f"Cannot train without {', '.join(fold.people)}: {error}")
        return scored

    def _scored(self, fold: Fold) -> Scores:
        streams = {}
        for number, (name, system) in enumerate(self.systems.items()):
            people, frames = dict[str, list[Speech]](), 0
            for speaker, recording in fold.training:
                people.setdefault(speaker, []).append(speech := recording[number].read())
                if (frames := frames + len(speech.static)) > MAX_FRAMES:
                    break
            streams[name] = train_stream(system.feature, system.model, system.ubm, system.lexicon, people)
        trained = TrainedSystem({POOLED: streams}, self.combination, cohorts_of_enrolled=list(streams))
        voices = trained.enroll([list(map(self._heard, model)) for model in fold.models])
        backend, labels = trained.backend(voices, list(map(self._heard, fold.tests))), fold.labels.ravel()
        fused, steady = (backend.scores(combination)[labels >= 0] for combination in (self.combination, trained.steady))
        return Scores(fused, steady, labels[labels >= 0] == 1, fold.people)

    def _heard(self, recording: Recording) -> Heard:
        return Heard.of({system.feature: one.read() for system, one in zip(self.systems.values(), recording)})


def cross_validate(experiment: Experiment, final: Combination, out: Output) -> list[Scores]:
    """On the first condition's trials."""
    systems = {}
    for name in final.weights:
        system, hmms = experiment.systems[name], experiment.directory(name, "independent", POOLED)
        lexicon = read_description(hmms, HmmDescription).lexicon if system.model_type == "hmm" else {}
        systems[name] = Untrained(system.feature, system.model, system.ubm, lexicon)
    folds = [fold for gender in experiment.genders for fold in _folds(experiment, final, gender)]
    return [scores for part in map_parts(out, CrossValidate(systems, final), folds) for scores in part]


class Recordings:
    """One data set's utterances that every system has features of."""

    def __init__(self, experiment: Experiment, final: Combination, name: str, gender: str) -> None:
        name = name if gender == POOLED else f"{name}_{gender}"
        features = (experiment.systems[system].feature_name for system in final.weights)
        self._data = [FeatureData(experiment.work / "data" / feature / name) for feature in features]
        self.speakers = {
            key: speaker for key, speaker in self._data[0].utt2spk.items() if all(key in d.utt2spk for d in self._data)
        }

    def __getitem__(self, key: str) -> Recording:
        return [data.utterance(key) for data in self._data]

    def in_turn(self, without: Sequence[str]) -> list[tuple[str, Recording]]:
        """A copy at another speed counts as a new speaker, but is left out with its original."""
        by_speaker: dict[str, list[str]] = {}
        for key in sorted(self.speakers, key=digest):
            if re.sub(r"^sp[\d.]+-", "", self.speakers[key]) not in without:
                by_speaker.setdefault(self.speakers[key], []).append(key)
        keys = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*by_speaker.values())))
        return [(self.speakers[key], self[key]) for key in itertools.islice(keys, MAX_UTTERANCES)]


def _folds(experiment: Experiment, final: Combination, gender: str) -> Iterator[Fold]:
    condition = next(name for name in experiment.corpus.conditions if experiment.trials(name, gender).exists())
    trials, enrolment = read_trials(experiment.trials(condition, gender)), experiment.enrolment(condition)
    sets = (experiment.training_set, "enroll", "test")
    training, enrolling, testing = (Recordings(experiment, final, name, gender) for name in sets)
    speakers = np.array(experiment.speakers(condition, trials))
    can_enrol = np.array([any(key in enrolling.speakers for key in enrolment[model]) for model in trials.models])
    can_test = np.array([key in testing.speakers for key in trials.tests])

    for people in _left_out(sorted(set(speakers.tolist()), key=digest)):
        is_left_out = np.isin(speakers, people)
        is_of_others = np.isin(np.arange(len(trials.tests)), trials.test[trials.is_target & ~is_left_out[trials.model]])
        models, tests = _some(is_left_out & can_enrol), _some(can_test & ~is_of_others)
        used = np.isin(trials.model, models) & np.isin(trials.test, tests)
        labels = np.full((len(models), len(tests)), -1)
        labels[np.searchsorted(models, trials.model[used]), np.searchsorted(tests, trials.test[used])] = (
            trials.is_target[used]
        )
        if used.any():
            utterances = (sorted(set(enrolment[trials.models[model]]) & enrolling.speakers.keys()) for model in models)
            enrolled = [[enrolling[key] for key in keys] for keys in utterances]
            yield Fold(people, training.in_turn(people), enrolled, [testing[trials.tests[t]] for t in tests], labels)


def _left_out(people: Sequence[str]) -> list[list[str]]:
    """A third at a time, but two at the least, with as many left to train on."""
    count = min(FOLDS, len(people) // 2)
    if count < 2:
        return []
    folds = [list(people[fold::count][:MAX_LEFT_OUT]) for fold in range(count)]
    return folds[: -(-ENOUGH_PEOPLE // len(folds[0]))]


def _some(mask: Array) -> Array:
    """The places of up to MAX_TRIED of them, evenly spread."""
    places = np.flatnonzero(mask)
    return places[:: len(places) // MAX_TRIED + 1]
