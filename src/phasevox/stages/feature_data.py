"""Reading a data directory's features, ours or Kaldi's."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from phasevox.engine.command import say
from phasevox.engine.config import load_config
from phasevox.engine.feature_config import FEATURE_CONFIG
from phasevox.engine.provenance import changed_settings, completed, digest, require_finished, size_and_time, stamp
from phasevox.errors import InputError, some
from phasevox.features import AnyFeature
from phasevox.io.archive import Entry, split_location
from phasevox.io.audio_source import files_read
from phasevox.io.datadir import UNUSABLE, DataDir
from phasevox.io.text import Table
from phasevox.store.directories import FeatureKind
from phasevox.system.speech import Speech


def scp_stamp(scp: Table) -> str:
    """Changes when the list does, or any file that it points into."""
    files = sorted({split_location(location)[0] for location in scp.values()})
    return digest(scp, *(size_and_time(path) for file in files for path in files_read(file)))


class Utterance(msgspec.Struct, array_like=True):
    """Where one utterance's features are."""

    feats: Entry
    vad: Entry | None
    dimension: int
    text: str

    def read(self) -> Speech:
        feats, vad = self.feats, self.vad
        static = feats.read(2)
        is_speech = vad.read(1) > 0.5 if vad else np.ones(len(static), bool)
        if vad and len(is_speech) != len(static):
            raise InputError(
                f"{feats.key} has {len(static)} frames in {feats.place} but {len(is_speech)} in {vad.place}; "
                "make both with the same frame length, shift and snip-edges"
            )
        if len(static) and static.shape[1] != self.dimension:
            raise InputError(
                f"{feats.place}: {feats.key} has {static.shape[1]} dimensions, the others {self.dimension}"
            )
        return Speech(static, is_speech, self.text)


class StoredSpeech(msgspec.Struct, array_like=True, tag=True):
    """Some recordings' features, read each time they are used so that none stays in memory."""

    utterances: list[Utterance]

    def __len__(self) -> int:
        return len(self.utterances)

    def __getitem__(self, number: int) -> Any:
        return self.utterances[number].read()


def with_speech(utterances: Iterable[Utterance], silent: list[str]) -> Iterator[Speech]:
    """Read those that have speech. The others, which only foreign features have, are added to `silent`."""
    for utterance in utterances:
        if (speech := utterance.read()).is_speech.any():
            yield speech
        else:
            silent.append(utterance.feats.key)


def name_silent(silent: Iterable[str]) -> None:
    for utterance in sorted(silent):
        say(f"{utterance} has no frame of speech")


class FeatureData(DataDir):
    def __init__(self, path: Path) -> None:
        require_finished(path)
        super().__init__(path, "feats.scp")
        feats, config = self.lists["feats.scp"], path / FEATURE_CONFIG
        shapes = (Entry.of(feats, utterance).read(2).shape for utterance in feats)
        self.kind = FeatureKind(
            dimension=next((columns for rows, columns in shapes if rows), 0),
            settings=msgspec.to_builtins(load_config(config, AnyFeature)) if config.exists() else None,
        )
        if "vad.scp" not in self.lists:
            say(f"{path} has no vad.scp, so every frame counts as speech")

    def utterance(self, key: str) -> Utterance:
        vad = Entry.of(self.lists["vad.scp"], key) if "vad.scp" in self.lists else None
        text = self.lists["text"].get(key, "") if "text" in self.lists else ""
        return Utterance(Entry.of(self.lists["feats.scp"], key), vad, self.kind.dimension, text)

    def utterances(self) -> list[Utterance]:
        return [self.utterance(key) for key in self.utt2spk]

    def stored(self, keys: Iterable[str]) -> StoredSpeech:
        return StoredSpeech(list(map(self.utterance, keys)))

    def speech_seconds(self, feature: AnyFeature) -> dict[str, float]:
        vad = self.lists["vad.scp"]
        return {key: feature.seconds(Entry.of(vad, key).read(1) > 0.5) for key in vad}

    def stamps(self, role: str) -> Mapping[str, str]:
        scps = [scp_stamp(self.lists[name]) for name in ("feats.scp", "vad.scp") if name in self.lists]
        lists = [stamp(self.path / name) for name in ("utt2spk", "text", UNUSABLE)]
        return {f"the {role} features": digest(*scps), f"the {role} lists": digest(*lists)}

    def require_kind(self, expected: FeatureKind | None, model: Path) -> None:
        assert expected
        differences = list(changed_settings(expected.dimension, self.kind.dimension, "dimension"))
        if self.kind.settings and expected.settings:
            differences += changed_settings(completed(expected.settings, AnyFeature), self.kind.settings)
        if differences:
            raise InputError(
                f"{self.path} has other features than {model} was trained on: {some(differences, 3)}; "
                "make them with the model's feature config, or train it again"
            )
