"""train_ubm: the universal background model."""

import re
from pathlib import Path

from phasevox.errors import InputError
from phasevox.features.transforms import Transform
from phasevox.io.dubm import read_dubm, write_dubm
from phasevox.io.text import read_keys, read_lines
from phasevox.pipeline.command import Run
from phasevox.pipeline.config import convert
from phasevox.pipeline.feature_data import FeatureData, FeatureKind, Utterance, name_silent, with_speech
from phasevox.pipeline.job import Task
from phasevox.pipeline.jobs import run_training, training_threads
from phasevox.pipeline.model_files import (
    DESCRIPTION,
    Description,
    logged_training,
    note_repairs,
    read_description,
    write_description,
)
from phasevox.pipeline.provenance import Output, digest, stamp
from phasevox.system.ubm import Ubm, UbmConfig

UBM_FILE = "final.dubm"


class UbmDescription(Description, tag="a UBM"):
    config: UbmConfig
    features: FeatureKind


class TrainUbm(Task[Utterance, tuple[dict[str, int], list[str]]]):
    config: UbmConfig
    staging: Path
    threads: int

    def run(self, part: int, items: list[Utterance]) -> tuple[dict[str, int], list[str]]:
        training, silent = logged_training(), list[str]()
        try:
            write_dubm(
                self.staging / UBM_FILE, Ubm.train(self.config, with_speech(items, silent), training, self.threads).gmm
            )
        except InputError as error:
            raise InputError(f"cannot train on {Path(items[0].feats.place).parent}: {error}") from None
        return dict(training.repairs), silent


def train_ubm(config: UbmConfig, data_dir: Path, out_dir: Path, run: Run, *, only: Path | None = None) -> None:
    data = FeatureData(data_dir)
    inputs = {**data.stamps("training"), "the list of utterances": stamp(only)}
    with Output(out_dir, "train_ubm", run, {"ubm": config}, inputs, (UBM_FILE, DESCRIPTION)) as out:
        if out.is_current:
            return
        keys = sorted(read_keys(only) & data.utt2spk.keys() if only else data.utt2spk)
        if not keys:
            raise InputError(f"{only}: lists none of the utterances of {data_dir}")
        repairs, silent = run_training(
            out, TrainUbm(config, out.staging, training_threads(run)), list(map(data.utterance, keys))
        )
        name_silent(silent)
        note_repairs(out, repairs)
        write_description(out.staging, UbmDescription(config, data.kind))
        gmm = read_dubm(out.staging / UBM_FILE)
        used = f"{len(keys) - len(silent)} of {len(data.utt2spk)} utterances"
        out.summary = f"{gmm.size} Gaussians of {gmm.dimension} dimensions, from {used}"


def ubm_transform(directory: Path) -> Transform:
    """How a UBM reads features: as we trained it, as Kaldi's sid recipes do, or else as they are."""
    if (directory / DESCRIPTION).exists():
        return read_description(directory, UbmDescription).config.transform
    if not (path := directory / "delta_opts").exists():
        return Transform()
    options = dict(re.findall(r"--delta[-_](order|window)=(\S+)", " ".join(line for _, line in read_lines(path))))
    values = {"deltas": options.get("order", 2), "delta_window": options.get("window", 2)}
    return convert(values | {"normalise": "mean", "normalise_first": True}, {(): str(path)}, Transform)


def read_ubm(directory: Path) -> Ubm:
    return Ubm(ubm_transform(directory), read_dubm(directory / UBM_FILE))


def require_ubm_features(directory: Path, ubm: Ubm, data: FeatureData) -> None:
    """Refuse features that the UBM was not trained on."""
    if (directory / DESCRIPTION).exists():
        data.require_kind(read_description(directory, UbmDescription).features, directory)
    if data.kind.dimension * (1 + ubm.transform.deltas) != ubm.gmm.dimension:
        raise InputError(
            f"{data.path} has {data.kind.dimension} dimensions and {ubm.transform.deltas} orders of deltas are added, "
            f"but {directory / UBM_FILE} has {ubm.gmm.dimension}; give the features that it was trained on, and its "
            "delta_opts"
        )


def ubm_identity(directory: Path) -> str:
    return digest(stamp(directory / UBM_FILE), ubm_transform(directory))
