"""A data directory's audio, recording by recording, as the steps that read it share it out."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from phasevox.dsp.signal import Excerpt, Signal
from phasevox.engine.config import load_config
from phasevox.engine.provenance import digest, require_finished, size_and_time, stamp
from phasevox.errors import InputError
from phasevox.groups import grouped
from phasevox.io.audio import as_16_bit, open_on
from phasevox.io.audio_source import Copy, files_read, parse_copy
from phasevox.io.datadir import UNUSABLE, DataDir, Segment
from phasevox.simulation.augmentation import Augmentation

MAX_OVERSHOOT_SECONDS = 0.5  # by which a segment may pass its recording's end, as in Kaldi
REMADE = ("feats.scp", "vad.scp", "utt2num_frames", "cmvn.scp")  # lists that describe the input's own features
SAMPLES_HELD = 2**24


class Source(msgspec.Struct, array_like=True):
    """A recording, which is opened once however many utterances it holds."""

    entry: str  # of the original, if this is a copy
    place: str
    utterances: list[tuple[str, Segment, str]]  # id, times, and the segment's place
    copy: Copy | None = None

    @classmethod
    def of(cls, entry: str, place: str, utterances: list[tuple[str, Segment, str]]) -> Source:
        copy = parse_copy(entry)
        return cls(copy.original if copy else entry, place, utterances, copy)

    def only(self, keys: Container[str]) -> Source:
        return msgspec.structs.replace(self, utterances=[cut for cut in self.utterances if cut[0] in keys])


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
        sources = [Source.of(wav[name], wav.place(name), inside) for name, inside in by_recording.items()]
        together = grouped(sources, lambda source: source.entry).values()  # so that copies follow their original
        self.sources = list(itertools.chain(*together))

    @property
    def by_utterance(self) -> dict[str, Source]:
        return {
            cut[0]: msgspec.structs.replace(source, utterances=[cut])
            for source in self.sources
            for cut in source.utterances
        }

    def stamps(self) -> dict[str, str]:
        files = [path for entry in dict.fromkeys(source.entry for source in self.sources) for path in files_read(entry)]
        files += map(Path, dict.fromkeys(source.copy.config for source in self.sources if source.copy))
        lists = {name: stamp(self.path / name) for name in (*self.carried, UNUSABLE)}
        return lists | {"the audio": digest(*map(size_and_time, files))}


class Audio(NamedTuple):
    signal: Signal
    rate: int
    lossy: bool


class Reader(contextlib.ExitStack):
    """Opens sources in turn, and keeps each recording open for the copies that follow it."""

    def __init__(self, channel: int | None) -> None:
        super().__init__()
        self._channel = channel
        self._opened: dict[tuple[str, int | None], Audio] = {}

    def read(self, source: Source) -> Audio:
        wanted = source.entry, (source.copy and source.copy.channel) or self._channel
        if wanted not in self._opened:
            self._opened.clear()
            self.close()
            recording = open_on(self, *wanted)
            self._opened[wanted] = Audio(recording, recording.rate, recording.lossy)
        return _made(source.copy, self._opened[wanted]) if source.copy else self._opened[wanted]


def _made(copy: Copy, original: Audio) -> Audio:
    config, rate = _augmentation(copy.config), original.rate
    signal = excerpt(original.signal, rate, Segment("", copy.start, None if copy.end < 0 else copy.end))
    if not signal:
        raise InputError(f"{copy.utterance}, of which this is a copy, has no samples there")
    samples = signal[: max(1, int(config.max_seconds * rate))].astype(np.float32)
    return Audio(as_16_bit(config.altered(samples, rate, copy.utterance, copy.alteration)), rate, lossy=False)


@functools.cache
def _augmentation(path: str) -> Augmentation:
    return load_config(Path(path), Augmentation)


def readable[T](
    sources: Iterable[Source], channel: int | None, work: Callable[[str, Signal, int], T]
) -> Iterator[tuple[str, T]]:
    """Each utterance's id, and the work on its id, signal and rate. What cannot be read is for make_feats to name."""
    with Reader(channel) as reader:
        for source in sources:
            with contextlib.suppress(InputError):
                whole, rate, _ = reader.read(source)
                for utterance, segment, _place in source.utterances:
                    if signal := excerpt(whole, rate, segment):
                        yield utterance, work(utterance, signal, rate)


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
