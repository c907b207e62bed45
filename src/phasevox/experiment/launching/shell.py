"""An experiment as run.sh sees it: lists to loop over, and `path`, which looks up the layout."""

import itertools
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from phasevox.corpora.rendering import LEXICON, UBM_UTTERANCES
from phasevox.engine.provenance import shown
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.layout import DEV, DEV_SHARED
from phasevox.experiment.plan import Plan
from phasevox.experiment.setup import System
from phasevox.system.trained import POOLED

Row = tuple[str, Path | int | None]


def describe(experiment: Experiment) -> str:
    rows = [_of_corpus(experiment), *(_of_system(experiment, system) for system in experiment.systems.values())]
    return as_shell(experiment, _lists(experiment), itertools.chain(*rows))


def as_shell(plan: Plan, lists: dict[str, Iterable[str]], paths: Iterable[Row]) -> str:
    """For `eval`, with what every recipe has. utils/recipe.sh says what each name means."""
    lists = _common_lists(plan) | lists
    lines = [f"{name}={shlex.quote(' '.join(dict.fromkeys(words)))}" for name, words in lists.items()]
    rows = dict(itertools.chain(paths, *(_of_features(plan, system) for system in plan.systems.values())))
    cases = (
        f"{shlex.quote(key.removesuffix(f' {POOLED}'))}) printf %s {shlex.quote(str(path))} ;;"
        for key, path in rows.items()
        if path
    )
    return "\n".join([*lines, 'path() { local key="$*"; case ${key% ' + POOLED + "} in", *cases, "esac; }"])


def _common_lists(plan: Plan) -> dict[str, Iterable[str]]:
    systems = list(plan.systems.values())
    first_readers = {system.feature_name: system.name for system in reversed(systems)}
    return {
        "systems": plan.systems,
        "feature_systems": (system.name for system in systems if system.name in first_readers.values()),
        "ubm_systems": (system.ubm_owner for system in systems if system.ubm),
        "statistics_systems": (system.ubm_owner for system in systems if plan.keeps_statistics(system)),
        "genders": plan.genders,
        "sets": (name for system in systems for name in plan.sets(system)),
    }


def _lists(experiment: Experiment) -> dict[str, Iterable[str]]:
    systems = experiment.systems.values()
    trained = [system for system in systems if system.name not in experiment.borrowed]
    return {
        "vector_systems": (system.name for system in systems if system.model.embeds),
        "borrowed_systems": experiment.borrowed,
        "ubm_systems": (system.ubm_owner for system in trained if system.ubm),
        "subspace_systems": (system.name for system in trained if system.model.embeds and system.ubm),
        "encoder_systems": experiment.setup.encoders,
        "frame_systems": (system.name for system in systems if not system.model.embeds),
        "hmm_systems": (system.name for system in systems if system.model.needs_background and not system.model.embeds),
        "compact": ["true"] * experiment.setup.file.compact,
        "original_train": [experiment.corpus.training_set],
        "train": [experiment.training_set],
        "conditions": experiment.corpus.conditions,
        "development": experiment.development,
        "enrolments": (name for name in experiment.scored if experiment.enrols_as(name) == name),
    }


def _of_corpus(experiment: Experiment) -> Iterator[Row]:
    layout, augmentation = experiment.layout, experiment.setup.augmentation
    yield "augmentation", augmentation and shown(augmentation)
    yield "development", layout.audio(DEV)
    yield "shared_development", layout.audio(DEV_SHARED) if DEV_SHARED in experiment.development else None
    yield f"audio {experiment.corpus.training_set}", layout.audio(experiment.corpus.training_set)
    optional = {"lexicon": layout.data / LEXICON, "ubm_utterances": layout.data / UBM_UTTERANCES}
    yield from ((name, path) for name, path in optional.items() if path.exists())
    for condition in experiment.scored:
        for gender in experiment.genders_of(condition):
            yield f"trials {condition} {gender}", layout.trials(condition, gender)
            yield f"enrolment {condition} {gender}", layout.enrolment(condition, gender)


def _sets_read(plan: Plan, system: System) -> list[str]:
    readers = (other for other in plan.systems.values() if other.feature_name == system.feature_name)
    return [data_set for other in readers for data_set in plan.sets(other)]


def _of_features(plan: Plan, system: System) -> Iterator[Row]:
    layout, name = plan.layout, system.name
    configs = {"feature": system.feature_path, "ubm": system.ubm_path, "model": system.model_path}
    yield from ((f"{kind}_config {name}", path and shown(path)) for kind, path in configs.items())
    for data_set in _sets_read(plan, system):
        yield f"audio {data_set}", layout.audio(data_set)
        yield f"features {name} {data_set}", layout.features(system, data_set)
        yield f"per_speaker {name} {data_set}", plan.per_speaker(system, data_set)
        yield f"compressed {data_set}", plan.compresses(data_set)
        if plan.fingerprinted.get(data_set) is system:
            yield f"fingerprints {data_set}", layout.features(system, data_set)


def _of_system(experiment: Experiment, system: System) -> Iterator[Row]:
    sets = {data_set: data_set for data_set in _sets_read(experiment, system)}
    for condition, sides in experiment.scored.items():
        if system.name in experiment.systems_of(condition):
            sets |= dict(zip((f"{condition}/enroll", f"{condition}/test"), sides))
    for gender in dict.fromkeys([POOLED, *experiment.genders]):
        yield from ((f"{key} {gender}", path) for key, path in _of_gender(experiment, system, sets, gender))


def _of_gender(experiment: Experiment, system: System, sets: dict[str, str], gender: str) -> Iterator[Row]:
    layout, name, cohort = experiment.layout, system.name, experiment.cohort_set
    ubm = layout.ubm(system, gender) if system.ubm else None
    trained = layout.trained(system, gender) if system.model.needs_background else None
    yield f"ubm {name}", ubm
    yield f"trained {name}", trained
    yield f"adapted_from {name}", trained or ubm
    yield f"cohort {name}", layout.features(system, cohort, gender) if cohort else None
    sharers = (other for other in experiment.systems.values() if other.ubm_owner == system.ubm_owner)
    summarised = {data_set for other in sharers for data_set in experiment.sets(other)}
    for key, data_set in sets.items():
        yield f"features {name} {key}", layout.features(system, data_set, gender)
        if data_set in summarised:
            yield f"statistics {name} {key}", layout.statistics(system, data_set, gender)
        is_summarised = system.model.needs_encoder or experiment.keeps_statistics(system)
        yield (
            f"inputs {name} {key}",
            (layout.statistics if is_summarised else layout.features)(system, data_set, gender),
        )
    for condition in experiment.scored:
        if name in experiment.systems_of(condition):
            yield f"models {name} {condition}", experiment.models(system, condition, gender)
            yield f"scores {name} {condition}", layout.scores(system, condition, gender)
