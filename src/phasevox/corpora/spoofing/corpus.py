"""A corpus of genuine and spoofed recordings, and the data directories that it becomes.

data/<set>/            a Kaldi data directory with a `protocol`, for train and for each set that is scored
data/corpus.json       what the later stages need to know
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from phasevox.corpora.corpus import Clip
from phasevox.corpora.leaks import overlapping
from phasevox.corpora.rendering import CORPUS_INFO, data_dir_files
from phasevox.engine.command import Run, say
from phasevox.engine.provenance import Output, as_json, digest
from phasevox.errors import InputError, some
from phasevox.io.protocols import UNKNOWN, Key, format_protocol
from phasevox.io.text import write_files
from phasevox.report.spoofing import SpoofCorpusInfo
from phasevox.scoring.tandem import VerifierErrors

TRAIN, PROTOCOL = "train", "protocol"
MIN_TO_TRAIN = 8  # of each class
NO_SPEAKERS = (
    "The training files have too few speaker labels to hold speakers out, so weights and calibration come from "
    "held-out files, and may be too sure of new voices."
)
MIN_SPEAKERS = 4


@dataclass(frozen=True)
class Marked:
    clip: Clip
    key: Key


@dataclass
class SpoofCorpus:
    title: str
    sets: Mapping[str, Sequence[Marked]]
    notes: list[str] = field(default_factory=list)
    verifiers: Mapping[str, VerifierErrors] = field(default_factory=dict)  # by set
    simulated: bool = False
    write_audio: Callable[[Path], object] | None = None
    settings: Mapping[str, object] = field(default_factory=dict)

    def prepare(self, directory: Path, run: Run) -> None:
        sets = {name: marked for name, marked in self.sets.items() if marked}
        _check(sets)
        trained = {one.key.speaker for one in sets[TRAIN]} - {UNKNOWN}
        notes = self.notes + [NO_SPEAKERS] * (len(trained) < MIN_SPEAKERS)
        files: dict[str, str] = {}
        for name, marked in sets.items():
            if name != TRAIN and (shared := trained & {one.key.speaker for one in marked}):
                notes.append(f"{len(shared)} speakers of {name} are in train too, which flatters the result.")
            lists = data_dir_files([one.clip for one in marked])
            lists[PROTOCOL] = format_protocol({one.clip.id: one.key for one in marked})
            files |= {f"{name}/{file}": text for file, text in lists.items()}
        scored = [name for name in sets if name != TRAIN]
        info = SpoofCorpusInfo(
            self.title, self.simulated, notes, scored, dict(self.verifiers), NO_SPEAKERS not in notes
        )
        files[CORPUS_INFO] = as_json(info)
        with Output(directory, "prepare_data", run, self.settings, {"the corpus": digest(files)}, files) as out:
            out.end_if_current()
            if self.write_audio:
                self.write_audio(out.staging)
            write_files(out.staging, files)
            for line in (*notes, *(_counts(name, marked) for name, marked in sets.items())):
                say(line)
            out.summary = self.title


def _check(sets: Mapping[str, Sequence[Marked]]) -> None:
    if TRAIN not in sets or len(sets) < 2:
        raise InputError(
            f"a detector needs a set called train and one to test on, but there is {some(sets) or 'neither'}"
        )
    for name, marked in sets.items():
        genuine, least = sum(one.key.is_genuine for one in marked), MIN_TO_TRAIN if name == TRAIN else 1
        if min(genuine, len(marked) - genuine) < least:
            raise InputError(f"{_counts(name, marked)}, and it needs {least} or more of each class")
        if name != TRAIN and (both := overlapping([one.clip for one in marked], (one.clip for one in sets[TRAIN]))):
            raise InputError(f"{some(sorted(both))} of {name} is in train too; nothing may be trained on tests")


def _counts(name: str, marked: Sequence[Marked]) -> str:
    attacks = sorted({one.key.attack for one in marked} - {UNKNOWN})
    genuine, speakers = sum(one.key.is_genuine for one in marked), len({one.key.speaker for one in marked} - {UNKNOWN})
    return f"{name} has {genuine} genuine and {len(marked) - genuine} spoofed files, of {speakers} named speakers" + (
        f"; attacks: {some(attacks, 20)}" if attacks else ""
    )


def mark(utterance: str, audio: str, key: Key, segment: tuple[str, float, float] | None = None) -> Marked:
    return Marked(Clip(utterance, utterance if key.speaker == UNKNOWN else key.speaker, audio, segment=segment), key)
