"""CPU time and peak memory at a usual size and at ten times that, along each axis."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, WORK, Usage, script, shell, wav_data, write_trials
from phasevox.io.text import Table, format_table, write_files
from phasevox.pipeline.command import Command

Measured = Iterator[tuple[str, Usage]]


def step(name: str, *arguments: object) -> Usage:
    return shell(script(f"steps/{name}.py", "--force", *arguments))


def hours(librispeech: Path | None, times: int) -> Measured:
    data, size = wav_data(librispeech, 3 * times, 8000), "3 h of audio"
    yield f"make_feats (MFDP), {size}", step("make_feats", "--config", ROOT / "conf/mfdp.yaml", data, "scale/feats")
    yield f"train_ubm, {size}", step("train_ubm", "scale/feats", "scale/ubm")
    yield f"acc_stats, {size}", step("acc_stats", "scale/ubm", "scale/feats", "scale/stats")


def relabelled(name: str, recordings: int, speakers: int) -> str:
    """A statistics directory of any size, whose entries point again and again at the real ones."""
    real = list(Table(WORK / "scale/stats/stats.scp", "key location...").values())
    keys = [f"s{number % speakers}-{number}" for number in range(recordings)]
    scp = dict(zip(keys, np.random.default_rng(0).choice(np.array(real, object), recordings)))
    lists = {"stats.scp": scp, "utt2spk": {key: key.partition("-")[0] for key in keys}}
    write_files(WORK / "scale" / name, {file: format_table(entries) for file, entries in lists.items()})
    shutil.copyfile(WORK / "scale/stats/model.json", WORK / "scale" / name / "model.json")
    return f"scale/{name}"


def recordings_and_speakers(times: int) -> Measured:
    yield (
        "train_jfa (ranks 400, 100), 5,000 recordings of 510 speakers",
        step("train_jfa", "scale/ubm", relabelled("train", 5000 * times, 510 * times), "scale/jfa"),
    )
    enroll = relabelled("enroll", 500 * times, 500 * times)
    yield "enroll_jfa, 500 speakers", step("enroll_jfa", "scale/jfa", enroll, "scale/models")


def trials(times: int) -> Measured:
    models, tests = 500, 2000 * times
    stats = relabelled("test", tests, tests)
    with (WORK / "scale/trials").open("w") as file:
        for test in range(tests):
            file.writelines(f"s{m} s{test}-{test} {'non' * (test % models != m)}target\n" for m in range(models))
    yield (
        "score_jfa, 1 million trials",
        step("score_jfa", "scale/jfa", "scale/models", stats, "scale/trials", "scale/scores"),
    )
    write_trials("scale/list", models, tests)
    yield (
        "compute_metrics, 1 million trials",
        shell(script("steps/compute_metrics.py", "scale/list.trials", "scale/list.scores")),
    )


with Command("Show time and peak memory at two sizes.", prog="benchmarks/run.sh --scale") as command:
    command.add_path("--librispeech", "its folder (default: simulated voices)")
    corpus = (given := command.parse_args().librispeech) and given.absolute()
    (WORK / "scale").mkdir(parents=True, exist_ok=True)
    usual, tenfold = (dict((*hours(corpus, n), *recordings_and_speakers(n), *trials(n))) for n in (1, 10))
    print("| Step, at the usual size | CPU s | at 10× | Largest process (GB) | at 10× |\n|---|--:|--:|--:|--:|")
    for label, small in usual.items():
        large = tenfold[label]
        seconds = f"{small.cpu_seconds:.1f} | {large.cpu_seconds:.1f}"
        print(f"| {label} | {seconds} | {small.peak_gigabytes:.2f} | {large.peak_gigabytes:.2f} |")
