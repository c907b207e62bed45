"""check_leaks: refuse audio that is on both sides of a line that an experiment must keep."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phasevox.corpora.corpus import Condition
from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest, stamp
from phasevox.errors import InputError
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.layout import DEV, DEV_SHARED
from phasevox.experiment.plan import Plan
from phasevox.io.audio_source import files_read
from phasevox.io.datadir import DataDir
from phasevox.io.text import Table
from phasevox.io.trials import read_trials
from phasevox.stages.features import FINGERPRINTS

LEAST_SHARE = 0.4  # of the shorter one's marks; less may be a jingle or an announcement
NEIGHBOURS = 8  # that each holder of a mark is paired with, so that a jingle in every file costs little
SHOWN = 5


@dataclass(frozen=True)
class Held:
    """An utterance of one set."""

    data: DataDir
    set: str
    id: str

    @property
    def speaker(self) -> str:
        return self.data.utt2spk[self.id]

    def __str__(self) -> str:
        entry = self.data.lists["wav.scp"][self.data.segment(self.id).recording]
        return f"{self.id} ({next(iter(files_read(entry)), entry)})"


Twins = tuple[Held, Held]


def check_leaks(experiment: Experiment, run: Run) -> None:
    layout, conditions = experiment.layout, [name for name in experiment.scored if name != DEV_SHARED]

    def check(twins: Sequence[Twins]) -> None:
        for name in conditions if twins else ():
            _check_condition(experiment, name, twins)
        _check_training(experiment.training_set, twins)

    check_twins(
        experiment, run, [path for name in conditions for path in (layout.enrolment(name), layout.trials(name))], check
    )


def check_twins(plan: Plan, run: Run, lists: Sequence[Path], check: Callable[[Sequence[Twins]], None]) -> None:
    """check : is given the utterances that share their audio. lists : the other files that it reads."""
    directories = {name: plan.layout.features(system, name) for name, system in plan.fingerprinted.items()}
    lists = [*lists, *(directory / file for directory in directories.values() for file in (FINGERPRINTS, "utt2spk"))]
    with Output(plan.layout.data, "check_leaks", run, {}, {"the data": digest(*map(stamp, lists))}) as out:
        out.end_if_current()
        if not all((directory / FINGERPRINTS).exists() for directory in directories.values()):
            out.summary = "not checked for leaks, since its features have no fingerprints; stage 1 adds them"
            return
        check(list(_twins(directories)))
        out.summary = "no audio is on both sides"


def _twins(directories: Mapping[str, Path]) -> Iterator[Twins]:
    """The pairs that share their audio, each both ways round."""
    holders, marks = list[Held](), [np.empty(0, np.int64)]
    for name, directory in directories.items():
        data = DataDir(directory, "wav.scp")
        for key, line in Table(directory / FINGERPRINTS, "utterance [marks...]").items():
            if key in data.utt2spk:
                holders.append(Held(data, name, key))
                marks.append(np.array([int(word, 16) for word in line.split()], np.int64))
    counts, every = np.array(list(map(len, marks[1:])), int), np.concatenate(marks)
    order = np.argsort(every, kind="stable")
    every, holder, pairs = every[order], np.repeat(np.arange(len(holders)), counts)[order], []
    for lag in range(1, NEIGHBOURS + 1):
        same = np.flatnonzero(every[:-lag] == every[lag:])
        pairs.append(holder[same] * len(holders) + holder[same + lag])
    codes, shared = np.unique(np.concatenate(pairs), return_counts=True)
    firsts, seconds = np.divmod(codes, max(len(holders), 1))
    is_same = shared >= LEAST_SHARE * np.minimum(counts[firsts], counts[seconds])
    for first, second in zip(firsts[is_same].tolist(), seconds[is_same].tolist()):
        yield from itertools.permutations((holders[first], holders[second]))


def _check_condition(experiment: Experiment, name: str, twins: Sequence[Twins]) -> None:
    condition = Condition(experiment.enrolment(name), read_trials(experiment.layout.trials(name)))
    (enrol_set, test_set), used = experiment.scored[name], condition.utterances
    twins = [pair for pair in twins if all(held.id in used for held in pair)]
    for side in {enrol_set, test_set}:
        _check_speakers(side, twins)
    across = {(one.id, other.id): (one, other) for one, other in twins if (one.set, other.set) == (enrol_set, test_set)}
    refuse(
        [across[pair] for pair in condition.tried(across)],
        "a test holds the same audio as the enrolment that it is tried against",
        "keep each recording once, on one side",
    )


def _check_speakers(name: str, twins: Sequence[Twins]) -> None:
    def are_two_people(one: Held, other: Held) -> bool:
        are_known = one.speaker != one.id and other.speaker != other.id
        is_overlap = one.data.segment(one.id).recording == other.data.segment(other.id).recording
        return are_known and one.speaker < other.speaker and not is_overlap  # people do talk at once

    refuse(
        [(one, other) for one, other in twins if one.set == other.set == name and are_two_people(one, other)],
        "two speakers have the same audio",
        "if they are one person give them one name, and keep each recording once",
    )


def _check_training(training: str, twins: Sequence[Twins]) -> None:
    """Where there is no background, the enrolment speech is the training set, and has its speakers."""
    _check_speakers(training, twins)
    lines = {(training, "test"), (training, "enroll"), (training, DEV), (DEV, "enroll"), (DEV, "test")}
    crossing = [(one, other) for one, other in twins if (one.set, other.set) in lines and one.set != other.set]
    refuse(
        [(one, other) for one, other in crossing if other.set == "test" or one.speaker != other.speaker],
        "audio that trains or calibrates the models is evaluated too",
        "keep each recording once, and each person on one side",
    )


def refuse(twins: Sequence[Twins], cause: str, remedy: str) -> None:
    if twins:
        lines = [f"{one} and {other}" for one, other in twins[:SHOWN]]
        lines += [f"and {len(twins) - SHOWN} more pairs"] * (len(twins) > SHOWN)
        raise InputError("\n  ".join([f"{cause}, which would falsify the result; {remedy}:", *lines]))
