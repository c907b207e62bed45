"""train_ubm: the universal background model."""

import functools
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from phasevox.engine.command import Run
from phasevox.engine.config import convert
from phasevox.engine.dispatch import run_training, training_threads
from phasevox.engine.provenance import Output, digest, stamp
from phasevox.engine.task import Task
from phasevox.errors import InputError, naming
from phasevox.features.transforms import Transform
from phasevox.io.dubm import read_dubm, write_dubm
from phasevox.io.text import read_keys, read_lines
from phasevox.models.gmm_training import Training
from phasevox.stages.feature_data import FeatureData, Utterance, name_silent, with_speech
from phasevox.store.descriptions import (
    DESCRIPTION,
    Description,
    read_description,
    write_description,
)
from phasevox.store.directories import FeatureKind
from phasevox.system.ubm import Ubm, UbmConfig

UBM_FILE = "final.dubm"
LEAST_UTTERANCES, FRAMES_READ_PER_DRAWN = 2000, 4


class UbmDescription(Description):
    kinds = ("a UBM",)
    config: UbmConfig
    features: FeatureKind


def logged_training() -> Training:
    """Training that writes its objective to the job's log."""
    return Training(lambda phase, objective: print(f"{phase}: objective {objective:.5f} a frame", flush=True))


def note_repairs(out: Output, *parts: dict[str, int]) -> None:
    for repair, count in sorted(sum(map(Counter, parts), Counter[str]()).items()):
        out.note(f"{repair}: {count}")


class TrainUbm(Task[Utterance, tuple[dict[str, int], list[str]]]):
    config: UbmConfig
    staging: Path
    threads: int

    def run(self, part: int, items: list[Utterance]) -> tuple[dict[str, int], list[str]]:
        training, silent = logged_training(), list[str]()
        with naming(f"cannot train on {Path(items[0].feats.place).parent}"):
            write_dubm(
                self.staging / UBM_FILE, Ubm.train(self.config, with_speech(items, silent), training, self.threads).gmm
            )
        return dict(training.repairs), silent


def train_ubm(config: UbmConfig, data_dir: Path, out_dir: Path, run: Run, *, only: Path | None = None) -> None:
    data = FeatureData(data_dir)
    inputs = {**data.stamps("training"), "the list of utterances": stamp(only)}
    with Output(out_dir, "train_ubm", run, {"ubm": config}, inputs, (UBM_FILE, DESCRIPTION)) as out:
        out.end_if_current()
        keys = sorted(read_keys(only) & data.utt2spk.keys() if only else data.utt2spk)
        if not keys:
            raise InputError(f"{only}: lists none of the utterances of {data_dir}")
        keys = _enough(keys, data, config)
        task = TrainUbm(config, out.staging, training_threads(run))
        repairs, silent = run_training(out, task, list(map(data.utterance, keys)), task.threads)
        name_silent(silent)
        note_repairs(out, repairs)
        write_description(out.staging, UbmDescription(config, data.kind))
        gmm = read_dubm(out.staging / UBM_FILE)
        used = f"{len(keys) - len(silent)} of {len(data.utt2spk)} utterances"
        out.summary = f"{gmm.size} Gaussians of {gmm.dimension} dimensions, from {used}"


def _enough(keys: list[str], data: FeatureData, config: UbmConfig) -> list[str]:
    """A seeded sample of the utterances, if they have far more frames than will be drawn from them."""
    counts: Mapping[str, str] = data.lists.get("utt2num_frames", {})
    frames = sum(int(counts[key]) for key in keys if counts.get(key, "").isdecimal())
    wanted = max(LEAST_UTTERANCES, len(keys) * FRAMES_READ_PER_DRAWN * config.max_frames // max(frames, 1))
    return [keys[number] for number in np.sort(np.random.default_rng(config.seed).permutation(len(keys))[:wanted])]


@functools.cache
def _description(directory: Path) -> UbmDescription | None:
    """Kaldi's UBMs have none."""
    return read_description(directory, UbmDescription) if (directory / DESCRIPTION).exists() else None


def ubm_transform(directory: Path) -> Transform:
    """How a UBM reads features: as we trained it, as Kaldi's sid recipes do, or else as they are."""
    if description := _description(directory):
        return description.config.transform
    if not (path := directory / "delta_opts").exists():
        return Transform()
    options = dict(re.findall(r"--delta[-_](order|window)=(\S+)", " ".join(line for _, line in read_lines(path))))
    values = {"deltas": options.get("order", 2), "delta_window": options.get("window", 2)}
    return convert(values | {"normalise": "mean", "normalise_first": True}, {(): str(path)}, Transform)


def read_ubm(directory: Path) -> Ubm:
    return Ubm(ubm_transform(directory), read_dubm(directory / UBM_FILE))


def require_ubm_features(directory: Path, ubm: Ubm, data: FeatureData) -> None:
    """Refuse features that the UBM was not trained on."""
    if description := _description(directory):
        data.require_kind(description.features, directory)
    if data.kind.dimension * (1 + ubm.transform.deltas) != ubm.gmm.dimension:
        raise InputError(
            f"{data.path} has {data.kind.dimension} dimensions and {ubm.transform.deltas} orders of deltas are added, "
            f"but {directory / UBM_FILE} has {ubm.gmm.dimension}; give the features that it was trained on, and its "
            "delta_opts"
        )


def ubm_identity(directory: Path) -> str:
    return digest(stamp(directory / UBM_FILE), ubm_transform(directory))
