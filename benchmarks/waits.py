"""What else users wait for, in seconds on the clock: fixed costs, kinds of audio, and a second core."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile

from benchmarks.harness import ROOT, WORK, script, shell, wav_data, write_data
from phasevox.compute import Array
from phasevox.engine.command import Command, cores
from phasevox.io.audio import duration
from phasevox.io.audio_source import AudioFile
from phasevox.io.datadir import DataDir

RATE = 16000


def waited(line: str) -> float:
    start = time.monotonic()
    shell(line)
    return time.monotonic() - start


def an_hour_as(name: str, speech: Array, seconds: int, rate: int = RATE) -> list[str]:
    """wav.scp entries for an hour of audio: one file, named again and again."""
    samples = scipy.signal.resample_poly(np.resize(speech, seconds * RATE), rate, RATE)
    soundfile.write(WORK / "waits" / name, samples.clip(-1, 1), rate)
    return [AudioFile(WORK / "waits" / name).entry()] * (3600 // seconds)


def kinds_of_audio(speech: Array, shorten: Path | None) -> Iterator[tuple[str, list[str]]]:
    yield "10 s WAV files", (plain := an_hour_as("a.wav", speech, 10))
    yield "1 s WAV files", an_hour_as("short.wav", speech, 1)
    yield "one WAV file", an_hour_as("long.wav", speech, 3600)
    yield "10 s pipes", [f"cat '{entry}' |" for entry in plain]
    yield "10 s FLAC files", an_hour_as("a.flac", speech, 10)
    yield "10 s MP3 files", an_hour_as("a.mp3", speech, 10)
    yield "10 s WAV files at 44.1 kHz", an_hour_as("high.wav", speech, 10, 44100)
    if shorten:
        seconds = duration(entry := AudioFile(shorten, channel=1).entry()) or 3600
        yield f"{seconds:.0f} s shorten files", [entry] * round(3600 / seconds)


def decisions(speech: Array) -> Iterator[tuple[str, float]]:
    """With the ready model, on pieces of 10 s."""
    (calls := WORK / "waits/calls").mkdir(exist_ok=True)
    for number in range(360):
        soundfile.write(calls / f"{number}.wav", np.roll(speech, number * RATE)[: 10 * RATE], RATE)
    shutil.rmtree(WORK / "waits/friends", ignore_errors=True)
    for number in range(10):
        shell(script("steps/enroll.py", "waits/friends", number, calls / f"{10 * number}.wav"))
    compare = script("steps/compare.py", calls / "0.wav", calls / "20.wav")
    yield "`compare`", statistics.median(waited(compare) for _ in range(5))
    identify = script("steps/identify.py", "--csv", "waits/friends", calls)
    yield "`identify` on an hour of files, among ten people, one core", waited(f"taskset -c 0 {identify}")
    yield "The same on every core", waited(identify)


def python_calls() -> Iterator[tuple[str, float, float]]:
    """CPU seconds on a busy machine: with BLAS held to one thread, and left alone."""
    command = [sys.executable, f"{ROOT}/benchmarks/calls.py", *(f"{WORK}/waits/calls/{n}.wav" for n in (0, 20))]
    left_alone = {name: value for name, value in os.environ.items() if "THREAD" not in name}
    with contextlib.ExitStack() as stack:
        for _ in range(cores()):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        held, free = (json.loads(subprocess.check_output(command, env=env)) for env in (None, left_alone))
    return ((name, held[name], free[name]) for name in held)


def waits(librispeech: Path | None, shorten: Path | None) -> Iterator[tuple[str, float]]:
    data = wav_data(librispeech, 10, RATE)
    paths = list(DataDir(data).lists["wav.scp"].values())[:20]
    speech = np.concatenate([soundfile.read(WORK / path, dtype="float32")[0] for path in paths])
    for kind, entries in kinds_of_audio(speech, shorten):
        step = script("steps/make_feats.py", "--nj", 1, write_data("waits/data", entries), "waits/feats")
        yield f"MFCCs of an hour in {kind}, one core", waited(f"{step} --force")
    yield "`make_feats --help`", waited(script("steps/make_feats.py", "--help"))
    shell(script("steps/make_feats.py", data, "waits/feats"))  # so that neither turn is the first to read the files
    for jobs in (1, 2):
        step = script("steps/make_feats.py", "--nj", jobs, data, "waits/feats")
        yield f"MFCCs of 10 hours, `--nj {jobs}`", waited(f"{step} --force")
    yield "The same when up to date", waited(step)
    yield from decisions(speech)
    for recipe in ("ntt", "nist08"):
        shutil.rmtree(WORK / "waits" / recipe, ignore_errors=True)
        run = script("run.sh", recipe, "--work-dir", f"waits/{recipe}")
        yield f"{recipe} on simulated voices", waited(run)
        yield f"{recipe} again, with nothing to do", waited(run)


with Command("Time fixed costs, kinds of audio and whole recipes.", prog="benchmarks/run.sh --waits") as command:
    command.add_path("--librispeech", "its folder (default: simulated voices)")
    command.add_path("--shorten", "a shorten-compressed SPHERE file of 16 kHz or more")
    args = command.parse_args()
    (WORK / "waits").mkdir(parents=True, exist_ok=True)
    print("| Wait | Seconds |\n|---|--:|")
    for label, seconds in waits(*(path and path.absolute() for path in (args.librispeech, args.shorten))):
        print(f"| {label} | {seconds:.2f} |", flush=True)
    print("\n| Call, on a busy machine | CPU ms, one BLAS thread | Threads left alone |\n|---|--:|--:|")
    for label, held, free in python_calls():
        print(f"| {label} | {1000 * held:.1f} | {1000 * free:.1f} |")
