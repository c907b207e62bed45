#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from collections.abc import Iterable

from phasevox.pipeline.command import Command
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.provenance import shown

ROWS = {
    "systems": "name, feature name, model type, model config, UBM config",
    "features": "feature name, feature config, data set",
    "conditions": "name",
    "genders": "f and m, or pooled",
    "sets": "the data sets that there are",
    "training-set": "train, or enroll where there is no background",
    "cohort-set": "the background set, if the enrolled speakers cannot be the cohort",
}


def rows(experiment: Experiment, what: str) -> Iterable[Iterable[object]]:
    systems, corpus = experiment.systems.values(), experiment.corpus
    if what == "systems":
        return [
            (s.name, s.feature_name, s.model_type, shown(s.model_path), shown(s.ubm_path) if s.ubm_path else "-")
            for s in systems
        ]
    if what == "features":
        needed = {(s.feature_name, name): shown(s.feature_path) for s in systems for name in experiment.sets(s)}
        return [(feature, config, name) for (feature, name), config in needed.items()]
    names: dict[str, Iterable[str]] = {
        "conditions": corpus.conditions,
        "genders": experiment.genders,
        "sets": dict.fromkeys(name for system in systems for name in experiment.sets(system)),
        "training-set": [corpus.training_set],
        "cohort-set": filter(None, [experiment.cohort_set]),
    }
    return [[name] for name in names[what]]


with Command("Print what a setup builds on a work directory's corpus, as tab-separated rows.") as command:
    command.add_path("--setup", "the setup file", required=True)
    command.add_path("work_dir", "a recipe's work directory, after stage 0")
    command.add_argument("what", choices=ROWS, help="; ".join(f"{name}: {fields}" for name, fields in ROWS.items()))
    args = command.parse_args()
    for row in rows(Experiment(args.setup, args.work_dir), args.what):
        print(*row, sep="\t")
