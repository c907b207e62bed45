"""make_feats: from a data directory of audio to one with features and speech decisions."""

import contextlib
import dataclasses
import functools
import itertools
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.dsp.fingerprint import fingerprint
from phasevox.dsp.signal import at_rate
from phasevox.engine.command import Run, say
from phasevox.engine.config import format_config
from phasevox.engine.dispatch import map_parts
from phasevox.engine.feature_config import FEATURE_CONFIG
from phasevox.engine.provenance import SKIPPED_STAGE, Output
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError, some
from phasevox.features import AnyFeature
from phasevox.groups import grouped
from phasevox.io.archive import ArchiveWriter
from phasevox.io.datadir import UNUSABLE, format_lists, read_unusable
from phasevox.io.text import format_table, write_files
from phasevox.speech.energy import Vad
from phasevox.stages.audio_data import REMADE, Audio, AudioData, Reader, Source, excerpt, held
from phasevox.system.frontend import extract_all, require_rate

UNREADABLE = "cannot be read"
FINGERPRINTS = "fingerprints"


class Extracted(msgspec.Struct):
    """Lists by utterance, and counts of utterances."""

    feats: dict[str, str] = {}
    vad: dict[str, str] = {}
    frames: dict[str, int] = {}
    fingerprints: dict[str, str] = {}
    silent: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    resampled: int = 0
    lossy: int = 0


@dataclasses.dataclass
class Writer:
    """One feature's output from one part."""

    feature: AnyFeature
    spared: frozenset[str]
    feats: ArchiveWriter
    vad: ArchiveWriter
    done: Extracted = dataclasses.field(default_factory=Extracted)

    def write(self, utterance: str, static: Array, is_speech: Array, samples: int, *, compress: bool) -> None:
        if is_speech.any():
            self.done.feats[utterance] = self.feats.write(utterance, static, compress=compress)
            self.done.vad[utterance] = self.vad.write(utterance, is_speech.astype(np.float32))
            self.done.frames[utterance] = len(static)
        else:
            cause = "is shorter than one frame" if samples else "has no samples"
            self.done.silent[utterance] = "has no frame of speech" if len(static) else cause

    def fail(self, source: Source, error: InputError) -> None:
        for utterance, _, _ in source.utterances:
            if utterance not in self.done.feats and utterance not in self.done.silent:
                self.done.unreadable.setdefault(utterance, f"{source.place}: {source.entry}: {error}")


class Wanted(msgspec.Struct):
    feature: AnyFeature
    archives: Archives
    spared: frozenset[str] = frozenset()  # utterances that it does not need


