"""Making sure that a stale or unfinished result is never used, and that no one else's file is touched.

A step builds its files in a scratch directory and moves them into place together. Its record, in
`.provenance/<step>.json`, is completed last and says what they were made from.
"""

import fcntl
import functools
import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import msgspec

from phasevox.engine.command import Run, say
from phasevox.errors import InputError, some
from phasevox.installation import PACKAGE
from phasevox.io.audio_source import AUDIO_SUFFIXES

FORMAT_VERSION = 2
RECORDS = ".provenance"
BULK_SUFFIXES = AUDIO_SUFFIXES | {".ark", ".phasevox"}
# A recipe sets these while it passes through the stages before --stage: that stage's number, and a
# file that exists once one of them had to be built after all.
SKIPPED_STAGE, REBUILT_MARK = "PHASEVOX_SKIPPED_STAGE", "PHASEVOX_REBUILT_MARK"


class Record(msgspec.Struct):
    settings: dict[str, Any]
    inputs: dict[str, str]
    directory: str  # scp files hold absolute paths, so a moved directory is stale
    code: str
    format: int = FORMAT_VERSION
    finished: bool = False
    outputs: dict[str, str] = {}
    notes: list[str] = []


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=str)).hexdigest()[:16]


def plain(settings: object) -> Any:
    """As they come back from JSON."""
    return msgspec.json.decode(msgspec.json.encode(settings, enc_hook=str))


def completed(settings: Any, kind: Any) -> Any:
    """Stored settings, with the defaults of any keys that a later release has added."""
    try:
        return plain(msgspec.convert(settings, kind))
    except msgspec.ValidationError:
        return settings


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def size_and_time(path: Path) -> str:
    try:
        status = path.stat()
    except OSError, ValueError:
        return "absent"
    return f"{status.st_size} bytes at {status.st_mtime_ns}"


def stamp(path: Path | None) -> str:
    """What shows that a file changed: its contents or, for audio and archives, its size and time."""
    if path is None:
        return ""
    return size_and_time(path) if path.suffix in BULK_SUFFIXES or not path.is_file() else content_digest(path)


@functools.cache
def code_digest() -> str:
    return digest(*(stamp(path) for path in sorted(PACKAGE.rglob("*")) if path.suffix in (".py", ".j2", ".npz")))


def read_record(path: Path) -> Record | None:
    return read_json(path, Record, f"delete {path.parents[1]} to have it made again") if path.exists() else None


def records_in(directory: Path) -> list[Record]:
    return [record for path in sorted(directory.glob(f"{RECORDS}/*.json")) if (record := read_record(path))]


def require_finished(directory: Path) -> None:
    if not all(record.finished for record in records_in(directory)):
        raise InputError(f"{directory}: the step that writes it did not finish; run that step again")


@contextmanager
def replacing(path: Path, partial: Path | None = None) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    partial = partial or path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def read_json[T](path: Path, kind: type[T], remedy: str) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: is damaged ({error}); {remedy}") from None


