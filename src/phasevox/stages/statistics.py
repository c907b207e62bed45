"""acc_stats: utterances' statistics against a UBM, and reading them back."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, digest
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError
from phasevox.io.archive import Entry
from phasevox.io.datadir import UNUSABLE, DataDir
from phasevox.io.text import Table, format_table, write_files
from phasevox.stages.feature_data import FeatureData, Utterance, name_silent, scp_stamp
from phasevox.stages.ubm import read_ubm, require_ubm_features, ubm_identity
from phasevox.store.descriptions import DESCRIPTION, Description, read_description, write_description
from phasevox.system.ubm import Ubm


class StatsDescription(Description):
    kinds = ("statistics",)
    ubm: str  # what `ubm_identity` said of it
    ubm_directory: str
    shape: tuple[int, int]


class AccStats(Task[Utterance, dict[str, str]]):
    ubm_directory: Path
    archives: Archives

    @cached_property
    def ubm(self) -> Ubm:
        return read_ubm(self.ubm_directory)

    def run(self, part: int, items: list[Utterance]) -> dict[str, str]:
        locations = {}
        with self.archives.open("stats", part) as archive:
            for utterance in items:
                if (speech := utterance.read()).is_speech.any():
                    locations[utterance.feats.key] = archive.write(utterance.feats.key, self.ubm.statistics(speech))
        return locations


def acc_stats(ubm_dir: Path, data_dir: Path, out_dir: Path, run: Run) -> None:
    ubm, data = read_ubm(ubm_dir), FeatureData(data_dir)
    require_ubm_features(ubm_dir, ubm, data)
    identity = ubm_identity(ubm_dir)
    inputs = {"the UBM": identity, **data.stamps("input")}
    with Output(out_dir, "acc_stats", run, {}, inputs, ("stats.scp", "utt2spk", DESCRIPTION)) as out:
        out.end_if_current()
        parts = map_parts(out, AccStats(ubm_dir, Archives.of(out)), data.utterances())
        locations = {key: location for part in parts for key, location in part.items()}
        silent = dict.fromkeys(data.utt2spk.keys() - locations.keys(), "has no frame of speech")
        name_silent(silent)
        if not locations:
            raise InputError(f"{data_dir}: none of its {len(silent)} utterances has a frame of speech")
        lists = {
            "stats.scp": locations,
            "utt2spk": {key: data.utt2spk[key] for key in locations},
            UNUSABLE: {**data.unusable, **silent},
        }
        write_files(out.staging, {name: format_table(entries) for name, entries in lists.items()})
        write_description(out.staging, StatsDescription(identity, str(ubm_dir), (ubm.gmm.size, 1 + ubm.gmm.dimension)))
        out.summary = f"{len(locations)} utterances, {len(silent)} left out"


class StoredStats(msgspec.Struct, array_like=True, tag=True):
    """Some recordings' statistics, read each time they are used so that none stays in memory."""

    entries: list[Entry]
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, number: int) -> Any:
        entry = self.entries[number]
        if (matrix := entry.read(2)).shape != self.shape:
            raise InputError(f"{entry.place}: {entry.key} is {matrix.shape} in size, but its UBM gives {self.shape}")
        return matrix


class StatsData(DataDir):
    """The output of acc_stats, checked to come from the expected UBM."""

    def __init__(self, path: Path, ubm: str, model: Path) -> None:
        self.description = read_description(path, StatsDescription)
        if self.description.ubm != ubm:
            raise InputError(
                f"{path} was accumulated with the UBM then in {self.description.ubm_directory}, which is not "
                f"that of {model}; run acc_stats again with the right UBM"
            )
        super().__init__(path)
        self.scp = Table(path / "stats.scp", "utterance location...")
        self.utt2spk.require_within(self.scp, self.scp.path)

    def stored(self, utterances: Sequence[str]) -> StoredStats:
        return StoredStats([Entry.of(self.scp, key) for key in utterances], self.description.shape)

    def stamps(self, role: str) -> dict[str, str]:
        return {f"the {role} statistics": digest(scp_stamp(self.scp), self.utt2spk, self.unusable)}
