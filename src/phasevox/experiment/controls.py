"""run_controls: the exported system on changed audio, to tell a gain that is the voice's from the equipment's."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from phasevox.compute import Array, blocks
from phasevox.dsp.signal import Signal
from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, as_json, digest, read_json, records_in, stamp
from phasevox.engine.task import Task
from phasevox.errors import InputError
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.fusion import fitted_combinations
from phasevox.experiment.layout import FINAL
from phasevox.experiment.setup import BASELINE
from phasevox.groups import grouped, in_turn
from phasevox.io.text import write_files
from phasevox.io.trials import read_trials
from phasevox.report.results import Control, Controls
from phasevox.scoring.comparison import compare
from phasevox.scoring.metrics import has_both_kinds
from phasevox.scoring.trials import Trials
from phasevox.simulation.degradation import all_passed
from phasevox.speech.steps import STEPS_PER_SECOND, covered, runs
from phasevox.speech.survey import Survey
from phasevox.stages.audio_data import AudioData, Source, readable
from phasevox.store.model_file import read_model
from phasevox.system.backend import Combination
from phasevox.system.frontend import extract_all
from phasevox.system.hearing import MAX_SECONDS, Heard
from phasevox.system.speech import Speech
from phasevox.system.trained import TrainedSystem

RESULTS = "controls.json"
MAX_MODELS, MAX_TESTS, MAX_ENROLLING = 300, 1500, 20  # of a condition; and the utterances of a model
TESTS_AT_ONCE = 100
PAUSE_MARGIN_STEPS, MIN_PAUSE_SECONDS = 10, 0.2  # a pause starts this far from speech
Kind = Literal["as_recorded", "all_pass", "pauses"]
KINDS: tuple[Kind, ...] = "as_recorded", "all_pass", "pauses"


class Tried(msgspec.Struct):
    """One gender's sample of a condition."""

    kind: Kind
    gender: str
    models: list[list[Source]]
    tests: list[Source]


class TryControl(Task[Tried, list[Array]]):
    """Gives (combinations, models, tests) scores, which are NaN where either side has nothing to hear."""

    model: Path
    combinations: list[Combination]
    channel: int | None

    @cached_property
    def system(self) -> TrainedSystem:
        return read_model(self.model).system

    def run(self, part: int, items: list[Tried]) -> list[Array]:
        return list(map(self._scores, items))

    def _scores(self, tried: Tried) -> Array:
        voices = {}
        for number, sources in enumerate(tried.models):
            if recordings := list(self._heard(sources, tried.kind, f"model {number}")):
                (voices[number],) = self.system.enroll([recordings], tried.gender)
        scores = np.full((len(self.combinations), len(tried.models), len(tried.tests)), np.nan)
        for block in blocks(len(tried.tests) * bool(voices), TESTS_AT_ONCE):
            numbers = range(block.start, block.stop)
            tests = {n: heard for n in numbers for heard in self._heard([tried.tests[n]], tried.kind, f"test {n}")}
            if not tests:
                continue
            backend = self.system.backend(list(voices.values()), list(tests.values()))
            for matrix, combination in zip(scores, self.combinations):
                matrix[np.ix_(list(voices), list(tests))] = backend.scores(combination).reshape(len(voices), -1)
        return scores

    def _heard(self, sources: Sequence[Source], kind: Kind, session: str) -> Iterator[Heard]:
        def hear(_: str, signal: Signal, rate: int) -> Heard:
            samples = signal[: MAX_SECONDS * rate].astype(np.float32)
            survey = Survey.of(samples, rate)
            if kind == "all_pass":
                samples = all_passed(samples, rate, np.random.default_rng(zlib.crc32(session.encode())))
            speech = {}
            for feature, (static, is_speech) in extract_all(self.system.features, samples, rate, survey).items():
                if kind == "pauses" and len(static):
                    centres = feature.grid.centres(
                        len(samples) * feature.sample_rate // rate + rate, feature.sample_rate
                    )
                    is_speech = _pauses(samples, rate, survey).at(centres[: len(static)], feature.sample_rate)
                speech[feature] = Speech(static, is_speech)
            return Heard.of(speech)

        return (heard for _, heard in readable(sources, self.channel, hear) if heard.seconds >= MIN_PAUSE_SECONDS)


