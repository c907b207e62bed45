"""A step's side of the work: cut it into parts, and have jobs do them here or through Kaldi's `$cmd`.

The parts depend on the items alone, never on the number of jobs. So results are the same for any
--nj, and a run that was interrupted resumes with the parts that have no result yet.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import get_type_hints

import msgspec

from phasevox.engine.command import JobError, Run, cores
from phasevox.engine.local_runner import run_locally
from phasevox.engine.provenance import Output
from phasevox.engine.task import ERROR_MARK, JobFile, Task, pack, run_job, unpack
from phasevox.errors import InputError
from phasevox.installation import installed_root, root

RUNNERS = {"local": "utils/run_local.py", "slurm": "utils/run_slurm.py"}
JOB_MEMORY = "2G"
CLUSTER_THREADS = 4  # for a training job, so that it is not kept waiting for a whole node


def map_parts[Item, Result](
    output: Output, task: Task[Item, Result], items: Sequence[Item], *, least: int = 1
) -> list[Result]:
    """Run a task over items, in parts of at least `least`, and return the parts' results in order."""
    count = max(min(len(items) // least, 48), len(items) // max(least, 200), 1)
    parts = [items[len(items) * part // count : len(items) * (part + 1) // count] for part in range(count)]
    return _run(output, task, parts, threads=1)


def training_threads(run: Run) -> int:
    return min(run.nj, cores() if run.cmd == "local" else CLUSTER_THREADS)


def run_training[Item, Result](output: Output, task: Task[Item, Result], items: Sequence[Item], threads: int) -> Result:
    """Run a task over all its items as one job."""
    return _run(output, task, [items], threads)[0]


def _run[Item, Result](
    output: Output, task: Task[Item, Result], parts: Sequence[Sequence[Item]], threads: int
) -> list[Result]:
    output.tasks.append(name := type(task).__name__)
    directory = (output.scratch / name).absolute()
    directory.mkdir(exist_ok=True)
    results = [directory / f"{part}.result" for part in range(1, len(parts) + 1)]
    if todo := [part for part, result in enumerate(results, 1) if not result.exists()]:
        for part in todo:
            (directory / f"{part}.items").write_bytes(pack(parts[part - 1]))
        count = min(output.run.nj, len(todo))
        job = JobFile(type(task).__module__, name, msgspec.Raw(pack(task)), [todo[n::count] for n in range(count)])
        (directory / "job").write_bytes(pack(job))

        log_name = output.step if name == output.tasks[0] else re.sub("(?<=.)(?=[A-Z])", "_", name).lower()
        log_directory = output.directory / "log"
        for earlier in log_directory.glob(f"{log_name}.[0-9]*.log"):
            earlier.unlink()
        logs = {number: log_directory / f"{log_name}.{number}.log" for number in range(1, count + 1)}
        with _progress(output.step, results) as tick:
            if output.run.cmd == "local":
                run_locally(lambda number: run_job(directory, number), logs, cores(), tick)
                said = ""
            else:
                said = _submit(output, directory, f"log/{log_name}.JOB.log", count, threads, tick)
        finished = set(directory.iterdir())  # NFS may still deny a file that we asked for before, but not a listing
        failed = [n for n, share in enumerate(job.parts, 1) if not all(results[part - 1] in finished for part in share)]
        if failed:
            causes = [f"job {number} ({logs[number]}): {_cause(logs[number], directory)}" for number in failed[:5]]
            raise JobError("\n  ".join([f"{len(failed)} of {count} jobs failed", *causes, *said.splitlines()[-5:]]))
    return [unpack(result.read_bytes(), get_type_hints(task.run)["return"]) for result in results]


def _submit(output: Output, directory: Path, log: str, count: int, threads: int, tick: Callable[[], object]) -> str:
    """Call `$cmd JOB=1:count log job.sh JOB`, and return what it printed."""
    cmd = output.run.cmd
    try:
        program, *options = [cmd] if Path(cmd).is_file() else shlex.split(cmd)
    except ValueError:
        raise InputError(f"--cmd '{cmd}' is not a command; give local, slurm or a runner such as run.pl") from None
    program = str(root() / RUNNERS[program]) if program in RUNNERS else program
    if not shutil.which(program):
        raise InputError(f"--cmd: {program} is not a program on PATH; give local, slurm or a runner's path")
    options += [] if any(option.partition("=")[0] == "--mem" for option in options) else ["--mem", JOB_MEMORY]
    options += ["--num-threads", str(threads)] if threads > 1 else []

    script = directory / "job.sh"
    python = [str(installed_root() / "utils/python.sh"), "-c", "from phasevox.engine.task import main; main()"]
    script.write_text(
        f"#!/bin/sh\ncd {shlex.quote(str(Path.cwd()))} || exit\n"
        f'PHASEVOX_PYTHON={shlex.quote(sys.executable)} exec {shlex.join([*python, str(directory)])} "$1"\n'
    )
    script.chmod(0o755)
    (output.directory / "log").mkdir(exist_ok=True)
    with _plain_name(output.directory) as plain, (directory / "said").open("w+", errors="replace") as said:
        job = f"{plain}/{script.relative_to(output.directory.absolute())}"
        command = [program, *options, f"JOB=1:{count}", f"{plain}/{log}", job, "JOB"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=said, stderr=said) as runner:
            try:
                while runner.poll() is None:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        runner.wait(0.2)
                    tick()
            finally:
                runner.terminate()
                runner.wait()
        said.seek(0)
        return said.read()


@contextlib.contextmanager
def _plain_name(directory: Path) -> Iterator[str]:
    """A name for the directory that survives Kaldi's runners, which re-parse it and replace every JOB."""
    name = str(directory.absolute())
    if re.fullmatch(r"[\w./+@-]+", name, re.ASCII) and "JOB" not in name:
        yield name
        return
    link = Path(f".phasevox-{os.urandom(6).hex()}")  # here, because here is what a cluster's nodes can see
    link.symlink_to(name)
    try:
        yield f"./{link}"
    finally:
        link.unlink()


@contextlib.contextmanager
def _progress(step: str, results: Sequence[Path]) -> Iterator[Callable[[], object]]:
    """A bar on a terminal; nothing in a log."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would not survive a fork
    layout = "{l_bar}{bar}| {elapsed}<{remaining}" if len(results) > 1 else "{desc}: {elapsed}"
    with tqdm(desc=step, total=len(results), leave=False, bar_format=layout, miniters=0) as bar:
        yield lambda: bar.update(sum(map(Path.exists, results)) - bar.n)


def _cause(log: Path, directory: Path) -> str:
    lines = log.read_text(errors="replace").splitlines() if log.exists() else ["it left no log"]
    if errors := [line for line in lines if line.startswith(ERROR_MARK)]:
        return errors[-1].removeprefix(ERROR_MARK)
    if shutil.disk_usage(directory).free < 2**20:
        return "No space left on device"
    return " ".join(line for line in lines[-2:] if not line.startswith("Finished part")) or "it stopped early"
