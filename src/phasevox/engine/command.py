"""The command line that every script shares, and its way of speaking to the user."""

import argparse
import gc
import math
import os
import signal
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from phasevox.errors import InputError
from phasevox.installation import root

if TYPE_CHECKING:
    from phasevox.scoring.metrics import Cost


class JobError(Exception):
    """A job failed. What the other jobs finished is kept for the next run."""


@dataclass(frozen=True)
class Run:
    """How a step runs. None of it changes the result."""

    nj: int = 1
    cmd: str = "local"
    force: bool = False


def cores() -> int:
    return os.process_cpu_count() or 1


def say(message: str) -> None:
    """Progress and notes go to stderr, which leaves stdout to results."""
    print(f"{Path(sys.argv[0]).stem}: {message}", file=sys.stderr, flush=True)


def explain(error: BaseException | None) -> str | None:
    """The message for an error that the user can mend; None for a bug, which deserves its traceback."""
    if isinstance(error, InputError | JobError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    return "out of memory" if isinstance(error, MemoryError) else None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not '{text}'")
    return int(text)


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def natural(text: str) -> int:
    return 0 if text == "0" else positive(text)


def columns(text: str) -> str:
    names = text.split(",")
    if not names.count("model") == names.count("test") == max(names.count("label"), names.count("score")) == 1:
        raise argparse.ArgumentTypeError(f"expected model, test and label or score, with commas between, not '{text}'")
    return text


def cost_of(args: argparse.Namespace, default: Cost) -> Cost:
    return replace(default, **{name: value for name in vars(default) if (value := getattr(args, name)) is not None})


class Command(argparse.ArgumentParser):
    """A script's options. Inside `with`, an error that the user can mend ends it with a plain message."""

    def __init__(self, description: str, *, prog: str | None = None) -> None:
        super().__init__(prog=prog, description=description, allow_abbrev=False)

    def add_path(self, name: str, help: str, **options: Any) -> None:
        self.add_argument(name, type=Path, help=help, metavar="PATH" if name[0] == "-" else None, **options)

    def add_config(self, default: str, help: str) -> None:
        self.add_argument(
            "--config", type=Path, default=root() / default, help=f"{help} (default: phasevox's {default})"
        )

    def add_channel(self) -> None:
        self.add_argument("--channel", type=positive, metavar="N", help="which channel of stereo audio to use, from 1")

    def add_json(self, *, or_csv: bool = False) -> None:
        forms = self.add_mutually_exclusive_group()
        forms.add_argument("--json", action="store_true", help="print JSON, for other programs")
        if or_csv:
            forms.add_argument("--csv", action="store_true", help="print CSV, for a spreadsheet")

    def add_columns(self) -> None:
        self.add_argument(
            "--columns",
            type=columns,
            action="append",
            default=[],
            metavar="NAMES",
            help="of a list that could be read two ways, as label,model,test or model,test,_,score; may be repeated",
        )

    def add_trials(self, *, labelled: bool) -> None:
        self.add_columns()
        self.add_path("trials", "lines of `model test target|nontarget`" + "; the labels are not used" * (not labelled))

    def add_cost(self, defaults: str = "0.01, 10 and 1, as in NIST SRE 2008") -> None:
        """The operating point, which `cost_of` reads."""
        group = self.add_argument_group(f"costs (by default {defaults})")
        group.add_argument("--p-target", type=float, help="a target's prior")
        group.add_argument("--c-miss", type=float, help="the cost of a miss")
        group.add_argument("--c-fa", type=float, help="that of a false alarm")

    def add_picture(self) -> None:
        self.add_argument("--force", action="store_true", help="replace the picture if it exists")
        self.add_path("picture", "the file to write: .png, .svg or .pdf")

    def add_experiment(self, *, after_stage: int) -> None:
        self.add_path("--setup", "the setup file", required=True)
        self.add_path("work_dir", f"a recipe's work directory, after stage {after_stage}")

    def parse_step(self, writes: str | None = None, *, jobs: bool = True) -> tuple[argparse.Namespace, Run]:
        """Parse the command line of a step that writes a directory, adding the options that all have.

        writes : the name of its last argument, if that is the directory.
        """
        if writes:
            self.add_path(writes, "the directory to write")
        if jobs:
            self.add_argument("--nj", type=positive, default=cores(), help="number of jobs (default: the cores here)")
            self.add_argument("--cmd", default="local", help="local (the default), slurm, or a runner such as run.pl")
        self.add_argument("--force", action="store_true", help="do the work even if the output is up to date")
        args = self.parse_args()
        force = args.force or bool(os.environ.get("PHASEVOX_FORCE"))
        return args, Run(args.nj, args.cmd, force) if jobs else Run(force=force)

    def __enter__(self) -> Self:
        gc.set_threshold(1_000_000)  # imports and long lists make many objects, but hardly any cycles
        for stop in (signal.SIGTERM, signal.SIGHUP):  # unwind as for Ctrl-C, so that jobs are stopped too
            if signal.getsignal(stop) is signal.SIG_DFL:
                signal.signal(stop, signal.default_int_handler)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        gc.freeze()  # the process is about to end, and need not first search every module for cycles
        if isinstance(error, KeyboardInterrupt):
            say("interrupted; run it again to go on from here")
            sys.exit(128 + signal.SIGINT)
        if message := explain(error):
            say(f"error: {message}")
            sys.exit(1)
