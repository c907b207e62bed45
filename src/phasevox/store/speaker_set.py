"""A directory of enrolled speakers: its own copy of their model, and one file for each.

A file is written under another name and then renamed, and changes take turns under a lock. So a
change that is interrupted, or made at the same time as another, loses nobody.
"""

import contextlib
import dataclasses
import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from phasevox.engine.provenance import digest, replacing, take_lock
from phasevox.errors import InputError, some, suggestion
from phasevox.io.audio_source import AUDIO_SUFFIXES
from phasevox.io.bundle import Bundle, open_bundle, write_bundle
from phasevox.store.descriptions import Description, describe_bundle
from phasevox.store.model_file import Exported, describe_model
from phasevox.system.decisions.familiarity import Traits
from phasevox.system.trained import Voiceprint

MODEL, SUFFIX, LOCK, PARTIAL = "model.phasevox", ".speaker", ".lock", ".partial"
MAX_NAME = 200
VOICES_KEPT = 1000  # in memory, for the next decision
OUR_NAME = re.compile("[0-9a-f]{16}")


class SpeakerDescription(Description):
    kinds = ("an enrolled speaker",)
    name: str
    gender: str
    seconds: float
    recordings: int
    model: str  # its identity
    streams: list[str]  # stream n has its model in array 2n, and that model's cohort scores in 2n + 1
    profile: tuple[float, ...] = ()
    is_narrowband: bool = False
    has_several_voices: bool = False
    self_score: float = 0.0
    self_reliability: float = 0.0


def tidy_name(name: str) -> str:
    """One spelling for what looks the same, however it was typed."""
    tidy = " ".join(unicodedata.normalize("NFC", str(name)).split())
    kinds = set(map(unicodedata.category, tidy))
    if len(tidy) > MAX_NAME or kinds & {"Cc", "Cs"} or kinds <= {"Cf", "Zs"}:
        raise InputError(f"{name!a:.80} cannot be a speaker's name; use 1 to {MAX_NAME} printable characters")
    if Path(tidy).suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(f"{tidy} is audio, where the speaker's name is expected; the name comes first")
    return tidy


class SpeakerSet:
    def __init__(self, directory: Path) -> None:
        self.directory, self.model = directory, directory / MODEL
        self._kept: dict[tuple[object, ...], tuple[str, Voiceprint]] = {}  # by their file's identity

    @property
    def is_made(self) -> bool:
        return self.model.is_file()

    def require_made(self) -> None:
        if not self.is_made:
            raise InputError(f"{self.directory}: is not a set of speakers; `phasevox enroll` starts one")

    def make(self, model: Path, identity: str) -> None:
        """Start the set, unless it is there with this model. The copy outlives any retraining of the original."""
        if self.directory.is_file():
            raise InputError(f"{self.directory}: is a file, where the directory of speakers is expected")
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # voiceprints are personal data
        if foreign := [path.name for path in self.directory.glob("[!.]*") if not self.model.exists()]:
            raise InputError(f"{self.directory}: holds {some(foreign)} but no {MODEL}; name a new directory")
        if not self.model.exists():
            with self._changing():
                if not self.model.exists():  # another may have started it meanwhile
                    self._replace(self.model, lambda partial: shutil.copyfile(model, partial))
        if describe_model(self.model).identity != identity:
            raise InputError(
                f"{self.directory}: was started with another model than {model}, and keeps its own copy; "
                "leave the model out, or enrol everyone again in a new directory"
            )

    def add(self, name: str, voice: Voiceprint, recordings: int, identity: str, *, replace: bool) -> SpeakerDescription:
        description = SpeakerDescription(
            name, voice.gender, recordings=recordings, model=identity, streams=[*voice.models], **vars(voice.traits)
        )
        arrays = [array for key in voice.models for array in (voice.models[key], voice.against_cohort[key])]
        with self._changing():
            if (path := self._path(name)).exists() and not replace:
                raise InputError(
                    f"{name} is already in {self.directory}; to enrol them anew from these recordings alone, "
                    "ask to replace them (--replace)"
                )
            self._replace(path, lambda partial: write_bundle(partial, description.encoded(), arrays))
        return description

    def remove(self, name: str) -> None:
        with self._changing():
            if strays := [path for path in self._paths() if not OUR_NAME.fullmatch(path.stem)]:
                raise InputError(f"{some(strays)}: is a copy of a speaker's file, perhaps of {name}'s; delete it first")
            self._existing(name).unlink()

    def descriptions(self) -> list[SpeakerDescription]:
        """In order of name."""
        found = []
        for path in self._paths():
            with contextlib.suppress(FileNotFoundError), self._opened(path) as (description, _):  # if removed meanwhile
                found.append(description)
        return sorted(found, key=lambda description: description.name)

    def voice(self, name: str, model: Exported) -> Voiceprint:
        return self._read(self._existing(name), model)[1]

    def voices(self, model: Exported) -> Iterator[tuple[str, Voiceprint]]:
        """With their names, in an order that is as good as random."""
        earlier, self._kept = self._kept, {}
        for path in self._paths():
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                key = path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                voice = earlier.pop(key, None) or self._read(path, model)
                if len(self._kept) < VOICES_KEPT:
                    self._kept[key] = voice
                yield voice

    @contextmanager
    def _opened(self, path: Path) -> Iterator[tuple[SpeakerDescription, Bundle]]:
        with open_bundle(path, "an enrolled speaker") as bundle:
            description = describe_bundle(bundle, path, SpeakerDescription)
            if path != (proper := self._path(description.name)):
                raise InputError(
                    f"{path}: is a copy of {description.name}'s file, {proper.name}; delete it, or give it that name"
                )
            yield description, bundle

    def _read(self, path: Path, model: Exported) -> tuple[str, Voiceprint]:
        with self._opened(path) as (description, bundle):
            name, streams = description.name, list(enumerate(description.streams))
            if description.model != model.description.identity:
                raise InputError(f"{path}: {name} was enrolled with another model; remove them, and enrol them again")
            voice = Voiceprint(
                description.gender,
                Traits(**{field.name: getattr(description, field.name) for field in dataclasses.fields(Traits)}),
                models={stream: bundle.array(2 * number) for number, stream in streams},
                against_cohort={stream: bundle.array(2 * number + 1) for number, stream in streams},
            )
            if not model.system.fits(voice):
                raise ValueError("its values do not fit the model")
        return name, voice

    def _paths(self) -> list[Path]:
        return sorted(self.directory.glob(f"[!.]*{SUFFIX}"))

    def _path(self, name: str) -> Path:
        """By a hash, since a name may hold anything and a file system may ignore letter case."""
        return self.directory / f"{digest(name)}{SUFFIX}"

    def _existing(self, name: str) -> Path:
        if not (path := self._path(name)).exists():
            names = [speaker.name for speaker in self.descriptions()]
            raise InputError(f"{name} is not in {self.directory}; {suggestion(name, names) if names else 'nobody is'}")
        return path

    @contextmanager
    def _changing(self) -> Iterator[None]:
        if not os.access(self.directory, os.W_OK):
            raise InputError(f"{self.directory}: is read-only to you, so nobody can be added or removed")
        with (self.directory / LOCK).open("a") as lock:
            take_lock(lock.fileno(), self.directory)
            yield

    def _replace(self, path: Path, write: Callable[[Path], object]) -> None:
        with replacing(path, self.directory / PARTIAL) as partial:
            write(partial)
            _to_disk(partial)
        _to_disk(self.directory)


def _to_disk(path: Path) -> None:
    os.fsync(descriptor := os.open(path, os.O_RDONLY))
    os.close(descriptor)
