"""acc_stats and extract_embeddings: each utterance as statistics against a UBM, or as an encoder's embedding."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.feature_config import load_feature
from phasevox.engine.provenance import Output, digest
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError
from phasevox.features import Fbank
from phasevox.io.archive import Entry
from phasevox.io.datadir import UNUSABLE, DataDir
from phasevox.io.text import Table, format_table, write_files
from phasevox.stages.feature_data import FeatureData, Utterance, name_silent, scp_stamp
from phasevox.stages.ubm import read_ubm, require_ubm_features, ubm_identity
from phasevox.store.descriptions import DESCRIPTION, Description, read_description, write_description
from phasevox.system.encoder import Encoder
from phasevox.system.model_types.encoder import EncoderConfig
from phasevox.system.ubm import Ubm

STATS, EMBEDDINGS = "stats", "embeddings"  # the stem of each one's scp file and archives


class StatsDescription(Description):
    kinds = ("statistics",)
    ubm: str  # what `ubm_identity` said of it; or the encoder's identity
    ubm_directory: str
    shape: tuple[int, ...]

    @property
    def stem(self) -> str:
        return STATS if self.shape[1:] else EMBEDDINGS


class Summarise(Task[Utterance, dict[str, str]]):
    """Gives where each utterance's array is."""

    source: str | EncoderConfig  # a UBM's directory, or an encoder
    description: StatsDescription
    archives: Archives

    @cached_property
    def summariser(self) -> Ubm | Encoder:
        return read_ubm(Path(self.source)) if isinstance(self.source, str) else self.source.encoder()

    def run(self, part: int, items: list[Utterance]) -> dict[str, str]:
        locations = {}
        with self.archives.open(self.description.stem, part) as archive:
            for utterance in items:
                if (speech := utterance.read()).is_speech.any():
                    key = utterance.feats.key
                    locations[key] = archive.write(key, self.summariser.statistics(speech))
        return locations


def acc_stats(ubm_dir: Path, data_dir: Path, out_dir: Path, run: Run) -> None:
    data = Unsummarised(data_dir, ubm_dir)
    with Output(out_dir, "acc_stats", run, {}, data.stamps("input"), (f"{STATS}.scp", "utt2spk", DESCRIPTION)) as out:
        out.end_if_current()
        out.summary = _summarise(out, Summarise(str(ubm_dir), data.description, Archives.of(out)), data, data.utt2spk)


def extract_embeddings(config: EncoderConfig, data_dir: Path, out_dir: Path, run: Run) -> None:
    encoder, data = config.encoder(), FeatureData(data_dir)
    inputs = {"the encoder": encoder.identity, **data.stamps("input")}
    with Output(out_dir, "extract_embeddings", run, {}, inputs, (f"{EMBEDDINGS}.scp", "utt2spk", DESCRIPTION)) as out:
        out.end_if_current()
        description = StatsDescription(encoder.identity, config.file, (encoder.size(data.kind.dimension),))
        out.summary = _summarise(out, Summarise(config, description, Archives.of(out)), data, data.utt2spk)


def checked_encoder(file: Path, features: Path) -> tuple[Fbank, EncoderConfig]:
    """Once the one is known to fit the other."""
    if not isinstance(feature := load_feature(features), Fbank):
        raise InputError(f"{features}: an encoder reads `type: fbank`")
    (config := EncoderConfig(str(file))).encoder().size(feature.num_mel_bins)
    return feature, config


def _summarise(out: Output, task: Summarise, data: FeatureData, keys: Collection[str]) -> str:
    """Write the task's directory, and say what it holds."""
    parts = map_parts(out, task, list(map(data.utterance, keys)))
    locations = {key: location for part in parts for key, location in part.items()}
    silent = dict.fromkeys(set(keys) - locations.keys(), "has no frame of speech")
    name_silent(silent)
    if not locations:
        raise InputError(f"{data.path}: none of the {len(silent)} utterances that are needed has a frame of speech")
    lists = {
        f"{task.description.stem}.scp": locations,
        "utt2spk": {key: data.utt2spk[key] for key in locations},
        UNUSABLE: {**data.unusable, **silent},
    }
    write_files(task.archives.staging, {name: format_table(entries) for name, entries in lists.items()})
    write_description(task.archives.staging, task.description)
    return f"{len(locations)} utterances, {len(silent)} left out"


class StoredStats(msgspec.Struct, array_like=True, tag=True):
    """Some recordings' statistics, read each time they are used so that none stays in memory."""

    entries: list[Entry]
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, number: int) -> Any:
        entry = self.entries[number]
        if (matrix := entry.read(len(self.shape))).shape != self.shape:
            raise InputError(f"{entry.place}: {entry.key} is {matrix.shape} in size, where the others are {self.shape}")
        return matrix


class StatsData(DataDir):
    """The output of either step, checked to come from the expected UBM or encoder."""

    def __init__(self, path: Path, ubm: str, model: Path) -> None:
        self.description = read_description(path, StatsDescription)
        if self.description.ubm != ubm and self.description.stem == EMBEDDINGS:
            raise InputError(f"{path}: is not from the encoder of {model}; run extract_embeddings again with that one")
        if self.description.ubm != ubm:
            raise InputError(
                f"{path} was accumulated with the UBM then in {self.description.ubm_directory}, which is not "
                f"that of {model}; run acc_stats again with the right UBM"
            )
        super().__init__(path)
        self.scp = Table(path / f"{self.description.stem}.scp", "utterance location...")
        self.utt2spk.require_within(self.scp, self.scp.path)

    def stored(self, utterances: Sequence[str]) -> StoredStats:
        return StoredStats([Entry.of(self.scp, key) for key in utterances], self.description.shape)

    def stamps(self, role: str) -> dict[str, str]:
        return {f"the {role} statistics": digest(scp_stamp(self.scp), self.utt2spk, self.unusable)}

    def summarised(self, out: Output, keys: Iterable[str]) -> StatsData:
        return self


class Unsummarised(FeatureData):
    """Features and their UBM, which can stand for the statistics."""

    def __init__(self, path: Path, ubm_dir: Path) -> None:
        ubm = read_ubm(ubm_dir)
        super().__init__(path)
        require_ubm_features(ubm_dir, ubm, self)
        self.description = StatsDescription(ubm_identity(ubm_dir), str(ubm_dir), (ubm.gmm.size, 1 + ubm.gmm.dimension))

    def stamps(self, role: str) -> dict[str, str]:
        return {"the UBM": self.description.ubm, **super().stamps(role)}

    def summarised(self, out: Output, keys: Iterable[str]) -> StatsData:
        """These utterances' statistics, which last until the step ends."""
        directory, description = (out.scratch / STATS).absolute(), self.description
        task = Summarise(description.ubm_directory, description, Archives(directory, directory, out.version))
        _summarise(out, task, self, sorted(set(keys)))
        out.tasks.clear()  # the step's own work is still to come, and its logs get the step's name
        return StatsData(directory, description.ubm, directory)


def open_statistics(path: Path, ubm: str, model: Path, ubm_dir: Path | None) -> StatsData | Unsummarised:
    """The statistics that a model needs or, with its UBM, the features to make them from."""
    if not (path / "feats.scp").exists():
        return StatsData(path, ubm, model)
    if ubm_dir is None:
        raise InputError(f"{path}: holds features; give the output of acc_stats, or add --ubm")
    if ubm_identity(ubm_dir) != ubm:
        raise InputError(f"{ubm_dir}: is not the UBM that {model} was trained with")
    return Unsummarised(path, ubm_dir)
