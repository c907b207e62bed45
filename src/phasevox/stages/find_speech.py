"""find_speech: run a speech detector once over a data directory, for every stream's make_feats to use."""

import contextlib
from pathlib import Path

import msgspec
import numpy as np

from phasevox.dsp.signal import Signal
from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, records_in, require_finished, stamp
from phasevox.engine.task import Task
from phasevox.errors import InputError
from phasevox.io.text import Table, format_table, write_files
from phasevox.speech import DetectorName
from phasevox.speech.steps import STEPS_PER_SECOND, count_steps, covered
from phasevox.speech.survey import Survey
from phasevox.stages.audio_data import AudioData, Source, held, readable

SPEECH = "utt2speech"
FORM = "utterance band [times...]"
BANDS = ("wide", "narrow")


class Found(msgspec.Struct, array_like=True):
    """A survey as it is stored."""

    is_narrowband: bool
    times: list[float]  # each stretch's start and end, in seconds

    def survey(self, signal: Signal, rate: int) -> Survey:
        spans = np.rint(np.reshape(self.times, (-1, 2)) * STEPS_PER_SECOND).astype(int)
        return Survey(covered(spans, count_steps(len(signal), rate)), self.is_narrowband)


class FindSpeech(Task[Source, dict[str, Found]]):
    detector: DetectorName
    channel: int | None

    def run(self, part: int, items: list[Source]) -> dict[str, Found]:
        surveys = readable(items, self.channel, lambda _, signal, rate: Survey.of(held(signal), rate, self.detector))
        return {key: Found(survey.is_narrowband, np.ravel(survey.stretches).tolist()) for key, survey in surveys}


def find_speech(detector: DetectorName, data_dir: Path, out_dir: Path, run: Run, *, channel: int | None) -> None:
    data = AudioData(data_dir, out_dir)
    with Output(out_dir, "find_speech", run, {"vad": detector, "channel": channel}, data.stamps(), (SPEECH,)) as out:
        out.end_if_current()
        lines, seconds = {}, 0.0
        for part in map_parts(out, FindSpeech(detector, channel), data.sources):
            for utterance, found in part.items():
                lines[utterance] = " ".join([BANDS[found.is_narrowband], *(f"{time:.2f}" for time in found.times)])
                seconds += sum(found.times[1::2]) - sum(found.times[::2])
        write_files(out.staging, {SPEECH: format_table(lines)})
        out.summary = f"{seconds:.0f} s of speech in {len(lines)} utterances"


class Surveys:
    """The output of find_speech, checked to be of this audio."""

    def __init__(self, directory: Path, detector: object, data: AudioData, channel: int | None) -> None:
        require_finished(directory)
        self.table = Table(directory / SPEECH, FORM)
        self.stamp = stamp(self.table.path)
        wanted = {"vad": detector, "channel": channel}, data.stamps()
        if any((record.settings, record.inputs) != wanted for record in records_in(directory)):
            raise InputError(
                f"{directory}: is not from this config's `vad` on the audio now in {data.path}; run find_speech again"
            )

    def of(self, source: Source) -> dict[str, Found]:
        return {key: self._parsed(key) for key, _, _ in source.utterances if key in self.table}

    def _parsed(self, utterance: str) -> Found:
        band, *words = self.table[utterance].split()
        with contextlib.suppress(ValueError):
            times = np.array(words, float).reshape(-1, 2)
            if np.isfinite(times).all() and (times[:, 0] < times[:, 1]).all():
                return Found(bool(BANDS.index(band)), times.ravel().tolist())
        raise InputError(f"{self.table.place(utterance)}: expected wide or narrow, then each stretch's start and end")
