"""Kaldi's `command |` inputs."""

import shutil
import signal
import subprocess
import tempfile
from typing import BinaryIO

from phasevox.errors import InputError

MAX_PIPE_GIB = 32


def run_pipe(command: str) -> BinaryIO:
    """The command's whole output, in a temporary file, once it has succeeded."""
    output = tempfile.TemporaryFile()
    script = f"ulimit -f {MAX_PIPE_GIB * 2**20} 2>/dev/null; {command}"
    done = subprocess.run(
        [shutil.which("bash") or "bash", "-o", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.PIPE,
    )
    # SIGPIPE only means that a later part of the pipeline had read all that it wanted.
    if done.returncode not in (0, 128 + signal.SIGPIPE):
        output.close()
        if done.returncode in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ):
            raise InputError(f"the command's output passes the limit of {MAX_PIPE_GIB} GiB")
        said = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise InputError(": ".join([f"the command failed with exit status {done.returncode}", *said]))
    output.seek(0)
    return output