def _pauses(samples: Array, rate: int, survey: Survey) -> Survey:
    """Digital silence holds nothing of the equipment, so it is no pause."""
    steps = len(survey.is_speech)
    is_audible = np.maximum.reduceat(np.abs(samples), np.arange(steps) * rate // STEPS_PER_SECOND) > 0
    avoided = runs(survey.is_speech | ~is_audible) + np.array([-PAUSE_MARGIN_STEPS, PAUSE_MARGIN_STEPS])
    return Survey(~covered(avoided, steps), survey.is_narrowband)


def run_controls(experiment: Experiment, run: Run, *, channel: int | None) -> None:
    layout = experiment.layout
    with Output(layout.controls, "run_controls", run, {"channel": channel}, _inputs(experiment), (RESULTS,)) as out:
        out.end_if_current()
        baseline, final = (fitted_combinations(experiment)[name] for name in (BASELINE, FINAL))
        # As configured, since fitting may have given the phase streams no weight, or a negative one.
        phase = {name: w for name, w in experiment.combinations[FINAL].weights.items() if name not in baseline.weights}
        task = TryControl(layout.model, [baseline, final, Combination(phase, final.normalisation)], channel)
        samples = {condition: _sample(experiment, condition) for condition in experiment.corpus.conditions}
        items = [
            _tried(experiment, condition, kind, gender, trials)
            for condition, (_, by_gender) in samples.items()
            for kind in KINDS
            for gender, trials in by_gender.items()
        ]
        matrices = itertools.chain.from_iterable(map_parts(out, task, items))
        found = {}
        for condition, (whole, by_gender) in samples.items():
            plain, filtered, pauses = (_measured(experiment, condition, whole, by_gender, matrices) for _ in KINDS)
            if plain and filtered:
                found[condition] = Controls(plain, filtered, pauses)
        write_files(out.staging, {RESULTS: as_json(found)})
        out.summary = f"{sum(len(whole) for whole, _ in samples.values())} trials, each in {len(KINDS)} ways"


def read_controls(experiment: Experiment) -> dict[str, Controls]:
    directory = experiment.layout.controls
    if [record.inputs for record in records_in(directory) if record.finished] != [_inputs(experiment)]:
        raise InputError(f"{directory}: is not of the present model and trials; run run_controls first")
    return read_json(directory / RESULTS, dict[str, Controls], "run run_controls with --force")


def _inputs(experiment: Experiment) -> dict[str, str]:
    scored = digest(*map(experiment.stamps, experiment.corpus.conditions), fitted_combinations(experiment))
    return {"the model": stamp(experiment.layout.model), "the scores": scored}


def _sample(experiment: Experiment, condition: str) -> tuple[Trials, dict[str, Trials]]:
    """Some of the headline trials, and those of each gender. Speakers take turns to give a model or a test."""
    trials = read_trials(experiment.layout.trials(condition))
    trials = trials.where(
        experiment.subset(condition, experiment.corpus.conditions[condition].headline or "all", trials)
    )
    speakers = experiment.speakers(condition, trials)
    by_speaker = grouped(sorted(range(len(speakers)), key=digest), speakers.__getitem__)
    trials = trials.where(np.isin(trials.model, list(itertools.islice(in_turn(by_speaker.values()), MAX_MODELS))))
    owner = np.full(len(trials.tests), -1)
    owner[trials.test[trials.is_target]] = trials.model[trials.is_target]
    by_model = grouped(sorted(range(len(owner)), key=digest), owner.__getitem__)
    trials = trials.where(np.isin(trials.test, list(itertools.islice(in_turn(by_model.values()), MAX_TESTS))))
    by_gender = {}
    for gender in experiment.genders_of(condition):
        if (is_theirs := read_trials(experiment.layout.trials(condition, gender)).find(trials) >= 0).any():
            by_gender[gender] = trials.where(is_theirs)
    return trials, by_gender


def _tried(experiment: Experiment, condition: str, kind: Kind, gender: str, trials: Trials) -> Tried:
    enrolling, testing = (
        AudioData(experiment.layout.audio(name)).by_utterance for name in experiment.scored[condition]
    )
    enrolment = experiment.enrolment(condition)
    models = [[enrolling[key] for key in enrolment[model][:MAX_ENROLLING]] for model in trials.models]
    return Tried(kind, gender, models, [testing[key] for key in trials.tests])


def _measured(
    experiment: Experiment, condition: str, whole: Trials, by_gender: dict[str, Trials], matrices: Iterator[Array]
) -> Control | None:
    """None if most trials had nothing to hear. matrices : the next are those of these genders."""
    scores = np.empty((3, len(whole)))
    for trials in by_gender.values():
        scores[:, whole.find(trials)] = next(matrices)[:, trials.model, trials.test]
    heard = ~np.isnan(scores[0])
    if heard.mean() < 0.1 or not has_both_kinds(whole.is_target[heard]):
        return None
    trials, (baseline, final, phase) = whole.where(heard), scores[:, heard]
    speakers = experiment.speakers(condition, trials)
    return Control(compare(trials, baseline, final, names=speakers), compare(trials, baseline, phase, names=speakers))
