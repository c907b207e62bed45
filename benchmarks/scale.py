"""CPU time and peak memory at a usual size and at ten times that, along each axis."""

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

import phasevox as pv
from benchmarks.harness import ROOT, WORK, Usage, script, shell, wav_data, write_trials
from phasevox.engine.command import Command
from phasevox.experiment.setup import Setup
from phasevox.groups import grouped
from phasevox.io.text import Table, format_table, write_files

STREAMS = {"mfcc": "mfcc_8k", "mfdp": "mfdp", "mfdp_nolog": "mfdp_nolog"}

Measured = Iterator[tuple[str, Usage]]


def step(name: str, *arguments: object) -> Usage:
    return shell(script(f"steps/{name}.py", "--force", *arguments))


def hours(librispeech: Path | None, times: int) -> Measured:
    data, size = wav_data(librispeech, 3 * times, 8000), "3 h of audio"
    yield f"make_feats (MFDP), {size}", step("make_feats", "--config", ROOT / "conf/mfdp.yaml", data, "scale/feats")
    yield f"train_ubm, {size}", step("train_ubm", "scale/feats", "scale/ubm")
    yield f"acc_stats, {size}", step("acc_stats", "scale/ubm", "scale/feats", "scale/stats")


def tuned_features(librispeech: Path | None, times: int) -> Measured:
    step("augment_data", "--piped", wav_data(librispeech, times, 16000), "scale/copies")
    features = [system.feature_path for system in Setup(ROOT / "egs/nist08/tuned.yaml").systems.values()]
    configs = [word for path in features for word in ("--config", path)]
    made = step("make_feats", *configs, "--compress", "scale/copies", *(f"scale/{path.stem}" for path in features))
    yield "make_feats (nist08 `tuned`'s eight streams), 1 h and a copy of it", made


def own_files(librispeech: Path | None, times: int) -> Measured:
    """People of six files each, with the ready model."""
    paths = [WORK / path for path in Table(wav_data(librispeech, 10, 16000) / "wav.scp", "key path").values()]
    shutil.rmtree(folder := WORK / "scale/own", ignore_errors=True)
    readers = grouped(dict.fromkeys(paths), lambda path: path.name.partition("-")[0])
    for reader, theirs in itertools.islice(readers.items(), 5 * times):
        (folder / "people" / reader).mkdir(parents=True)
        for path in theirs[:6]:
            (folder / "people" / reader / path.name).symlink_to(path)
    yield "adapt, 5 people of 6 files", shell(script("steps/adapt.py", folder / "people", folder / "case.phasevox"))

    speakers = pv.Speakers(folder / "set")
    for person in (folder / "people").iterdir():
        speakers.enroll(person.name, list(person.iterdir()))
    yield "identify, their 30 files among the 5", shell(script("steps/identify.py", folder / "set", folder / "people"))

    samples = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths[: 100 * times]])
    soundfile.write(folder / "long.wav", np.resize(samples, 600 * times * 16000), 16000)
    yield "compare, a file of 10 minutes", shell(script("steps/compare.py", paths[0], folder / "long.wav"))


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
    pairs = (f"s{m} s{t}-{t} {'non' * (m != t)}target\n" for m in range(200) for t in range(500 * times))
    (WORK / "scale/trials").write_text("".join(pairs))
    yield (
        "score_jfa, 500 tests against 200 speakers",
        step("score_jfa", "scale/jfa", "scale/models", enroll, "scale/trials", "scale/scores"),
    )


def trials(times: int) -> Measured:
    """The whole recipe, on segments of 0.3 s and a small UBM, so that the trials are what counts."""
    (WORK / "scale/small.yaml").write_text("components: 16\n")
    systems = (
        f"{stream}_jfa: {{features: conf/{conf}.yaml, ubm: small.yaml, model: conf/jfa.yaml}}"
        for stream, conf in STREAMS.items()
    )
    (WORK / "scale/setup.yaml").write_text(f"base: egs/nist08/paper.yaml\nsystems: {{{', '.join(systems)}}}\n")
    audio = sorted(set(Table(WORK / "data_3h_8000/wav.scp", "key path").values()))  # a repeat would be a leak
    models, tests, options = 1000, 1000 * times, []
    for number, (name, size, speakers) in enumerate(
        [("train", 600, 100), ("enroll", models, models), ("test", tests, tests)]
    ):
        lists = {
            "wav.scp": {f"r{n}": str(WORK / path) for n, path in enumerate(audio)},
            "segments": {f"{name}{n}": f"r{n % len(audio)} {0.4 + number / 3} {0.7 + number / 3}" for n in range(size)},
            "utt2spk": {f"{name}{n}": f"{name}_speaker{n % speakers}" for n in range(size)},
        }
        write_files(WORK / "scale/lists" / name, {file: format_table(entries) for file, entries in lists.items()})
        options += [f"--{name}-data", f"scale/lists/{name}"]
    write_trials("scale/list", models, tests)
    shell("sed 's/^model/enroll_speaker/' scale/list.trials >scale/trials; rm -rf scale/recipe")
    options += ["--trials", "scale/trials", "--setup", "scale/setup.yaml", "--work-dir", "scale/recipe"]
    yield "nist08, all stages, 1 million trials", shell(script("run.sh", "nist08", "--corpus", "kaldi", *options))
    yield (
        "compute_metrics, 1 million trials",
        shell(script("steps/compute_metrics.py", "scale/list.trials", "scale/list.scores")),
    )


def every_axis(librispeech: Path | None, times: int) -> Measured:
    yield from hours(librispeech, times)
    yield from tuned_features(librispeech, times)
    yield from recordings_and_speakers(times)
    yield from trials(times)
    yield from own_files(librispeech, times)


with Command("Show time and peak memory at two sizes.", prog="benchmarks/run.sh --scale") as command:
    command.add_path("--librispeech", "its folder (default: simulated voices)")
    corpus = (given := command.parse_args().librispeech) and given.absolute()
    (WORK / "scale").mkdir(parents=True, exist_ok=True)
    usual, tenfold = (dict(every_axis(corpus, times)) for times in (1, 10))
    print("| Step, at the usual size | CPU s | at 10× | Largest process (GB) | at 10× |\n|---|--:|--:|--:|--:|")
    for label, small in usual.items():
        large = tenfold[label]
        seconds = f"{small.cpu_seconds:.1f} | {large.cpu_seconds:.1f}"
        print(f"| {label} | {seconds} | {small.peak_gigabytes:.2f} | {large.peak_gigabytes:.2f} |")
