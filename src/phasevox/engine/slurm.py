"""Kaldi's `$cmd` contract over Slurm job arrays."""

import dataclasses
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from phasevox.compute import blocks
from phasevox.engine.command import JobError, say
from phasevox.engine.runner import JobArray
from phasevox.errors import InputError
from phasevox.installation import root
from phasevox.io.text import read_lines

CONFIG = Path("conf/slurm.conf")
INTERRUPTS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
DEFAULT_LARGEST_INDEX = 1000
QUEUE_SECONDS = 5  # between questions to the controller, which the whole cluster shares
GRACE_SECONDS = 10  # for a shared file system to show what a finished job wrote


def sbatch_command(jobs: JobArray, offset: int = 0) -> list[str]:
    """The config's command, with the job's options translated and its array added, its indices less `offset`."""
    given = {name.replace("-", "_"): value for name, value in jobs.options.items()}
    path = Path(given.pop("config", CONFIG if CONFIG.exists() else root() / CONFIG))
    command, rules, defaults = [], {}, {}
    for number, line in read_lines(path):
        line = line.partition("#")[0].strip()
        if match := re.fullmatch(r"command\s+(.+)", line):
            command = shlex.split(match[1])
        elif match := re.fullmatch(r"option\s+([\w-]+)=(\S+)\s*(.*)", line):
            rules[match[1].replace("-", "_"), match[2]] = match[3]
        elif match := re.fullmatch(r"default\s+([\w-]+)=(\S+)", line):
            defaults[match[1].replace("-", "_")] = match[2]
        elif line:
            raise InputError(
                f"{path}:{number}: expected a line that starts `command`, `option name=` or `default name=`"
            )
    if not command:
        raise InputError(f"{path}: has no line `command sbatch ...`")
    options = defaults | given
    cap = options.pop("max_jobs_run", None)
    for name, value in options.items():
        if (rule := rules.get((name, value), rules.get((name, "*")))) is None:
            raise InputError(f"{path}: does not describe --{name.replace('_', '-')}; add a line `option {name}=* ...`")
        command += [word.replace("$0", value) for word in shlex.split(rule)]
    return [*command, f"--array={jobs.numbers[0] - offset}-{jobs.numbers[-1] - offset}{f'%{cap}' if cap else ''}"]


def run_on_slurm(jobs: JobArray) -> None:
    command = sbatch_command(jobs)
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]} is not on PATH; run this on a Slurm login node, or use --cmd local")
    most, failed = _largest_array(command), []
    for block in blocks(len(jobs.numbers), most):  # one after another, so that the cap on running jobs holds
        numbers = jobs.numbers[block]
        failed += _run_array(dataclasses.replace(jobs, numbers=numbers), numbers[0] - 1 if numbers[-1] > most else 0)
    jobs.require_success(failed)


def _largest_array(sbatch: Sequence[str]) -> int:
    """An index must be below MaxArraySize, and a site may cap an array's tasks as well."""
    cluster = re.search(r" (?:--clusters?[= ]|-M ?)([^ ,]+)", " ".join(sbatch))
    config = _slurm(["scontrol", "show", "config"], cluster[1] if cluster else "").stdout
    limits = [int(size) - 1 for size in re.findall(r"MaxArraySize *= *(\d+)", config)]
    limits += map(int, re.findall(r"max_array_tasks=(\d+)", config))
    return max(min(limits, default=DEFAULT_LARGEST_INDEX), 1)


