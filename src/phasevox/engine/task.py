"""A job's side of the work: read the job file, and do the parts that fall to this job's number."""

import importlib
import io
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import numpy as np

from phasevox.engine.command import explain
from phasevox.engine.provenance import Output, digest, write_atomically
from phasevox.io.archive import ArchiveWriter, open_archive

ERROR_MARK = "ERROR: "


class Task[Item, Result](msgspec.Struct, dict=True):
    """Work that can be sent to another machine. Its fields, items and results travel as typed data."""

    def run(self, part: int, items: list[Item]) -> Result:
        raise NotImplementedError


class Archives(msgspec.Struct):
    """Where a task's parts write their archives.

    The names tell what the archives were made from. So when a step is redone, any copy of its old scp
    file, such as a subset, fails to open them, and never reads other data at the same offsets.
    """

    staging: Path
    directory: Path
    version: str

    @classmethod
    def of(cls, output: Output, *also_made_from: object) -> Archives:
        return cls(output.staging, Path(output.record.directory), digest(output.version, *also_made_from)[:8])

    def open(self, kind: str, part: int) -> AbstractContextManager[ArchiveWriter]:
        name = f"ark/{kind}.{self.version}.{part}.ark"
        return open_archive(self.staging / name, self.directory / name)


class JobFile(msgspec.Struct):
    module: str
    name: str
    task: msgspec.Raw
    parts: list[list[int]]  # for each job


def pack(value: object) -> bytes:
    def plain(value: object) -> object:
        if not isinstance(value, np.ndarray):
            return str(value) if isinstance(value, Path) else NotImplemented
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        return buffer.getvalue()

    return msgspec.msgpack.encode(value, enc_hook=plain)


def unpack(content: bytes | msgspec.Raw, kind: Any) -> Any:
    def typed(kind: Any, value: Any) -> object:
        return Path(value) if kind is Path else np.load(io.BytesIO(value), allow_pickle=False)

    return msgspec.msgpack.decode(content, type=kind, dec_hook=typed)


def run_job(directory: Path, number: int) -> None:
    try:
        job = unpack((directory / "job").read_bytes(), JobFile)
        task = unpack(job.task, getattr(importlib.import_module(job.module), job.name))
        for part in job.parts[number - 1]:
            items = unpack((directory / f"{part}.items").read_bytes(), get_type_hints(task.run)["items"])
            write_atomically(directory / f"{part}.result", pack(task.run(part, items)))
            print(f"Finished part {part}", flush=True)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        sys.exit(f"{ERROR_MARK}{message}")


def main() -> None:
    run_job(Path(sys.argv[1]), int(sys.argv[2]))
