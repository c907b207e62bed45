"""What users write about a recording, in a manifest's row, in its path or in Kaldi's lists, as a clip."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from phasevox.corpora.corpus import Clip, Role
from phasevox.errors import InputError, suggestion
from phasevox.groups import grouped

MAX_VALUES = 30  # of a label that results are given by; more are names, not groups
MAX_NUMBERS, RANGES = 8, 4  # a label with more different numbers is cut into this many ranges
NUMBER = re.compile(r"-?\d{1,9}([.,]\d+)?")
GENDERS = {
    **dict.fromkeys(("f", "w", "female", "woman", "female_feminine"), "f"),
    **dict.fromkeys(("m", "male", "man", "male_masculine"), "m"),
}
ROLES: dict[str, Role] = {
    **dict.fromkeys(("train", "training", "background"), "train"),
    **dict.fromkeys(("dev", "development", "valid", "validation", "val"), "dev"),
    **dict.fromkeys(("enroll", "enrol", "enrollment", "enrolment", "reference"), "enroll"),
    **dict.fromkeys(("test", "eval", "evaluation", "probe"), "test"),
}


def label_name(heading: str) -> str:
    """As it may stand in a file's name."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def labelled_clip(
    key: str, speaker: str, audio: str, fields: Mapping[str, str], segment: tuple[str, float, float] | None = None
) -> Clip:
    """fields : any of gender, session, device, transcript and set; the rest are labels."""
    labels = {name: _tidy(value) for name, value in fields.items() if value}
    gender, session, device, text, role = (
        labels.pop(name, "") for name in ("gender", "session", "device", "transcript", "set")
    )
    if role and role.lower() not in ROLES:
        raise InputError(f"unknown set '{role:.60}'; {suggestion(role, dict.fromkeys(ROLES.values()))}")
    known = GENDERS.get(gender.lower()), text, segment, session or None, device.casefold() or None
    return Clip(key, speaker, audio, *known, ROLES.get(role.lower()), labels)


def _tidy(value: str) -> str:
    """Some programs write every number of a column with a point."""
    whole = value.removesuffix(".0")
    return whole if whole.isdecimal() else " ".join(value.split())


def groups_by_label(tests: Sequence[Clip], enrolled: Sequence[Clip]) -> tuple[dict[str, dict[str, str]], list[str]]:
    """For each label that divides the tests, every clip's group; and the labels that have too many values."""
    groups, too_varied = {}, []
    for name in dict.fromkeys(["gender", "device", *(name for clip in tests for name in clip.labels)]):
        values = {clip.id: value for clip in (*enrolled, *tests) if (value := clip.label(name))}
        tested = [values[clip.id] for clip in tests if clip.id in values]
        distinct, named = set(tested), _spellings(list(values.values()))
        if len(distinct) > MAX_NUMBERS and all(map(NUMBER.fullmatch, named)):
            named = _ranges(list(named), tested)
        if (count := len({named[value] for value in distinct})) > MAX_VALUES:
            too_varied.append(name)
        elif count > 1:
            groups[name] = {key: named[value] for key, value in values.items()}
    return groups, too_varied


def _spellings(values: Sequence[str]) -> dict[str, str]:
    """Values that differ only in letter case are one."""
    return {value: min(alike) for alike in grouped(set(values), str.casefold).values() for value in alike}


def _ranges(values: Sequence[str], tested: Sequence[str]) -> dict[str, str]:
    """Each value's range. They hold about as many tests each."""
    number = {value: float(value.replace(",", ".")) for value in values}
    edges = np.quantile([number[value] for value in tested], np.arange(1, RANGES) / RANGES, method="lower")
    ranges = grouped(sorted(values, key=number.__getitem__), lambda value: int((number[value] > edges).sum()))
    return {value: " to ".join(dict.fromkeys([some[0], some[-1]])) for some in ranges.values() for value in some}
