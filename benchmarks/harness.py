"""Timing, and the inputs that the benchmarks share."""

import os
import resource
import shlex
import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from phasevox.compute import Array
from phasevox.dsp.signal import at_rate
from phasevox.installation import installed_root
from phasevox.io.archive import Entry
from phasevox.io.audio import open_audio
from phasevox.io.audio_source import AudioFile
from phasevox.io.datadir import format_lists
from phasevox.io.text import Table, write_files

ROOT = installed_root()
WORK = ROOT / "work" / "benchmarks"

Work = Callable[[], object] | str  # a function, or a command line


class Usage(NamedTuple):
    cpu_seconds: float
    peak_gigabytes: float  # of the largest single process


def shell(line: str) -> Usage:
    """Run a command line in the benchmarks' directory. Its output goes to commands.log."""
    with (WORK / "commands.log").open("a") as log:
        process = subprocess.Popen(["bash", "-eo", "pipefail", "-c", line], cwd=WORK, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"`{line}` failed; see {WORK / 'commands.log'}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def script(name: str, *arguments: object) -> str:
    return shlex.join(map(str, (ROOT / name, *arguments)))


def cpu_seconds(work: Work) -> float:
    if isinstance(work, str):
        return shell(work).cpu_seconds
    before = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
    work()
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2]) - before


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: Sequence[float]
    theirs: Sequence[float]
    agreement: str

    def __str__(self) -> str:
        ratios = [theirs / ours for ours, theirs in zip(self.ours, self.theirs)]
        spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else " (one run)"
        seconds = (f"{statistics.median(times):.2f}" for times in (self.ours, self.theirs))
        cells = self.work, self.peer, *seconds, f"{statistics.median(ratios):.2f}×{spread}", self.agreement
        return f"| {' | '.join(cells)} |"


def race(ours: Work, theirs: Work, repeats: int, outputs: str = "") -> tuple[list[float], list[float]]:
    """CPU seconds of each, taking turns, after one run of ours that fills the caches.

    outputs : what they write, which is removed before each turn and outside the timing.
    """
    times = []
    cpu_seconds(ours)
    for _ in range(repeats):
        shell(f"rm -rf {outputs}")
        times.append((cpu_seconds(ours), cpu_seconds(theirs)))
    return [seconds for seconds, _ in times], [seconds for _, seconds in times]


def agree(what: str, difference: float, tolerance: float) -> str:
    if not difference <= tolerance:
        raise RuntimeError(f"the outputs disagree: {what} differ by {difference:.3g}")
    return f"{what} within {difference:.1g}"


def read_all(scp: Path, dimensions: int = 2) -> dict[str, Array]:
    table = Table(scp, "key location...")
    return {key: Entry.of(table, key).read(dimensions) for key in table}


def write_data(name: str, audio: Sequence[str], speakers: int = 100) -> Path:
    keys = [f"s{number % speakers:06}-{number:07}" for number in range(len(audio))]
    lists = {"wav.scp": dict(zip(keys, audio)), "utt2spk": {key: key.partition("-")[0] for key in keys}}
    write_files(WORK / name, format_lists(lists))
    return WORK / name


def wav_data(librispeech: Path | None, hours: float, rate: int) -> Path:
    """So many hours of WAV files: LibriSpeech, or else simulated voices. The files repeat if there are too few."""
    if not librispeech:
        shell(script("local/prepare_simulated.py", "simulated"))
    sources = sorted(librispeech.glob("*/*/*/*.flac") if librispeech else WORK.glob("simulated/audio/*.wav"))
    (directory := WORK / f"wav{rate}").mkdir(exist_ok=True)
    paths, seconds = list[Path](), 0.0
    while seconds < 3600 * hours:
        source = sources[len(paths) % len(sources)]
        paths.append(as_wav(source, directory / f"{source.stem}.wav", rate))
        seconds += (paths[-1].stat().st_size - 44) / 2 / rate
    return write_data(f"data_{hours:g}h_{rate}", [str(path.relative_to(WORK)) for path in paths])


def as_wav(source: Path, target: Path, rate: int) -> Path:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with open_audio(AudioFile(source).entry()) as recording:
            samples = at_rate(recording, recording.rate, rate)[:]
        soundfile.write(target, np.rint(samples).clip(-32768, 32767).astype(np.int16), rate)
    return target


def write_trials(name: str, models: int, tests: int) -> None:
    """`<name>.trials`, and `<name>.scores` in another order."""
    rng = np.random.default_rng(0)
    with (WORK / f"{name}.trials").open("w") as trials, (WORK / f"{name}.scores").open("w") as scores:
        for model in range(models):
            trials.writelines(f"model{model} test{t} {'non' * (t % models != model)}target\n" for t in range(tests))
        for test in range(tests):
            values = rng.standard_normal(models) + 3 * (np.arange(models) == test % models)
            scores.writelines(f"model{model} test{test} {value:.6f}\n" for model, value in enumerate(values.tolist()))
