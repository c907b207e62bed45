"""Every path in a work directory. Nothing else builds one, and run.sh asks for them by these names."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING

from phasevox.engine.provenance import RECORDS, changed_settings, records_in
from phasevox.errors import InputError
from phasevox.system.trained import POOLED

if TYPE_CHECKING:
    from phasevox.experiment.setup import System

FINAL, AUGMENTED = "final", "_augmented"
DEV = "dev"
DEV_SHARED = DEV + AUGMENTED  # the development trials again, in conditions that both their sides share
RESERVED = {  # which no system or feature may be called
    *(name + suffix for name in ("train", "enroll", DEV) for suffix in ("", AUGMENTED)),
    *(
        "test",
        "conditions",
        "labels",
        "controls",
        "audio",
        "scores",
        "calibration",
        "report",
        "model",
        "sweep",
    ),
}


def _for(gender: str) -> str:
    return "" if gender == POOLED else f"_{gender}"


class Layout:
    """A `data_set` is train, enroll, test or dev, perhaps augmented. A `condition` may be a development set too."""

    def __init__(self, work: Path) -> None:
        self.work = work
        self.options = work / "options.json"
        self.last_root = work / RECORDS / "root"
        self.setup_with_encoder = work / "conf/with_encoder.yaml"
        self.data = work / "data"
        self.calibration = work / "exp/calibration"
        self.fused = work / "exp/scores"  # a directory for each condition
        self.model = work / "exp/model/final.phasevox"
        self.controls = work / "exp/controls"
        self.report = work / "exp/report"
        self.sweeps = work / "exp/sweep"

    def audio(self, data_set: str) -> Path:
        return self.data / data_set

    def features(self, system: System, data_set: str, gender: str = POOLED) -> Path:
        return self.data / system.feature_name / f"{data_set}{_for(gender)}"

    def made_for(self, system: System) -> list[Path]:
        """Every directory of its features, models and scores."""
        parents = self.data / system.feature_name, self.system(system.name)
        return [directory for parent in parents for directory in sorted(parent.glob("*"))]

    def lists(self, condition: str, gender: str = POOLED) -> Path:
        whole = self.data / (condition if condition in (DEV, DEV_SHARED) else f"conditions/{condition}")
        return whole if gender == POOLED else whole / gender

    def trials(self, condition: str, gender: str = POOLED) -> Path:
        return self.lists(condition, gender) / "trials"

    def enrolment(self, condition: str, gender: str = POOLED) -> Path:
        return self.lists(condition, gender) / "enroll"

    def subset(self, condition: str, name: str) -> Path:
        return self.lists(condition) / "subsets" / name

    def protocol(self, data_set: str) -> Path:
        return self.audio(data_set) / "protocol"

    def label(self, name: str) -> Path:
        return self.data / "labels" / name

    def system(self, name: str) -> Path:
        return self.work / "exp" / name

    def ubm(self, system: System, gender: str = POOLED) -> Path:
        return self.system(system.ubm_owner) / f"ubm{_for(gender)}"

    def statistics(self, system: System, data_set: str, gender: str = POOLED) -> Path:
        kind = "embeddings" if system.model.needs_encoder else "stats"
        return self.system(system.ubm_owner) / f"{kind}_{data_set}{_for(gender)}"

    def trained(self, system: System, gender: str = POOLED) -> Path:
        name = "classifier" if system.model.classifies else "jfa" if system.model.embeds else "independent"
        return self.system(system.name) / f"{name}{_for(gender)}"

    def models(self, system: System, condition: str | None, gender: str = POOLED) -> Path:
        """condition : None for the matrices that all conditions share which enrol as the first does."""
        name = "models" if system.model.embeds else "speakers"
        return self.system(system.name) / f"{name}{f'_{condition}' if condition else ''}{_for(gender)}"

    def scores(self, system: System, condition: str, gender: str = POOLED) -> Path:
        return self.system(system.name) / f"scores_{condition}{_for(gender)}"


def model_file(path: Path) -> Path:
    """A model may be named by its work directory."""
    if not path.is_dir():
        return path
    layout = Layout(path)
    if not layout.model.is_file():
        name = layout.model.relative_to(path)
        raise InputError(f"{path}: has no {name}; give a model file, or run the recipe to its last stage")
    fused = [record for directory in layout.fused.glob("*") for record in records_in(directory)]
    for export, scores in itertools.product(records_in(layout.model.parent), fused):
        is_changed = any(changed_settings(scores.settings[FINAL], export.settings[FINAL]))
        is_same = scores.inputs.items() <= export.inputs.items() and not is_changed
        if scores.inputs.keys() <= export.inputs.keys() and not is_same:
            raise InputError(f"{layout.model}: is older than the scores beside it; run the recipe with --stage 6")
    return layout.model
