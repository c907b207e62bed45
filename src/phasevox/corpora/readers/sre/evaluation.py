"""The models and trials of SRE 2008."""

from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.corpora.corpus import Clip, Condition
from phasevox.corpora.readers.sre.release import Release, rows
from phasevox.errors import InputError, some
from phasevox.scoring.trials import Trials

CONDITIONS = {"short2-short3": "short2", "10sec-10sec": "10sec"}  # and the list that enrols each
COMMON_CONDITIONS = (7, 1, 2, 3, 4, 5, 6, 8)  # det7, English telephone speech, first


def read_trial_key(path: Path) -> dict[tuple[str, str], tuple[bool, list[str]]]:
    """(model, test) → whether it is a target, and the flags of det1 to det8 if the key has them."""
    trials: dict[tuple[str, str], tuple[bool, list[str]]] = {}
    for index, (place, (model, segment, side, label, *flags)) in enumerate(rows(path, 4, ",")):
        if label.lower() not in ("target", "nontarget") or side.lower() not in ("a", "b"):
            if not index:  # the header
                continue
            raise InputError(f"{place}: expected `model,segment,a|b,target|nontarget,...`, but found `{side},{label}`")
        if (pair := (model, f"{segment.removesuffix('.sph')}_{side.upper()}")) in trials:
            raise InputError(f"{place}: the trial {' '.join(pair)} is there twice")
        trials[pair] = label.lower() == "target", flags if len(flags) >= 8 else []
    return trials


def read_models(release: Release, name: str) -> dict[str, tuple[str, list[str]]]:
    """model → gender and its `file:side` items."""
    models = {}
    for path in release.within("sre2008", f"{name}.trn"):
        for _, (model, *items) in rows(path, 2):
            if ":" in items[0] and path.parent.name.lower() in ("male", "female"):  # SRE 2004's lists have no sides
                models[model] = path.parent.name.lower()[0], "".join(items).split(",")
    return models


def read_condition(
    release: Release, name: str, key: Path, absent: set[str]
) -> tuple[Condition, list[Clip], list[Clip]]:
    keyed, listed = read_trial_key(key), read_models(release, CONDITIONS[name])
    if unlisted := sorted({model for model, _ in keyed} - listed.keys()):
        raise InputError(f"{key}: model {some(unlisted)} is in no data/train/{{male,female}}/{CONDITIONS[name]}.trn")
    model_key = release.table(f"NIST_SRE08_{CONDITIONS[name]}.model.key")
    person = {cells[0]: cells[3] for _, cells in rows(model_key, 4, ",")} if model_key else {}

    def clip(key: str, speaker: str, base: str, side: str, gender: str | None = None) -> list[Clip]:
        if not (audio := release.audio("sre2008", base, side)):
            absent.add(base)
        return [Clip(key, speaker, audio, gender)] if audio else []

    models: dict[str, list[Clip]] = {}
    for model in sorted({model for model, _ in keyed}):
        gender, items = listed[model]
        speaker = person.get(model, model)
        for base, _, side in (item.replace(".sph", "").partition(":") for item in items):
            models[model] = models.get(model, []) + clip(
                f"{speaker}-{base}_{side.upper()}", speaker, base, side, gender
            )
    tests = {
        found.id: found
        for test in sorted({test for _, test in keyed})
        for found in clip(test, test, *test.rsplit("_", 1))
    }

    pairs = sorted(pair for pair in keyed if models[pair[0]] and pair[1] in tests)
    if not pairs:
        raise InputError(f"{release.directory}: has none of the audio of {key}, such as {min(absent, default='')}.sph")
    (model_names, model_codes), (test_names, test_codes) = (
        np.unique(side, return_inverse=True) for side in zip(*pairs)
    )
    trials = Trials(
        model_names.tolist(), test_names.tolist(), model_codes, test_codes, np.array([keyed[p][0] for p in pairs])
    )
    subsets, female = dict[str, Array](), np.array([listed[model][0] == "f" for model, _ in pairs])
    for number in COMMON_CONDITIONS:
        mask = np.array([keyed[pair][1][number - 1 : number] in (["Y"], ["y"]) for pair in pairs])
        subsets |= {f"det{number}": mask, f"det{number}-female": mask & female, f"det{number}-male": mask & ~female}
    condition = Condition(
        {model: [enrolled.id for enrolled in models[model]] for model in trials.models}, trials, subsets, "det7"
    )
    return condition, [enrolled for clips in models.values() for enrolled in clips], list(tests.values())