class MakeFeats(Task[Source, list[Extracted]]):
    """Each recording is read once, for all the features."""

    wanted: list[Wanted]
    channel: int | None
    compress: bool
    fingerprints: bool
    keep_speechless: bool = False

    def run(self, part: int, items: list[Source]) -> list[Extracted]:
        with contextlib.ExitStack() as stack:
            writers = []
            for wanted in self.wanted:
                feats, vad = (stack.enter_context(wanted.archives.open(kind, part)) for kind in ("feats", "vad"))
                writers.append(Writer(wanted.feature, wanted.spared, feats, vad))
            reader = stack.enter_context(Reader(self.channel))
            unwanted = () if self.fingerprints else frozenset.intersection(*(writer.spared for writer in writers))
            for source in items:
                if all(key in unwanted for key, _, _ in source.utterances):
                    continue
                try:
                    self._extract(reader.read(source), source, writers)
                except InputError as error:
                    for writer in writers:
                        writer.fail(source, error)
        return [writer.done for writer in writers]

    def _extract(self, audio: Audio, source: Source, writers: list[Writer]) -> None:
        is_read_once = len(writers) == 1 and isinstance(writers[0].feature.vad, Vad) and not self.fingerprints
        whole, able = audio.signal if is_read_once else held(audio.signal), []
        for writer in writers:
            try:
                require_rate(audio.rate, writer.feature)
                able.append(writer)
            except InputError as error:
                writer.fail(source, error)
        # Kaldi resamples and then cuts; a detector must see the band that the recording really has.
        by_rate = grouped(able, lambda one: one.feature.sample_rate if isinstance(one.feature.vad, Vad) else audio.rate)
        for (rate, alike), (utterance, segment, place) in itertools.product(by_rate.items(), source.utterances):
            if (signal := excerpt(at_rate(whole, audio.rate, rate), rate, segment)) is None:
                cause = f"{place}: the segment lies outside its recording, which lasts {len(whole) / audio.rate:.2f} s"
                for writer in alike:
                    writer.done.unreadable[utterance] = cause
                continue
            wanting = [writer for writer in alike if utterance not in writer.spared]
            extracted = extract_all((writer.feature for writer in wanting), signal, rate)
            for writer in wanting:
                writer.done.resampled += audio.rate != writer.feature.sample_rate
                writer.done.lossy += audio.lossy
                static, is_speech = extracted[writer.feature]
                if self.keep_speechless and not is_speech.any():
                    is_speech = np.ones_like(is_speech)
                writer.write(utterance, static, is_speech, len(signal), compress=self.compress)
            if self.fingerprints and writers[0] is alike[0] and (original := excerpt(whole, audio.rate, segment)):
                marks = fingerprint(original, audio.rate)
                writers[0].done.fingerprints[utterance] = " ".join(map("{:x}".format, marks))


def make_feats(
    features: Sequence[AnyFeature],
    data_dir: Path,
    out_dirs: Sequence[Path],
    run: Run,
    *,
    channel: int | None,
    skip_unreadable: bool,
    compress: bool,
    fingerprints: bool = False,
    per_speaker: Sequence[int] = (),
    keep_speechless: bool = False,
) -> None:
    """
    fingerprints : go in the first directory.
    per_speaker  : for each feature, about how many of a speaker's utterances get it; 0 for all.
    """
    if len(per_speaker) not in (0, len(features)):
        raise InputError("give --per-speaker once for each config, or not at all")
    if len({path.resolve() for path in out_dirs}) != len(features) or len(out_dirs) != len(features):
        raise InputError(f"give a different directory to write for each of the {len(features)} configs")
    data = AudioData(data_dir, *out_dirs)
    stamps, stale = data.stamps(), list[tuple[AnyFeature, Output]]()
    with contextlib.ExitStack() as stack:
        for feature, out_dir, most in zip(features, out_dirs, per_speaker or itertools.repeat(0)):
            settings = {
                "features": feature,
                "channel": channel,
                "skip_unreadable": skip_unreadable,
                "compress": compress,
                "per_speaker": most or None,
                "keep_speechless": keep_speechless or None,
            }
            is_lacking = (
                SKIPPED_STAGE not in os.environ
                and (out_dir / "feats.scp").exists()
                and (
                    (fingerprints and out_dir == out_dirs[0] and not (out_dir / FINGERPRINTS).exists())
                    or (skip_unreadable and _is_mended(out_dir, data.sources, feature, channel))
                )
            )
            its_run = dataclasses.replace(run, force=run.force or is_lacking)
            out = stack.enter_context(
                Output(out_dir, "make_feats", its_run, settings, stamps, ("utt2spk", "wav.scp", *REMADE[:2]))
            )
            stale += [(feature, out)] * (not out.is_current)
        if not stale:
            return
        # Mended audio changes the archives, though no input has.
        wanted = [
            Wanted(
                feature,
                Archives.of(out, read_unusable(out.directory)),
                _spared(data, out.record.settings["per_speaker"]),
            )
            for feature, out in stale
        ]
        first, *others = (out for _, out in stale)
        task = MakeFeats(wanted, channel, compress, fingerprints and first.directory == out_dirs[0], keep_speechless)
        first.work_for(others)
        for (feature, out), parts in zip(stale, zip(*map_parts(first, task, data.sources))):
            _finish(out, feature, data, _merged(parts), skip_unreadable=skip_unreadable)
            if task.fingerprints and out is first:
                write_files(out.staging, {FINGERPRINTS: format_table(_merged(parts).fingerprints)})


