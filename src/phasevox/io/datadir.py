"""Kaldi data directories."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from phasevox.errors import InputError
from phasevox.groups import grouped
from phasevox.io.text import Table, format_table

# Each list that we know, with its line's form. The first word says what the list is keyed by.
FORMS = {
    "utt2spk": "utterance speaker",
    "segments": "utterance recording start end",
    "text": "utterance [words...]",
    "feats.scp": "utterance location...",
    "vad.scp": "utterance location...",
    "utt2dur": "utterance seconds",
    "utt2num_frames": "utterance frames",
    "utt2lang": "utterance language",
    "utt2session": "utterance session...",
    "utt2device": "utterance device...",
    "utt2uniq": "utterance original",
    "wav.scp": "recording audio...",
    "reco2dur": "recording seconds",
    "reco2file_and_channel": "recording file side",
    "spk2utt": "speaker utterances...",
    "spk2gender": "speaker gender",
    "cmvn.scp": "speaker location...",
}
OTHER_FORMS = {"utt": "utterance [values...]", "spk": "speaker [values...]", "reco": "recording [values...]"}
GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}
UNUSABLE = "unusable"  # `utterance cause`: what an earlier step had to leave out

Lists = Mapping[str, Mapping[str, str]]


def keyed_by(name: str) -> str:
    return (FORMS.get(name) or OTHER_FORMS[name.partition("2")[0]]).split()[0]


def other_lists(path: Path) -> dict[str, Table]:
    """Such as spk2age. We only carry them, so they need not agree with the rest."""
    names = (file.name for file in sorted(path.glob("*2*")) if file.is_file() and file.name not in FORMS)
    matches = filter(None, (re.fullmatch(rf"({'|'.join(OTHER_FORMS)})2\w+", name) for name in names))
    return {match[0]: Table(path / match[0], OTHER_FORMS[match[1]], repeats=True) for match in matches}


def read_lists(path: Path) -> dict[str, Table]:
    """Every known list in a directory, not yet checked against the others."""
    if not (path / "utt2spk").is_file():
        cause = "has no utt2spk" if path.is_dir() else "does not exist"
        raise InputError(f"{path}: {cause}; a data directory lists `utterance speaker` in utt2spk")
    return {name: Table(path / name, form) for name, form in FORMS.items() if (path / name).exists()}


def read_unusable(path: Path) -> Mapping[str, str]:
    return Table(path / UNUSABLE, "utterance cause...") if (path / UNUSABLE).exists() else {}


def group_by_speaker(utt2spk: Mapping[str, str]) -> dict[str, list[str]]:
    return dict(sorted(grouped(sorted(utt2spk), utt2spk.__getitem__).items()))


def keys_in_use(lists: Lists, utterances: Iterable[str]) -> dict[str, set[str]]:
    """These utterances, and their recordings and speakers."""
    kept, segments = set(utterances), lists.get("segments")
    return {
        "utterance": kept,
        "recording": {segments[key].split()[0] for key in kept if key in segments} if segments else kept,
        "speaker": {lists["utt2spk"][key] for key in kept},
    }


def format_lists(lists: Lists, utterances: Iterable[str] | None = None) -> dict[str, str]:
    """The files of a data directory that holds these utterances (by default all), with spk2utt rebuilt."""
    keys = keys_in_use(lists, lists["utt2spk"] if utterances is None else utterances)
    kept = {name: {key: table[key] for key in keys[keyed_by(name)] if key in table} for name, table in lists.items()}
    kept["spk2utt"] = {
        speaker: " ".join(utterances) for speaker, utterances in group_by_speaker(kept["utt2spk"]).items()
    }
    return {name: format_table(table) for name, table in kept.items()}


@dataclass(frozen=True)
class Segment:
    recording: str
    start: float = 0.0
    end: float | None = None  # the recording's end


class DataDir:
    """A data directory whose lists agree with each other."""

    def __init__(self, path: Path, *required: str) -> None:
        self.path, self.lists = path, read_lists(path)
        self.utt2spk = self.lists["utt2spk"]
        if not self.utt2spk:
            raise InputError(f"{self.utt2spk.path}: is empty")
        for name in required:
            if name not in self.lists:
                remedy = "" if name == "wav.scp" else "; `phasevox make_feats` writes one"
                raise InputError(f"{path}: has no {name}{remedy}")
        self._check_agreement()

    @cached_property
    def spk2utt(self) -> dict[str, list[str]]:
        return group_by_speaker(self.utt2spk)

    @cached_property
    def unusable(self) -> Mapping[str, str]:
        return read_unusable(self.path)

    def segment(self, utterance: str) -> Segment:
        if (segments := self.lists.get("segments")) is None:
            return Segment(utterance)
        recording, *times = segments[utterance].split()
        try:
            start, end = map(float, times)
        except ValueError:
            start = end = math.nan
        if not (0 <= start < end < math.inf or (0 <= start < math.inf and end == -1)):
            raise InputError(
                f"{segments.place(utterance)}: the start and end ({' '.join(times)}) must be rising "
                "numbers of seconds, such as 0.5 2.75"
            )
        return Segment(recording, start, None if end == -1 else end)

    def _check_agreement(self) -> None:
        lists, utt2spk = self.lists, self.utt2spk
        for name, table in lists.items():
            if keyed_by(name) == "utterance" or (name == "wav.scp" and "segments" not in lists):
                table.require_within(utt2spk, utt2spk.path)
                if name != "text":  # transcripts may be partial
                    utt2spk.require_within(table, table.path)
        if "segments" in lists and "wav.scp" in lists:
            for utterance in utt2spk:
                if (recording := self.segment(utterance).recording) not in lists["wav.scp"]:
                    place = lists["segments"].place(utterance)
                    raise InputError(f"{place}: recording {recording} not found in {lists['wav.scp'].path}")
        if (spk2utt := lists.get("spk2utt")) is not None:
            for speaker in sorted(spk2utt.keys() | self.spk2utt.keys()):
                if sorted(spk2utt.get(speaker, "").split()) != self.spk2utt.get(speaker):
                    raise InputError(
                        f"{spk2utt.place(speaker) if speaker in spk2utt else spk2utt.path}: the utterances of "
                        f"{speaker} differ from those in {utt2spk.path}; delete spk2utt, or run `phasevox fix_data`"
                    )
        if (spk2gender := lists.get("spk2gender")) is not None:
            for speaker, gender in spk2gender.items():
                if gender.lower() not in GENDERS:
                    raise InputError(f"{spk2gender.place(speaker)}: the gender must be m or f, not '{gender}'")
                spk2gender[speaker] = GENDERS[gender.lower()]
