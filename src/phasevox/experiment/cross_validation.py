"""Trials of people whom a system never trained on, where it trained on everyone: it is trained again without them."""

import itertools
import re
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, digest
from phasevox.engine.task import Task
from phasevox.errors import InputError
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.setup import System
from phasevox.groups import grouped, in_turn
from phasevox.io.trials import read_trials
from phasevox.stages.feature_data import FeatureData, Utterance
from phasevox.store.descriptions import read_description
from phasevox.store.directories import TrainedDescription
from phasevox.system.backend import Combination
from phasevox.system.hearing import Heard
from phasevox.system.model_types.units import Lexicon
from phasevox.system.speech import Speech
from phasevox.system.stream import Stream
from phasevox.system.trained import POOLED, TrainedSystem

FOLDS = 3
ENOUGH_PEOPLE, MAX_LEFT_OUT = 10, 30  # no further fold is made once this many were left out; and in one fold
MAX_TRIED = 300  # models, and tests, of a fold
MAX_UTTERANCES, MAX_FRAMES = 3000, 2_000_000  # that a fold trains on

Recording = list[Utterance]  # as each system has it


class Scores(msgspec.Struct):
    fused: Array
    steady: Array
    reliabilities: Array
    is_target: Array
    people: list[str]
    likeness: Array = msgspec.field(default_factory=lambda: np.empty(0))  # of each model to the training speakers

    @classmethod
    def joined(cls, parts: Sequence[Scores]) -> Scores:
        def whole(name: str) -> Array:
            return np.concatenate([getattr(part, name) for part in parts] or [[]])

        people = sorted({name for part in parts for name in part.people})
        is_target = whole("is_target").astype(bool)
        return cls(whole("fused"), whole("steady"), whole("reliabilities"), is_target, people, whole("likeness"))


class Crossed(msgspec.Struct):
    """A fold's trials, by whose models they try. Every impostor in them was left out."""

    left_out: Scores
    trained_on: Scores


class Tried(msgspec.Struct):
    models: list[list[Recording]]
    tests: list[Recording]
    labels: Array  # (models, tests): 1 for a target trial, 0 for a non-target one, −1 for none


class Fold(msgspec.Struct):
    people: list[str]  # who are left out
    training: list[tuple[str, Recording]]  # with their speakers, who take turns
    left_out: Tried
    trained_on: Tried


class CrossValidate(Task[Fold, list[Crossed]]):
    systems: list[System]
    lexicon: Lexicon
    combination: Combination

    def run(self, part: int, items: list[Fold]) -> list[Crossed]:
        scored = []
        for fold in items:
            try:
                system = self._trained(fold)
                sides = fold.left_out, fold.trained_on
                scored.append(Crossed(*(self._scores(system, tried, fold.people) for tried in sides)))
            except InputError as error:  # those who are left are too few for this type of model
                print(f"Cannot train without {', '.join(fold.people)}: {error}")
        return scored

    def _trained(self, fold: Fold) -> TrainedSystem:
        streams = {}
        for number, system in enumerate(self.systems):
            people, frames = dict[str, list[Speech]](), 0
            for speaker, recording in fold.training:
                people.setdefault(speaker, []).append(speech := recording[number].read())
                if (frames := frames + len(speech.static)) > MAX_FRAMES:
                    break
            streams[system.name] = Stream.train(system.feature, system.model, system.ubm, self.lexicon, people)
        return TrainedSystem({POOLED: streams}, self.combination, cohorts_of_enrolled=list(streams))

    def _scores(self, system: TrainedSystem, tried: Tried, people: list[str]) -> Scores:
        labels = tried.labels.ravel()
        if not (is_tried := labels >= 0).any():
            return Scores.joined([])
        voices = system.enroll([list(map(self._heard, model)) for model in tried.models])
        backend = system.backend(voices, list(map(self._heard, tried.tests)))
        fused = backend.scores(self.combination)[is_tried]
        steady = backend.scores(system.steady)[is_tried]
        likeness = np.array(list(map(system.likeness, voices)))
        return Scores(fused, steady, backend.reliabilities[is_tried], labels[is_tried] == 1, people, likeness)

    def _heard(self, recording: Recording) -> Heard:
        return Heard.of({system.feature: one.read() for system, one in zip(self.systems, recording)})