def _spared(data: AudioData, most: int | None) -> frozenset[str]:
    """The rest are evenly spread, and in pairs, since a recording and its degraded copy stand side by side."""
    spared = set[str]()
    for keys in data.spk2utt.values() if most else ():
        stride = -(-len(keys) // (most or 1))
        spared.update(key for number, key in enumerate(keys) if number // 2 % stride)
    return frozenset(spared)


def _finish(out: Output, feature: AnyFeature, data: AudioData, done: Extracted, *, skip_unreadable: bool) -> None:
    unusable = _report_unusable(out, done, data.path, skip_unreadable)
    frames = {utterance: str(count) for utterance, count in done.frames.items()}
    made = {"feats.scp": done.feats, "vad.scp": done.vad, "utt2num_frames": frames}
    files = format_lists({**data.carried, **made}, done.feats)
    files[UNUSABLE] = format_table({**data.unusable, **unusable})
    files[FEATURE_CONFIG] = format_config(feature)
    files["frame_shift"] = f"{feature.shift_seconds:g}\n"
    write_files(out.staging, files)
    out.summary = f"{len(done.feats)} utterances, {sum(done.frames.values())} frames, {len(unusable)} left out"
    if done.resampled:
        out.summary += f", {done.resampled} resampled to {feature.sample_rate} Hz"


def _is_mended(out_dir: Path, sources: list[Source], feature: AnyFeature, channel: int | None) -> bool:
    """Whether audio that was skipped can now be read, as when a missing program has been installed."""
    skipped = {key for key, cause in read_unusable(out_dir).items() if cause.startswith(UNREADABLE)}
    failed = [source for source in sources if any(key in skipped for key, _, _ in source.utterances)]
    with tempfile.TemporaryDirectory() as name:
        wanted = Wanted(feature, Archives(Path(name), Path(name), ""))
        (again,) = MakeFeats([wanted], channel, compress=False, fingerprints=False).run(0, failed)
    return bool(skipped & {*again.feats, *again.silent})


def _merged(parts: Sequence[Extracted]) -> Extracted:
    def merged(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        return (
            sum(values)
            if isinstance(values[0], int)
            else {key: value for lists in values for key, value in lists.items()}
        )

    return Extracted(*map(merged, Extracted.__struct_fields__))


@functools.cache
def _say_once(message: str) -> None:
    """However many features it is true of."""
    say(message)


def _report_unusable(out: Output, done: Extracted, data_dir: Path, skip_unreadable: bool) -> dict[str, str]:
    """Name every utterance that is left out, and stop unless the rest may go on without them."""
    unusable = done.silent | {utterance: f"{UNREADABLE}: {cause}" for utterance, cause in done.unreadable.items()}
    for utterance, cause in sorted(unusable.items()):
        _say_once(f"{utterance} {cause}")
    if done.unreadable and not skip_unreadable:
        raise InputError(
            f"{data_dir}: the audio of {len(done.unreadable)} utterances cannot be read, as listed above; "
            "mend them, or go on without them with --skip-unreadable"
        )
    if not done.feats:
        raise InputError(f"{data_dir}: none of its {len(unusable)} utterances has usable speech")
    notes = []
    if unusable:
        notes.append(
            f"{len(unusable)} utterances of the {data_dir.name} set have no usable speech: {some(sorted(unusable))}"
        )
    if done.lossy:
        notes.append(f"{done.lossy} utterances of the {data_dir.name} set are lossy audio, which disturbs phase")
    for note in notes:
        _say_once(note)
    out.record.notes += notes
    return unusable
