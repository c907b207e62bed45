"""augment_data and augment_trials: data directories with altered copies of their utterances."""

import itertools
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.dsp.signal import Signal
from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, digest, stamp
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError, some
from phasevox.io.audio import write_wav
from phasevox.io.audio_source import AudioFile
from phasevox.io.datadir import UNUSABLE, format_lists
from phasevox.io.text import Table, format_table, write_files
from phasevox.io.trials import read_trials
from phasevox.simulation.augmentation import Augmentation, at_speed
from phasevox.stages.audio_data import AudioData, Source, readable

CARRIED = ("utt2spk", "wav.scp", "segments", "spk2gender", "text")


class Copy(msgspec.Struct, array_like=True):
    original: str
    prefix: str  # of its id, and of its speaker's if it counts as another's
    suffix: str
    entry: str
    seconds: float
    is_whole: bool  # so that the original's transcript holds


class AugmentData(Task[Source, list[Copy]]):
    config: Augmentation
    channel: int | None
    archives: Archives

    def run(self, part: int, items: list[Source]) -> list[Copy]:
        return [copy for _, copies in readable(items, self.channel, self._copies) for copy in copies]

    def altered(self, samples: Array, rate: int, rng: np.random.Generator) -> Iterator[tuple[str, str, Array]]:
        """Each copy's prefix, suffix and samples."""
        for number in range(int(self.config.copies + rng.random())):
            yield "", f"-aug{number + 1}", self.config.degraded(samples, rate, rng, rng)
        for speed in self.config.speeds:
            yield f"sp{speed:g}-", "", at_speed(samples, speed)

    def _copies(self, utterance: str, signal: Signal, rate: int) -> list[Copy]:
        rng = np.random.default_rng([self.config.seed, zlib.crc32(utterance.encode())])
        samples = signal[: max(1, int(self.config.max_seconds * rate))].astype(np.float32)
        copies = []
        for prefix, suffix, altered in self.altered(samples, rate, rng):
            name = f"audio/{digest(prefix, utterance, suffix)}.{self.archives.version}.wav"
            write_wav(self.archives.staging / name, altered, rate)
            # A copy has one channel, whichever a later step is told to read.
            entry = AudioFile(self.archives.directory / name, 1 if self.channel else None).entry()
            copies.append(Copy(utterance, prefix, suffix, entry, len(altered) / rate, len(samples) == len(signal)))
        return copies


class AugmentTrials(AugmentData):
    def altered(self, samples: Array, rate: int, rng: np.random.Generator) -> Iterator[tuple[str, str, Array]]:
        for name, degradation in self.config.shared.items():
            condition = np.random.default_rng([self.config.seed, zlib.crc32(name.encode())])
            yield "", f"-{name}", degradation.degraded(samples, rate, condition, rng)


def augment_data(config: Augmentation, data_dir: Path, out_dir: Path, run: Run, *, channel: int | None) -> None:
    data, settings = AudioData(data_dir, out_dir), {"augmentation": config, "channel": channel}
    with Output(out_dir, "augment_data", run, settings, data.stamps(), claims=("utt2spk", "wav.scp")) as out:
        out.end_if_current()
        lists, copies = _with_copies(data, map_parts(out, AugmentData(config, channel, Archives.of(out)), data.sources))
        write_files(out.staging, format_lists(lists) | {UNUSABLE: format_table(data.unusable)})
        out.summary = f"{len(data.utt2spk)} utterances and {len(copies)} copies"


def augment_trials(config: Augmentation, data_dir: Path, out_dir: Path, run: Run, *, channel: int | None) -> None:
    """Only the copies are listed. Each gender's `enroll` and `trials`, in f/ and m/, are copied too."""
    if not config.shared:
        raise InputError("the config has no `shared` conditions")
    data, settings = AudioData(data_dir, out_dir), {"augmentation": config, "channel": channel}
    folders = [Path(), *(Path(gender) for gender in "fm" if (data_dir / gender / "trials").exists())]
    stamps = [stamp(data_dir / folder / name) for folder in folders for name in ("enroll", "trials")]
    inputs = data.stamps() | {"the trials": digest(*stamps)}
    with Output(out_dir, "augment_trials", run, settings, inputs, claims=("utt2spk", "wav.scp")) as out:
        out.end_if_current()
        parts = map_parts(out, AugmentTrials(config, channel, Archives.of(out)), data.sources)
        lists, copies = _with_copies(data, parts)
        wanted = {f"{key}-{name}" for key in (*data.utt2spk, *data.unusable) for name in config.shared}
        files = format_lists(lists, copies)
        files[UNUSABLE] = format_table(dict.fromkeys(wanted - copies.keys(), "has no usable original"))
        for folder in folders:
            files[str(folder / "enroll")] = _models_in(config.shared, data_dir / folder / "enroll")
            files[str(folder / "trials")] = _trials_in(config.shared, data_dir / folder / "trials")
        write_files(out.staging, files)
        out.summary = f"{len(data.utt2spk)} utterances in {len(config.shared)} conditions"


def _with_copies(data: AudioData, parts: list[list[Copy]]) -> tuple[dict[str, dict[str, str]], dict[str, Copy]]:
    """The lists of the originals and their copies, and the copies by id."""
    copies = {f"{copy.prefix}{copy.original}{copy.suffix}": copy for part in parts for copy in part}
    if taken := sorted(copies.keys() & {*data.utt2spk, *data.lists["wav.scp"]}):
        raise InputError(f"{data.path}: already has {some(taken)}, the ids of copies; augment the original data")
    lists = {name: dict(table) for name, table in data.lists.items() if name in CARRIED}
    for key, copy in copies.items():
        speaker = data.utt2spk[copy.original]
        lists["utt2spk"][key] = copy.prefix + speaker
        lists["wav.scp"][key] = copy.entry
        if "segments" in lists:
            lists["segments"][key] = f"{key} 0 {copy.seconds:.6f}"
        if copy.is_whole and copy.original in lists.get("text", ()):
            lists["text"][key] = lists["text"][copy.original]
        if gender := lists.get("spk2gender", {}).get(speaker):
            lists["spk2gender"][copy.prefix + speaker] = gender
    return lists, copies


def _models_in(conditions: Mapping[str, object], path: Path) -> str:
    models = itertools.product(Table(path, "model utterances...").items(), conditions)
    return format_table(
        {f"{model}-{name}": " ".join(f"{key}-{name}" for key in keys.split()) for (model, keys), name in models}
    )


def _trials_in(conditions: Mapping[str, object], path: Path) -> str:
    trials, lines = read_trials(path), []
    for model, test, is_target in zip(trials.model.tolist(), trials.test.tolist(), trials.is_target.tolist()):
        label = "target" if is_target else "nontarget"
        lines += [f"{trials.models[model]}-{name} {trials.tests[test]}-{name} {label}\n" for name in conditions]
    return "".join(lines)
