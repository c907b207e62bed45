"""augment_data and augment_trials: data directories with altered copies of their utterances."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from phasevox.dsp.signal import Signal
from phasevox.engine.command import Run
from phasevox.engine.config import format_config
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, digest, stamp
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError, some
from phasevox.installation import installed_root
from phasevox.io.audio import duration, write_wav
from phasevox.io.audio_source import COPY_SCRIPT, AudioFile, Copy
from phasevox.io.datadir import UNUSABLE, Segment, format_lists
from phasevox.io.text import Table, format_table, write_files
from phasevox.io.trials import read_trials
from phasevox.simulation.augmentation import Augmentation
from phasevox.stages.audio_data import AudioData, Source, readable

CARRIED = ("utt2spk", "wav.scp", "segments", "spk2gender", "text")


class Listed(msgspec.Struct, array_like=True):
    """A copy, as the lists have it."""

    original: str
    prefix: str  # of its id, and of its speaker's if it counts as another's
    entry: str
    seconds: float
    is_whole: bool  # so that the original's transcript holds


class MakeCopies(Task[Source, dict[str, Listed]]):
    config: Augmentation
    in_shared_conditions: bool
    channel: int | None
    piped: bool
    archives: Archives

    @property
    def config_name(self) -> str:
        return f"augmentation.{self.archives.version}.yaml"

    def run(self, part: int, items: list[Source]) -> dict[str, Listed]:
        copies = [made for source in items for made in self._copies(source)]
        listed = dict(self._listed(copy, seconds) for copy, seconds in copies)
        if self.piped:
            return listed
        config = str(self.archives.staging / self.config_name)  # which is not in its place yet
        sources = (
            Source(copy.original, "", [(key, Segment(key), "")], dataclasses.replace(copy, config=config))
            for key, (copy, _) in zip(listed, copies)
        )
        written = readable(sources, None, self._write)
        return {key: msgspec.structs.replace(listed[key], entry=entry) for key, entry in written}

    def _copies(self, source: Source) -> Iterator[tuple[Copy, float]]:
        """With the original's seconds. What cannot be read has none, and is for make_feats to name."""
        config, whole = str(self.archives.directory / self.config_name), duration(source.entry) or 0
        shared = [f"shared={name}" for name in self.config.shared]
        for utterance, segment, _ in source.utterances:
            if (seconds := min(segment.end or whole, whole) - segment.start) <= 0:
                continue
            where = segment.start, segment.end or -1, self.channel or 0, source.entry
            for alteration in shared if self.in_shared_conditions else self.config.alterations(utterance):
                yield Copy(config, alteration, utterance, *where), seconds

    def _listed(self, copy: Copy, seconds: float) -> tuple[str, Listed]:
        kind, _, value = copy.alteration.partition("=")
        speed = float(value) if kind == "speed" else 1
        prefix, suffix = {"speed": (f"sp{speed:g}-", ""), "degraded": ("", f"-aug{value}")}.get(kind, ("", f"-{value}"))
        entry, kept = copy.entry(installed_root() / COPY_SCRIPT), min(seconds, self.config.max_seconds)
        return prefix + copy.utterance + suffix, Listed(copy.utterance, prefix, entry, kept / speed, kept == seconds)

    def _write(self, key: str, signal: Signal, rate: int) -> str:
        name = f"audio/{digest(key)}.{self.archives.version}.wav"
        write_wav(self.archives.staging / name, signal[:], rate)
        # A copy has one channel, whichever a later step is told to read.
        return AudioFile(self.archives.directory / name, 1 if self.channel else None).entry()


def augment_data(
    config: Augmentation, data_dir: Path, out_dir: Path, run: Run, *, channel: int | None, piped: bool
) -> None:
    data, settings = AudioData(data_dir, out_dir), {"augmentation": config, "channel": channel, "piped": piped or None}
    with Output(out_dir, "augment_data", run, settings, data.stamps(), claims=("utt2spk", "wav.scp")) as out:
        out.end_if_current()
        lists, copies = _with_copies(out, data, MakeCopies(config, False, channel, piped, Archives.of(out)))
        write_files(out.staging, format_lists(lists) | {UNUSABLE: format_table(data.unusable)})
        out.summary = f"{len(data.utt2spk)} utterances and {len(copies)} copies"


def augment_trials(config: Augmentation, data_dir: Path, out_dir: Path, run: Run, *, channel: int | None) -> None:
    """Only the copies are listed, and piped. Each gender's `enroll` and `trials`, in f/ and m/, are copied too."""
    if not config.shared:
        raise InputError("the config has no `shared` conditions")
    data, settings = AudioData(data_dir, out_dir), {"augmentation": config, "channel": channel}
    folders = [Path(), *(Path(gender) for gender in "fm" if (data_dir / gender / "trials").exists())]
    stamps = [stamp(data_dir / folder / name) for folder in folders for name in ("enroll", "trials")]
    inputs = data.stamps() | {"the trials": digest(*stamps)}
    with Output(out_dir, "augment_trials", run, settings, inputs, claims=("utt2spk", "wav.scp")) as out:
        out.end_if_current()
        lists, copies = _with_copies(out, data, MakeCopies(config, True, channel, True, Archives.of(out)))
        wanted = {f"{key}-{name}" for key in (*data.utt2spk, *data.unusable) for name in config.shared}
        files = format_lists(lists, copies)
        files[UNUSABLE] = format_table(dict.fromkeys(wanted - copies.keys(), "has no usable original"))
        for folder in folders:
            files[str(folder / "enroll")] = _models_in(config.shared, data_dir / folder / "enroll")
            files[str(folder / "trials")] = _trials_in(config.shared, data_dir / folder / "trials")
        write_files(out.staging, files)
        out.summary = f"{len(data.utt2spk)} utterances in {len(config.shared)} conditions"


def _with_copies(out: Output, data: AudioData, task: MakeCopies) -> tuple[dict[str, dict[str, str]], dict[str, Listed]]:
    """The lists of the originals and their copies, and the copies by id."""
    if any(source.copy for source in data.sources):
        raise InputError(f"{data.path}: already has copies; augment the original data")
    write_files(out.staging, {task.config_name: format_config(task.config)})
    copies = {key: copy for part in map_parts(out, task, data.sources) for key, copy in part.items()}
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
