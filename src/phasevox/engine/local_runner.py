"""Running numbered jobs on this machine, each in a forked process with a log of its own."""

import multiprocessing
import multiprocessing.connection
import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def run_locally(
    job: Callable[[int], object], logs: Mapping[int, Path], at_once: int, tick: Callable[[], object] = lambda: None
) -> dict[int, int]:
    """Call job(number) for each log's number; return exit statuses, negative for a signal.

    Forking spares each job the start of Python. `tick` is called a few times a second meanwhile.
    """

    def logged(number: int) -> None:
        with logs[number].open("ab") as log, Path(os.devnull).open("rb") as nothing:
            for descriptor, file in enumerate((nothing, log, log)):
                os.dup2(file.fileno(), descriptor)
        sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)
        job(number)

    waiting, statuses = list(logs), {}
    running: dict[int, Any] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                number = waiting.pop(0)
                logs[number].parent.mkdir(parents=True, exist_ok=True)
                logs[number].write_text(f"# Job {number} started on {os.uname().nodename}, {time.ctime()}\n")
                process = multiprocessing.get_context("fork").Process(target=logged, args=(number,))
                process.start()
                running[number] = process
            multiprocessing.connection.wait([process.sentinel for process in running.values()], timeout=0.2)
            tick()
            for number in [number for number, process in running.items() if not process.is_alive()]:
                statuses[number] = running.pop(number).exitcode
                with logs[number].open("a") as log:
                    print(f"# Ended with status {statuses[number]}, {time.ctime()}", file=log)
    finally:
        for process in running.values():
            process.terminate()
        for process in running.values():
            process.join()
    return statuses
