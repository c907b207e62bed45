"""augment_data: a data directory with altered copies of its utterances beside them."""

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError, some
from phasevox.io.audio import open_audio, write_wav
from phasevox.io.audio_source import AudioFile
from phasevox.io.datadir import UNUSABLE, format_lists
from phasevox.io.text import format_table, write_files
from phasevox.pipeline.command import Run
from phasevox.pipeline.job import Archives, Task
from phasevox.pipeline.jobs import map_parts
from phasevox.pipeline.provenance import Output, digest
from phasevox.pipeline.sources import AudioData, Source, excerpt
from phasevox.simulation.augmentation import Augmentation, at_speed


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
        copies: list[Copy] = []
        for source in items:
            # Audio that cannot be read stays in the lists uncopied, where make_feats names it.
            with contextlib.suppress(InputError), open_audio(source.entry, self.channel) as recording:
                rate = recording.rate
                for utterance, segment, _ in source.utterances:
                    rng = np.random.default_rng([self.config.seed, zlib.crc32(utterance.encode())])
                    count = int(self.config.copies + rng.random())
                    if (count or self.config.speeds) and (signal := excerpt(recording, rate, segment)):
                        samples = signal[: max(1, int(self.config.max_seconds * rate))].astype(np.float32)
                        for prefix, suffix, altered in self._altered(samples, rate, count, rng):
                            entry = self._write(digest(prefix, utterance, suffix), altered, rate)
                            copies.append(
                                Copy(utterance, prefix, suffix, entry, len(altered) / rate, len(samples) == len(signal))
                            )
        return copies

    def _altered(
        self, samples: Array, rate: int, count: int, rng: np.random.Generator
    ) -> Iterator[tuple[str, str, Array]]:
        yield from (("", f"-aug{number + 1}", self.config.degraded(samples, rate, rng)) for number in range(count))
        yield from ((f"sp{speed:g}-", "", at_speed(samples, speed)) for speed in self.config.speeds)

    def _write(self, key: str, samples: Array, rate: int) -> str:
        name = f"audio/{key}.{self.archives.version}.wav"
        write_wav(self.archives.staging / name, samples, rate)
        # A copy has one channel, whichever a later step is told to read.
        return AudioFile(self.archives.directory / name, 1 if self.channel else None).entry()


def augment_data(config: Augmentation, data_dir: Path, out_dir: Path, run: Run, *, channel: int | None) -> None:
    data, settings = AudioData(data_dir, out_dir), {"augmentation": config, "channel": channel}
    with Output(out_dir, "augment_data", run, settings, data.stamps(), claims=("utt2spk", "wav.scp")) as out:
        if out.is_current:
            return
        parts = map_parts(out, AugmentData(config, channel, Archives.of(out)), data.sources)
        copies = {f"{copy.prefix}{copy.original}{copy.suffix}": copy for part in parts for copy in part}
        if taken := sorted(copies.keys() & {*data.utt2spk, *data.lists["wav.scp"]}):
            raise InputError(f"{data_dir}: already has {some(taken)}, the ids of copies; augment the original data")
        kept = ("utt2spk", "wav.scp", "segments", "spk2gender", "text")
        lists = {name: dict(table) for name, table in data.lists.items() if name in kept}
        for key, copy in copies.items():
            speaker = data.utt2spk[copy.original]
            lists["utt2spk"][key], lists["wav.scp"][key] = copy.prefix + speaker, copy.entry
            if "segments" in lists:
                lists["segments"][key] = f"{key} 0 {copy.seconds:.6f}"
            if copy.is_whole and copy.original in lists.get("text", ()):
                lists["text"][key] = lists["text"][copy.original]
            if gender := lists.get("spk2gender", {}).get(speaker):
                lists["spk2gender"][copy.prefix + speaker] = gender
        write_files(out.staging, format_lists(lists) | {UNUSABLE: format_table(data.unusable)})
        out.summary = f"{len(data.utt2spk)} utterances and {len(copies)} copies"