def _slurm(command: Sequence[str], cluster: str) -> subprocess.CompletedProcess[str]:
    """Without the user's defaults for squeue and scancel, which could filter our job out."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
    words = [command[0], *[f"--clusters={cluster}"] * bool(cluster), *command[1:]]
    if not shutil.which(words[0]):
        return subprocess.CompletedProcess(words, 127, "", "")
    return subprocess.run(words, capture_output=True, text=True, env=environment, start_new_session=True)


def _run_array(jobs: JobArray, offset: int) -> list[int]:
    """Returns the jobs that failed."""
    command = sbatch_command(jobs, offset)
    for number in jobs.numbers:
        jobs.log_of(number).parent.mkdir(parents=True, exist_ok=True)
        jobs.log_of(number).write_text(f"# {jobs.command_of(number)}\n")
    first_log = jobs.log_of(jobs.numbers[0])
    with tempfile.TemporaryDirectory(prefix=".slurm-", dir=first_log.parent, ignore_cleanup_errors=True) as name:
        queue = Path(name).absolute()
        (queue / "job.sh").write_text(_script(jobs, queue, offset))
        output = f"{str(queue).replace('%', '%%')}/%a.out"
        command += ["--parsable", f"--job-name={first_log.name.partition('.')[0]}", f"--output={output}"]
        signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)  # held back until there is an id to cancel
        submitted = subprocess.run([*command, queue / "job.sh"], capture_output=True, text=True, start_new_session=True)
        if submitted.returncode:
            raise JobError(f"`{shlex.join(command)}` failed: {submitted.stderr.strip()}")
        array, _, cluster = submitted.stdout.split()[-1].partition(";")
        try:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTS)
            statuses = _wait(array, cluster, queue, jobs.numbers)
        except BaseException:
            signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)  # a second one must not stop the cancelling
            _slurm(["scancel", array], cluster)
            say(f"cancelled Slurm job {array}")
            raise
        for number in (number for number in jobs.numbers if statuses.get(number) != "0"):
            with jobs.log_of(number).open("a") as log:  # Slurm's own word on memory, time or cancellation
                log.writelines(path.read_text(errors="replace") for path in queue.glob(f"{number - offset}.out"))
                log.write(
                    "" if number in statuses else f"# Slurm ended job {array}_{number - offset} before it finished\n"
                )
    return [number for number in jobs.numbers if statuses.get(number) != "0"]


def _script(jobs: JobArray, queue: Path, offset: int) -> str:
    cases = (
        f"  {n}) log={shlex.quote(str(jobs.log_of(n)))} job={shlex.quote(jobs.command_of(n))} ;;" for n in jobs.numbers
    )
    threads = jobs.whole_number("num-threads", 1)
    return "\n".join(
        [
            "#!/bin/bash",
            f"cd {shlex.quote(str(Path.cwd()))} || exit",
            "[ ! -f path.sh ] || . ./path.sh",
            f"export OPENBLAS_NUM_THREADS={threads} OMP_NUM_THREADS={threads} MKL_NUM_THREADS={threads}",
            f"number=$((SLURM_ARRAY_TASK_ID + {offset}))",
            "case $number in",
            *cases,
            "esac",
            'echo "# Job $number started on $HOSTNAME as Slurm job $SLURM_JOB_ID, $(date)" >>"$log"',
            'bash -c "$job" >>"$log" 2>&1',
            "status=$?",
            'echo "# Ended with status $status, $(date)" >>"$log"',
            f'touch {shlex.quote(str(queue))}/"$number.$status.status"',
            "exit $status\n",
        ]
    )


def _wait(array: str, cluster: str, queue: Path, numbers: range) -> dict[int, str]:
    """Each job's exit status; none for one that Slurm ended. `sbatch --wait` would take up to 32 s to notice."""
    asked, deadline = time.monotonic(), float("inf")
    while True:
        statuses = {int(path.name.split(".")[0]): path.name.split(".")[1] for path in queue.glob("*.status")}
        now = time.monotonic()
        if len(statuses) == len(numbers) or now > deadline:
            return statuses
        if now > asked + QUEUE_SECONDS:
            asked, listed = now, _slurm(["squeue", "--noheader", "--all", f"--jobs={array}"], cluster)
            is_listed = any(line.strip() and not line.startswith("CLUSTER:") for line in listed.stdout.splitlines())
            # Any other failure is a busy controller, not a finished job.
            if "Invalid job id" in listed.stderr or (not listed.returncode and not is_listed):
                deadline = min(deadline, now + GRACE_SECONDS)
        time.sleep(0.1)
