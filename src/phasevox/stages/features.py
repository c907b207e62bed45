"""make_feats: from a data directory of audio to one with features and speech decisions."""

import dataclasses
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from phasevox.dsp.fingerprint import fingerprint
from phasevox.dsp.signal import Signal, at_rate
from phasevox.engine.command import Run, say
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import SKIPPED_STAGE, Output
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError, some
from phasevox.features import AnyFeature
from phasevox.io.audio import open_audio
from phasevox.io.datadir import UNUSABLE, format_lists, read_unusable
from phasevox.io.text import format_table, write_files
from phasevox.speech.energy import Vad
from phasevox.stages.audio_data import REMADE, AudioData, Source, excerpt
from phasevox.stages.feature_data import FEATURE_CONFIG, format_config
from phasevox.stages.find_speech import Found, Surveys
from phasevox.system.frontend import extract, require_rate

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


Surveyed = tuple[Source, dict[str, Found]]  # with what find_speech found in its utterances


class MakeFeats(Task[Surveyed, Extracted]):
    feature: AnyFeature
    channel: int | None
    compress: bool
    fingerprints: bool
    archives: Archives

    def run(self, part: int, items: list[Surveyed]) -> Extracted:
        done = Extracted()
        with self.archives.open("feats", part) as feats, self.archives.open("vad", part) as vad:
            for source, found in items:
                pending = [utterance for utterance, _, _ in source.utterances]
                try:
                    for utterance, signal, rate in self._signals(source, done):
                        survey = found[utterance].survey(signal, rate) if utterance in found else None
                        static, is_speech = extract(self.feature, signal, rate, survey)
                        if is_speech.any():
                            done.feats[utterance] = feats.write(utterance, static, compress=self.compress)
                            done.vad[utterance] = vad.write(utterance, is_speech.astype(np.float32))
                            done.frames[utterance] = len(static)
                        else:
                            cause = "is shorter than one frame" if len(signal) else "has no samples"
                            done.silent[utterance] = "has no frame of speech" if len(static) else cause
                except InputError as error:
                    failed = (u for u in pending if not (u in done.feats or u in done.silent or u in done.unreadable))
                    done.unreadable |= dict.fromkeys(failed, f"{source.place}: {source.entry}: {error}")
        return done

    def _signals(self, source: Source, done: Extracted) -> Iterator[tuple[str, Signal, int]]:
        with open_audio(source.entry, self.channel) as recording:
            require_rate(recording.rate, self.feature)
            # Kaldi resamples and then cuts; a detector must see the band that the recording really has.
            rate = self.feature.sample_rate if isinstance(self.feature.vad, Vad) else recording.rate
            whole = at_rate(recording, recording.rate, rate)
            for utterance, segment, place in source.utterances:
                if (signal := excerpt(whole, rate, segment)) is None:
                    done.unreadable[utterance] = (
                        f"{place}: the segment lies outside its recording, which lasts {len(whole) / rate:.2f} s"
                    )
                    continue
                done.resampled += recording.rate != self.feature.sample_rate
                done.lossy += recording.lossy
                if self.fingerprints and (original := excerpt(recording, recording.rate, segment)):
                    done.fingerprints[utterance] = " ".join(map("{:x}".format, fingerprint(original, recording.rate)))
                yield utterance, signal, rate


def make_feats(
    feature: AnyFeature,
    data_dir: Path,
    out_dir: Path,
    run: Run,
    *,
    channel: int | None,
    skip_unreadable: bool,
    compress: bool,
    fingerprints: bool = False,
    speech_dir: Path | None = None,
) -> None:
    """speech_dir : of find_speech, to spare running the feature's detector again."""
    data = AudioData(data_dir, out_dir)
    surveys = Surveys(speech_dir, feature.vad, data, channel) if speech_dir else None
    inputs = data.stamps() | ({"the speech found": surveys.stamp} if surveys else {})
    settings = {"features": feature, "channel": channel, "skip_unreadable": skip_unreadable, "compress": compress}
    if SKIPPED_STAGE not in os.environ and (out_dir / "feats.scp").exists():
        lacks_fingerprints = fingerprints and not (out_dir / FINGERPRINTS).exists()
        if lacks_fingerprints or (skip_unreadable and _is_mended(out_dir, data.sources, feature, channel)):
            run = dataclasses.replace(run, force=True)
    with Output(out_dir, "make_feats", run, settings, inputs, claims=("utt2spk", "wav.scp", *REMADE[:2])) as out:
        out.end_if_current()
        archives = Archives.of(out, read_unusable(out_dir))  # mended audio changes them, though no input has
        items = [(source, surveys.of(source) if surveys else {}) for source in data.sources]
        done = _merged(map_parts(out, MakeFeats(feature, channel, compress, fingerprints, archives), items))
        unusable = _report_unusable(out, done, data_dir, skip_unreadable)
        frames = {utterance: str(count) for utterance, count in done.frames.items()}
        made = {"feats.scp": done.feats, "vad.scp": done.vad, "utt2num_frames": frames}
        files = format_lists({**data.carried, **made}, done.feats)
        files[UNUSABLE] = format_table({**data.unusable, **unusable})
        files[FEATURE_CONFIG] = format_config(feature)
        files["frame_shift"] = f"{feature.shift_seconds:g}\n"
        write_files(out.staging, files | ({FINGERPRINTS: format_table(done.fingerprints)} if fingerprints else {}))
        out.summary = f"{len(done.feats)} utterances, {sum(done.frames.values())} frames, {len(unusable)} left out"
        if done.resampled:
            out.summary += f", {done.resampled} resampled to {feature.sample_rate} Hz"


def _is_mended(out_dir: Path, sources: list[Source], feature: AnyFeature, channel: int | None) -> bool:
    """Whether audio that was skipped can now be read, as when a missing program has been installed."""
    skipped = {key for key, cause in read_unusable(out_dir).items() if cause.startswith(UNREADABLE)}
    failed: list[Surveyed] = [
        (source, {}) for source in sources if any(key in skipped for key, _, _ in source.utterances)
    ]
    with tempfile.TemporaryDirectory() as name:
        again = MakeFeats(feature, channel, False, False, Archives(Path(name), Path(name), "")).run(0, failed)
    return bool(skipped & {*again.feats, *again.silent})


def _merged(parts: list[Extracted]) -> Extracted:
    def merged(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        return (
            sum(values)
            if isinstance(values[0], int)
            else {key: value for lists in values for key, value in lists.items()}
        )

    return Extracted(*map(merged, Extracted.__struct_fields__))


def _report_unusable(out: Output, done: Extracted, data_dir: Path, skip_unreadable: bool) -> dict[str, str]:
    """Name every utterance that is left out, and stop unless the rest may go on without them."""
    unusable = done.silent | {utterance: f"{UNREADABLE}: {cause}" for utterance, cause in done.unreadable.items()}
    for utterance, cause in sorted(unusable.items()):
        say(f"{utterance} {cause}")
    if done.unreadable and not skip_unreadable:
        raise InputError(
            f"{data_dir}: the audio of {len(done.unreadable)} utterances cannot be read, as listed above; "
            "mend them, or go on without them with --skip-unreadable"
        )
    if not done.feats:
        raise InputError(f"{data_dir}: none of its {len(unusable)} utterances has usable speech")
    if unusable:
        out.note(
            f"{len(unusable)} utterances of the {data_dir.name} set have no usable speech: {some(sorted(unusable))}"
        )
    if done.lossy:
        out.note(f"{done.lossy} utterances of the {data_dir.name} set are lossy audio, which disturbs phase")
    return unusable
