#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from collections.abc import Iterable

from phasevox.pipeline.command import Command
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.provenance import shown

ROWS = {
    "systems": "name, feature name, model type, model config, UBM config, the system whose UBM it uses",
    "features": "feature name, feature config, data set, whether to fingerprint it, and any speech detector",
    "detectors": "name, data set",
    "development": "the data sets of development trials",
    "conditions": "name",
    "scored": "each condition and then dev, its directory under data/, enrolment set, test set",
    "genders": "f and m, or pooled",
    "statistics": "the system whose UBM it is, feature name, data set",
    "training-set": "train, or enroll where there is no background; either may be _augmented",
    "augmentation": "its config, if there is one",
    "cohort-set": "the training set, if the enrolled speakers cannot be the cohort",
}


def rows(experiment: Experiment, what: str) -> Iterable[Iterable[object]]:
    systems, augmentation = experiment.systems.values(), experiment.setup.augmentation
    if what == "systems":
        ubms = ((shown(s.ubm_path), experiment.ubm_owner(s)) if s.ubm_path else ("-", "-") for s in systems)
        return [(s.name, s.feature_name, s.model_type, shown(s.model_path), *ubm) for s, ubm in zip(systems, ubms)]
    if what in ("features", "detectors"):
        needed = {(s.feature_name, name): s for s in systems for name in experiment.sets(s)}
        if what == "detectors":
            return dict.fromkeys((s.detector, name) for (_, name), s in needed.items() if s.detector)
        marked = experiment.fingerprinted
        return [
            (feature, shown(s.feature_path), name, "yes" if marked.get(name) == feature else "no", s.detector or "")
            for (feature, name), s in needed.items()
        ]
    if what == "statistics":
        embedders = [system for system in systems if system.embeds]
        return dict.fromkeys(
            (experiment.ubm_owner(s), s.feature_name, own) for s in embedders for own in experiment.sets(s)
        )
    if what == "scored":
        data = experiment.work / "data"
        return [(name, experiment.lists(name).relative_to(data), *own) for name, own in experiment.scored.items()]
    names: dict[str, Iterable[object]] = {
        "conditions": experiment.corpus.conditions,
        "development": experiment.development,
        "genders": experiment.genders,
        "training-set": [experiment.training_set],
        "augmentation": [shown(augmentation)] if augmentation else [],
        "cohort-set": filter(None, [experiment.cohort_set]),
    }
    return [[name] for name in names[what]]


with Command("Print what a setup builds on a work directory's corpus, as tab-separated rows.") as command:
    command.add_experiment(after_stage=0)
    command.add_argument("what", choices=ROWS, help="; ".join(f"{name}: {fields}" for name, fields in ROWS.items()))
    args = command.parse_args()
    for row in rows(Experiment(args.setup, args.work_dir), args.what):
        print(*row, sep="\t")