def cross_validate(experiment: Experiment, final: Combination, out: Output) -> Crossed:
    """On the first condition's trials."""
    systems = [experiment.systems[name] for name in final.weights]
    transcribed = (experiment.layout.trained(system) for system in systems if system.model.needs_transcripts)
    lexicon = next((read_description(directory, TrainedDescription).lexicon for directory in transcribed), {})
    folds = [fold for gender in experiment.genders for fold in _folds(experiment, final, gender)]
    done = [fold for part in map_parts(out, CrossValidate(systems, lexicon, final), folds) for fold in part]
    return Crossed(Scores.joined([fold.left_out for fold in done]), Scores.joined([fold.trained_on for fold in done]))


class Recordings:
    """One data set's utterances that every system has features of."""

    def __init__(self, experiment: Experiment, final: Combination, name: str, gender: str) -> None:
        systems = (experiment.systems[system] for system in final.weights)
        self._data = [FeatureData(experiment.layout.features(system, name, gender)) for system in systems]
        self.speakers = {
            key: speaker for key, speaker in self._data[0].utt2spk.items() if all(key in d.utt2spk for d in self._data)
        }

    def __getitem__(self, key: str) -> Recording:
        return [data.utterance(key) for data in self._data]

    def in_turn(self, without: Sequence[str]) -> list[tuple[str, Recording]]:
        """A copy at another speed counts as a new speaker, but is left out with its original."""
        by_speaker = grouped(sorted(self.speakers, key=digest), self.speakers.__getitem__)
        kept = (keys for speaker, keys in by_speaker.items() if re.sub(r"^sp[\d.]+-", "", speaker) not in without)
        return [(self.speakers[key], self[key]) for key in itertools.islice(in_turn(kept), MAX_UTTERANCES)]


def _folds(experiment: Experiment, final: Combination, gender: str) -> Iterator[Fold]:
    condition = next(name for name in experiment.corpus.conditions if gender in experiment.genders_of(name))
    trials = read_trials(experiment.layout.trials(condition, gender))
    enrolment = experiment.enrolment(condition)
    sets = (experiment.training_set, "enroll", "test")
    training, enrolling, testing = (Recordings(experiment, final, name, gender) for name in sets)
    speakers = np.array(experiment.speakers(condition, trials))
    can_enrol = np.array([any(key in enrolling.speakers for key in enrolment[model]) for model in trials.models])
    can_test = np.array([key in testing.speakers for key in trials.tests])

    def tried(wanted: Array) -> Tried:
        """wanted : a mask of the trials."""
        wanted = wanted & can_enrol[trials.model] & can_test[trials.test]
        models, tests = _some(np.unique(trials.model[wanted])), _some(np.unique(trials.test[wanted]))
        wanted &= np.isin(trials.model, models) & np.isin(trials.test, tests)
        labels = np.full((len(models), len(tests)), -1)
        cells = np.searchsorted(models, trials.model[wanted]), np.searchsorted(tests, trials.test[wanted])
        labels[cells] = trials.is_target[wanted]
        utterances = (sorted(set(enrolment[trials.models[model]]) & enrolling.speakers.keys()) for model in models)
        enrolled = [[enrolling[key] for key in keys] for keys in utterances]
        return Tried(enrolled, [testing[trials.tests[test]] for test in tests], labels)

    for people in _left_out(sorted(set(speakers.tolist()), key=digest)):
        has_new_model = np.isin(speakers, people)[trials.model]
        has_new_test = ~np.isin(trials.test, trials.test[trials.is_target & ~has_new_model])
        left_out = tried(has_new_model & has_new_test)
        trained_on = tried(~has_new_model & (has_new_test | trials.is_target))
        yield Fold(people, training.in_turn(people), left_out, trained_on)


def _left_out(people: Sequence[str]) -> list[list[str]]:
    """A third at a time; two at the least, unless that leaves only one to train on."""
    if len(people) < FOLDS:
        return []
    count = 2 if len(people) in (4, 5) else FOLDS
    folds = [list(people[fold::count][:MAX_LEFT_OUT]) for fold in range(count)]
    return folds[: -(-ENOUGH_PEOPLE // len(folds[0]))]


def _some(places: Array) -> Array:
    """Up to MAX_TRIED of them, evenly spread."""
    return places[:: len(places) // MAX_TRIED + 1]
