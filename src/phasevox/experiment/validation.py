"""Finding, for export_model, the trials and recordings of people whom the system never trained on."""

import itertools

import numpy as np

from phasevox.compute import Array
from phasevox.dsp.signal import Excerpt, Signal
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, digest, records_in
from phasevox.engine.task import Task
from phasevox.experiment.cross_validation import Crossed, Scores, cross_validate
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.layout import DEV, DEV_SHARED
from phasevox.experiment.plan import Plan
from phasevox.features import AnyFeature
from phasevox.groups import in_turn
from phasevox.report.results import failed_calibration
from phasevox.scoring.calibration import Calibration, fit_gaussians
from phasevox.scoring.llr_metrics import calibration_failure
from phasevox.scoring.metrics import has_both_kinds
from phasevox.stages.audio_data import AudioData, Source, held, readable
from phasevox.store.model_file import ModelDescription
from phasevox.system.backend import Combination
from phasevox.system.decisions.familiarity import Familiarity, Traits
from phasevox.system.decisions.validation import Strangers, TrainedOn, Validation
from phasevox.system.diagnostics import OPEN_SET, cohort_variants
from phasevox.system.hearing import Listener

PROFILED_A_SET, PROFILED_SECONDS = 200, 30


def validate(experiment: Experiment, model: ModelDescription, out: Output) -> None:
    """Fill in what its decisions rest on: the development speakers; or else the evaluation's, in folds if need be."""
    corpus, final = experiment.corpus, model.combination
    failures = _failures(experiment, final)
    if corpus.development and not failures:
        strangers = _strangers(experiment, final, _scores(experiment, DEV, final))
        alike = [] if corpus.development.named else ["train"]  # people set aside by chance speak for the rest
        familiarity = fit_familiarity(experiment, final, [*alike, DEV, "enroll", "test"], out)
        model.validation = Validation(corpus.development.speakers, strangers, familiarity)
        return

    for failure in failures:
        out.note(failure)
    model.warnings += failures
    final = model.combination = final.uncalibrated
    trained_on = None
    if experiment.trains_on_enrolment and not experiment.borrowed:
        crossed = cross_validate(experiment, final, out)
        scores, trained_on = crossed.left_out, _trained_on(crossed)
    else:
        scores = Scores.joined([_scores(experiment, condition, final) for condition in corpus.conditions])
    familiarity = fit_familiarity(experiment, final, ["enroll", "test"], out)
    if has_both_kinds(scores.is_target):
        strangers, reliability = _strangers(experiment, final, scores), float(scores.reliabilities.mean())
        model.validation = Validation(len(scores.people), strangers, familiarity, reliability, trained_on=trained_on)
        model.on_evaluation = _placing(scores)
    else:
        out.note("there are too few people to leave two out and set a threshold, so the model will accept no new voice")
        model.validation = Validation(0, None, familiarity, trained_on=trained_on)


def _placing(scores: Scores) -> Calibration:
    return fit_gaussians(scores.fused[scores.is_target], scores.fused[~scores.is_target])


def _trained_on(crossed: Crossed) -> TrainedOn | None:
    scores = crossed.trained_on
    if not (has_both_kinds(scores.is_target) and crossed.left_out.likeness.size):
        return None
    new, known = float(crossed.left_out.likeness.max()), float(np.quantile(scores.likeness, 0.1))
    if known <= new or _placing(scores).scale <= 0:
        return None
    return TrainedOn((new, known), _placing(scores), Strangers.fit(scores.steady[~scores.is_target]))


def _failures(experiment: Experiment, final: Combination) -> list[str]:
    """On each condition's headline trials, as in the report."""
    failures = []
    for condition, info in experiment.corpus.conditions.items() if final.calibration else ():
        trials, backend = experiment.backend(condition)
        used = backend.has_speech & experiment.subset(condition, info.headline or "all", trials)
        if how := calibration_failure(backend.scores(final)[used], trials.is_target[used]):
            failures.append(failed_calibration(condition, how))
    return failures


def _strangers(experiment: Experiment, final: Combination, scores: Scores) -> Strangers:
    strangers = Strangers.fit(scores.steady[~scores.is_target])
    steady = experiment.steady(final)
    if DEV_SHARED not in experiment.development or steady.weights.keys() - experiment.systems_of(DEV_SHARED):
        return strangers
    trials, backend = experiment.backend(DEV_SHARED)
    if not (used := ~trials.is_target & (backend.reliabilities > 0) & backend.has_speech).any():
        return strangers
    return strangers.sharing(backend.scores(steady)[used], backend.reliabilities[used])


def _scores(experiment: Experiment, condition: str, final: Combination) -> Scores:
    trials, backend = experiment.backend(condition)
    heard, steady = backend.has_speech, experiment.steady(final)

    def as_if_not_enrolled(combination: Combination) -> Array:
        if combination.normalisation.method == "cohort" and not experiment.cohort_set:
            return cohort_variants(backend, combination, trials)[OPEN_SET][heard]
        return backend.scores(combination)[heard]

    people = sorted(set(experiment.speakers(condition, trials)))
    scores = as_if_not_enrolled(final.uncalibrated), as_if_not_enrolled(steady)
    return Scores(*scores, experiment.reliabilities(condition, trials)[heard], trials.is_target[heard], people)


class Profile(Task[Source, dict[str, Traits]]):
    features: list[AnyFeature]
    channel: int | None

    def run(self, part: int, items: list[Source]) -> dict[str, Traits]:
        return {key: traits for key, traits in readable(items, self.channel, self._traits) if traits}

    def _traits(self, utterance: str, signal: Signal, rate: int) -> Traits | None:
        listener = Listener(held(Excerpt(signal, 0, min(len(signal), PROFILED_SECONDS * rate))), rate)
        return listener.traits(self.features, listener.survey.seconds) if listener.survey.seconds else None


def fit_familiarity(experiment: Plan, final: Combination, sets: list[str], out: Output) -> Familiarity | None:
    """From a sample of each set's recordings, the speakers in turn."""
    systems = [experiment.systems[name] for name in final.weights]
    sources, speakers = list[Source](), dict[str, str]()
    for name in sets:
        data = AudioData(experiment.layout.audio(name))
        turns = in_turn(sorted(keys, key=digest) for keys in data.spk2utt.values())
        chosen = set(itertools.islice(turns, PROFILED_A_SET))
        speakers |= {key: data.utt2spk[key] for key in chosen}
        sources += (part for source in data.sources if (part := source.only(chosen)).utterances)
    (made,) = records_in(experiment.layout.features(systems[0], sets[-1]))
    task = Profile([system.feature for system in systems], made.settings["channel"])
    traits = {key: found for part in map_parts(out, task, sources) for key, found in part.items()}
    if len({speakers[key] for key in traits}) < 2:
        return None
    return Familiarity.fit(list(traits.values()), [speakers[key] for key in traits])