def take_lock(descriptor: int, directory: Path) -> None:
    """Held until every process that shares the descriptor has ended, however it ends."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say(f"waiting for another run to finish with {directory}")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:
        say(f"the file system cannot lock {directory}, so do not run twice in it at once")


class _UpToDateError(Exception):
    """It never passes `Output.__exit__`."""


class Output:
    """One step's files in one directory. Inside `with`, call `end_if_current`, then write them under `staging`.

    settings : everything that the result depends on, other than files.
    inputs   : a stamp for each input, under a name that a message can use.
    claims   : files that the step is sure to write, so that a clash is refused before the work.
    """

    def __init__(
        self,
        directory: Path,
        step: str,
        run: Run,
        settings: Mapping[str, object],
        inputs: Mapping[str, str],
        claims: Iterable[str] = (),
    ) -> None:
        if {"\n", "\r"} & set(str(directory.resolve())):
            raise InputError(f"{str(directory)!r}: a Kaldi list cannot hold a path with a line break; choose another")
        self.directory, self.step, self.run, self.claims = directory, step, run, claims
        self._kinds = {name: type(value) for name, value in settings.items() if isinstance(value, msgspec.Struct)}
        self.record = Record(plain(settings), dict(inputs), str(directory.resolve()), code_digest())
        self.record_path = directory / RECORDS / f"{step}.json"
        self.version = digest(self.record)
        self.scratch = directory / RECORDS / f"{step}.{self.version}.scratch"
        self.staging = self.scratch / "output"
        self.is_current = False
        self.summary = ""
        self.tasks: list[str] = []  # that jobs have done for it; the first one's logs bear the step's name

    def note(self, message: str) -> None:
        """Tell the user now, and again in the report."""
        say(message)
        self.record.notes.append(message)

    def work_for(self, others: Sequence[Output]) -> None:
        """This one's jobs write the others' files too. So their parts are resumed only if all are as they were left."""
        outputs = [self, *others]
        marks = [out.scratch / f"{digest([out.version for out in outputs])}.together" for out in outputs]
        for out, mark in zip(outputs, marks) if not all(map(Path.exists, marks)) else ():
            shutil.rmtree(out.scratch)
            out.staging.mkdir(parents=True)
            mark.touch()

    def end_if_current(self) -> None:
        """Leave the `with` block, if the files are up to date."""
        if self.is_current:
            raise _UpToDateError

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        if not self.record_path.exists():
            self._refuse_foreign(self.claims, {})
        self.record_path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = self.record_path.with_suffix(".lock").open("a")
        try:
            take_lock(self._lock.fileno(), self.directory)
            if old := read_record(self.record_path):
                old.settings |= {key: completed(old.settings.get(key), kind) for key, kind in self._kinds.items()}
            self._old = old
            self.is_current = not self.run.force and self._can_keep(self._old)
            for scratch in self.record_path.parent.glob(f"{self.step}.*.scratch"):
                if scratch != self.scratch or self.run.force or self.is_current:
                    shutil.rmtree(scratch)
            if not self.is_current:
                self.staging.mkdir(parents=True, exist_ok=True)
        except BaseException:
            self._lock.close()
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        with self._lock:
            if self.is_current and SKIPPED_STAGE not in os.environ:
                say(f"{shown(self.directory)} is up to date")
            elif isinstance(error, InputError):  # anything else may pass, and then the work resumes
                shutil.rmtree(self.scratch, ignore_errors=True)
            elif not self.is_current and error is None:
                self._commit()
                seconds = time.monotonic() - self._started
                say(f"{shown(self.directory)}: {self.summary or 'done'} ({seconds:.1f} s)")
        return isinstance(error, _UpToDateError)

    def _can_keep(self, old: Record | None) -> bool:
        new, stage = self.record, os.environ.get(SKIPPED_STAGE)
        changed = self._changed_outputs(old) if old and old.finished else None
        if stage is None:
            return changed == [] and old is not None and not any(_differences(old, new)) and old.code == new.code

        # In a skipped stage, newer code and the user's own edits to lists are no reason to start again.
        mark = Path(os.environ[REBUILT_MARK])
        if old and changed is not None and all(map(self._is_edited, changed)):
            if not (differences := list(_differences(old, new))):
                return True
            if not mark.exists() or old.settings != new.settings:
                raise InputError(
                    f"{shown(self.directory)} is stale: {some(differences, 3)}. Run again with --stage {stage}"
                )
        say(f"stage {stage} has not finished {shown(self.directory)}, so it is built now")
        mark.touch()
        return False

    def _changed_outputs(self, record: Record) -> list[str]:
        return [name for name, then in record.outputs.items() if stamp(self.directory / name) != then]

    def _is_edited(self, changed: str) -> bool:
        return Path(changed).suffix not in BULK_SUFFIXES and (self.directory / changed).exists()

    def _refuse_foreign(self, names: Iterable[str], ours: Mapping[str, str]) -> None:
        if foreign := [name for name in names if name not in ours and os.path.lexists(self.directory / name)]:
            raise InputError(
                f"{self.directory}: already has {some(foreign)}, which {self.step} did not write and will not "
                "overwrite; choose another output directory"
            )

    def _commit(self) -> None:
        old, record = self._old, self.record
        ours = old.outputs if old else {}
        files = (path for path in self.staging.rglob("*") if path.is_file() and path.suffix != ".partial")
        names = sorted(str(path.relative_to(self.staging)) for path in files)
        self._refuse_foreign(names, ours)
        for name in filter(self._is_edited, self._changed_outputs(old) if old and old.finished else []):
            backup = self.directory / ".backup" / time.strftime("%Y%m%d-%H%M%S") / name
            backup.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.directory / name, backup)
            say(f"{name} was edited after it was made; the edited file is kept as {backup}")

        # From here the scratch directory is taken apart, so it must not be resumed from.
        moving = self.scratch.rename(self.scratch.with_name(f"{self.step}.moving.scratch"))
        record.outputs = dict.fromkeys([*ours, *names], "unfinished")
        self._write_record()
        for name in ours:
            (self.directory / name).unlink(missing_ok=True)
        for name in names:
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (moving / self.staging.name / name).replace(self.directory / name)
        record.outputs, record.finished = {name: stamp(self.directory / name) for name in names}, True
        self._write_record()
        shutil.rmtree(moving)

    def _write_record(self) -> None:
        write_atomically(self.record_path, as_json(self.record).encode())


def shown(path: Path) -> Path:
    """A path as short as the current directory allows."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _differences(old: Record, new: Record) -> Iterator[str]:
    if old.directory != new.directory:
        yield f"it was moved from {old.directory}"
    if old.format > new.format:
        yield f"it has format {old.format}"
    yield from changed_settings(old.settings, new.settings)
    yield from (f"{name} changed" for name in old.inputs | new.inputs if old.inputs.get(name) != new.inputs.get(name))


def changed_settings(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from changed_settings(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield f"`{key}` was {old} and is now {new}"
