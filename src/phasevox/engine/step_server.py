"""Starting a recipe's steps quickly: one Python imports the library, and each step is a fork of it."""

import gc
import multiprocessing
import os
import runpy
import signal
import sys
import time
from collections.abc import Callable, Iterator

WORKING_SECONDS = 0.3  # a step that takes longer had work to do


def serve(requests: int, statuses: int, warm_up: Callable[[], object]) -> None:
    """Until the shell closes its end. A request is a directory, an environment and a command line; see `step`.

    warm_up : what only steps with work need. It is called after each of those, so a rerun is spared it.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is for the step, which must have time to cancel its jobs
    gc.freeze()  # or the collector would copy every page into each fork
    with open(statuses, "w", buffering=1) as told:
        words = _words(requests)
        for directory in words:
            environment = dict(next(words).split("=", 1) for _ in range(int(next(words))))
            command = [next(words) for _ in range(int(next(words)))]
            step = multiprocessing.get_context("fork").Process(target=_become, args=(directory, environment, command))
            started = time.monotonic()
            step.start()
            step.join()
            status = step.exitcode or 0
            print(status if status >= 0 else 128 - status, file=told)
            if time.monotonic() - started > WORKING_SECONDS:
                warm_up()
                gc.freeze()


def _words(descriptor: int) -> Iterator[str]:
    """Each ends in a NUL."""
    pending = b""
    while chunk := os.read(descriptor, 2**16):
        *words, pending = (pending + chunk).split(b"\0")
        yield from map(os.fsdecode, words)


def _become(directory: str, environment: dict[str, str], command: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")
