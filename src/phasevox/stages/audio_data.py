"""A data directory's audio, recording by recording, as the steps that read it share it out."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from phasevox.dsp.signal import Excerpt, Signal
from phasevox.engine.provenance import digest, require_finished, size_and_time, stamp
from phasevox.errors import InputError
from phasevox.groups import grouped
from phasevox.io.audio import open_audio
from phasevox.io.audio_source import files_read
from phasevox.io.datadir import UNUSABLE, DataDir, Segment

MAX_OVERSHOOT_SECONDS = 0.5  # by which a segment may pass its recording's end, as in Kaldi
REMADE = ("feats.scp", "vad.scp", "utt2num_frames", "cmvn.scp")  # lists that describe the input's own features
SAMPLES_HELD = 2**24

T = TypeVar("T")


class Source(msgspec.Struct, array_like=True):
    """A recording, which is opened once however many utterances it holds."""

    entry: str
    place: str
    utterances: list[tuple[str, Segment, str]]  # id, times, and the segment's place


class AudioData(DataDir):
    """out_dirs : the data directories that a step will make from it."""

    def __init__(self, path: Path, *out_dirs: Path) -> None:
        require_finished(path)
        super().__init__(path, "wav.scp")
        if path.resolve() in map(Path.resolve, out_dirs):
            raise InputError(f"{path}: is the input directory, which is never written to; name a new one")
        self.carried = {name: table for name, table in self.lists.items() if name not in REMADE}
        wav, segments = self.lists["wav.scp"], self.lists.get("segments")
        cuts = [(u, self.segment(u), segments.place(u) if segments else "") for u in self.utt2spk]
        cuts.sort(key=lambda cut: (cut[1].recording, cut[1].start))
        by_recording = grouped(cuts, lambda cut: cut[1].recording)
        self.sources = [Source(wav[name], wav.place(name), inside) for name, inside in by_recording.items()]

    @property
    def by_utterance(self) -> dict[str, Source]:
        return {
            cut[0]: Source(source.entry, source.place, [cut]) for source in self.sources for cut in source.utterances
        }

    def stamps(self) -> dict[str, str]:
        files = (path for source in self.sources for path in files_read(source.entry))
        lists = {name: stamp(self.path / name) for name in (*self.carried, UNUSABLE)}
        return lists | {"the audio": digest(*map(size_and_time, files))}


def readable(
    sources: Iterable[Source], channel: int | None, work: Callable[[str, Signal, int], T]
) -> Iterator[tuple[str, T]]:
    """Each utterance's id, and the work on its id, signal and rate. What cannot be read is for make_feats to name."""
    for source in sources:
        with contextlib.suppress(InputError), open_audio(source.entry, channel) as recording:
            for utterance, segment, _ in source.utterances:
                if signal := excerpt(recording, recording.rate, segment):
                    yield utterance, work(utterance, signal, recording.rate)


def held(signal: Signal) -> Signal:
    """Decoded once and kept in memory, unless it is long."""
    return signal[:] if len(signal) < SAMPLES_HELD else signal


def excerpt(whole: Signal, rate: int, segment: Segment) -> Excerpt | None:
    """None if the segment lies outside its recording."""
    start = int(segment.start * rate + 0.5)
    stop = len(whole) if segment.end is None else int(segment.end * rate + 0.5)
    if start > len(whole) or stop > len(whole) + MAX_OVERSHOOT_SECONDS * rate:
        return None
    return Excerpt(whole, start, min(stop, len(whole)))
