"""Kaldi's `$cmd` contract: `runner [options] [JOB=1:n] log-file command...`."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from phasevox.engine.command import Command, JobError, cores
from phasevox.engine.local_runner import run_locally
from phasevox.errors import InputError, some

USAGE = "[--name value ...] [JOB=1:n] log-file command..."
GRID_ENGINE_ONLY = ("V", "sync")


@dataclass(frozen=True)
class JobArray:
    options: dict[str, str]  # without their dashes
    variable: str | None  # usually JOB
    numbers: range
    log: str
    words: Sequence[str]

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> JobArray:
        options, variable, numbers, rest = dict[str, str](), None, range(1, 2), list(arguments)
        while len(rest) > 2:
            if array := re.fullmatch(r"([A-Za-z_]\w*)=([0-9]+)(?::([0-9]+))?", rest[0]):
                variable, numbers = array[1], range(int(array[2]), int(array[3] or array[2]) + 1)
                del rest[0]
            elif rest[0].startswith("-"):
                name, value = _take_option(rest)
                options[name] = min(value, options.get(name, value), key=_size) if name == "max-jobs-run" else value
            else:
                break
        if len(rest) < 2 or re.match(r"-|\w+=[0-9]*(:[0-9]*)?$", rest[0]):
            raise InputError(f"expected {USAGE}")
        options = {name: value for name, value in options.items() if name not in GRID_ENGINE_ONLY}
        if not numbers or numbers[0] < 1:
            raise InputError(f"the range of {variable} must start at 1 or above, and rise")
        if len(numbers) > 1 and str(variable) not in rest[0]:
            raise InputError(f"the log's name must contain {variable}, or the jobs would share it")
        return cls(options, variable, numbers, rest[0], rest[1:])

    def whole_number(self, option: str, default: int) -> int:
        value = self.options.get(option, str(default))
        if not value.isdecimal() or int(value) < 1:
            raise InputError(f"--{option} must be a whole number from 1 up, not '{value}'")
        return int(value)

    def log_of(self, number: int) -> Path:
        return Path(self._numbered(self.log, number))

    def command_of(self, number: int) -> str:
        """As in Kaldi, the words are joined for bash to parse again, so an escaped `\\|` becomes a pipe."""
        words = (self._numbered(word, number) for word in self.words)
        return " ".join((f"'{w}'" if '"' in w else f'"{w}"') if re.search(r"\s|^$", w) else w for w in words)

    def require_success(self, failed: Sequence[int]) -> None:
        if failed:
            raise JobError(f"{len(failed)} of {len(self.numbers)} jobs failed; see {some(map(self.log_of, failed))}")

    def _numbered(self, text: str, number: int) -> str:
        return text.replace(self.variable, str(number)) if self.variable else text


def _take_option(words: list[str]) -> tuple[str, str]:
    """Remove the first. As in run.pl, each takes one value but Grid Engine's `-V` and `-pe smp N`."""
    switch, has_value, value = words.pop(0).partition("=")
    if switch == "-pe":
        switch, _ = "--num-threads", words.pop(0)
    if not has_value and switch != "-V":
        value = words.pop(0)
    return "max-jobs-run" if switch == "-tc" else switch.lstrip("-"), value


def _size(number: str) -> int:
    return int(number) if number.isdecimal() else 0


def run_as_cmd(description: str, run: Callable[[JobArray], None]) -> None:
    with Command(description) as command:
        command.usage = f"%(prog)s {USAGE}"
        if sys.argv[1:2] in (["-h"], ["--help"]):
            command.print_help()
        else:
            run(JobArray.parse(sys.argv[1:]))


def run_here(jobs: JobArray) -> None:
    """Never more jobs times threads than cores, unless --max-jobs-run asks for that."""
    threads = jobs.whole_number("num-threads", 1)

    def become(number: int) -> None:
        print(f"# {jobs.command_of(number)}", flush=True)
        limits = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
        os.execvpe("bash", ["bash", "-c", jobs.command_of(number)], os.environ | limits)

    at_once = jobs.whole_number("max-jobs-run", max(1, cores() // threads))
    statuses = run_locally(become, {number: jobs.log_of(number) for number in jobs.numbers}, at_once)
    jobs.require_success(sorted(number for number, status in statuses.items() if status))
