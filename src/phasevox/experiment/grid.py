"""A grid of config values, written out as one setup whose systems share whatever they can."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import yaml

from phasevox.engine.config import convert
from phasevox.engine.provenance import digest, plain, write_atomically
from phasevox.errors import InputError, suggestion
from phasevox.experiment.layout import FINAL
from phasevox.experiment.setup import Fusion, Setup, System
from phasevox.features import AnyFeature
from phasevox.system.model_types import AnyModel
from phasevox.system.ubm import UbmConfig

MAX_POINTS = 200
PARTS = ("features", "ubm", "model")
FORMS = "SYSTEM.features.KEY, SYSTEM.ubm.KEY, SYSTEM.model.KEY, normalisation.KEY or final.KEY"


@dataclass(frozen=True)
class Axis:
    text: str  # as the user typed it
    system: str | None  # None for a key of the fusion
    keys: tuple[str, ...]  # from the part, or from the fusion
    values: list[Any]

    @property
    def name(self) -> str:
        return self.text.partition("=")[0].strip()


def parse_axis(text: str, systems: Sequence[str]) -> Axis:
    name, _, listed = map(str.strip, text.partition("="))
    try:
        values = yaml.safe_load(f"[{listed}]")
    except yaml.YAMLError, RecursionError:
        values = []
    if not values:
        raise InputError(f"{text:.200}: expected KEY=VALUE,VALUE,... where KEY is {FORMS}")
    if match := re.fullmatch(rf"(.+?)\.((?:{'|'.join(PARTS)})\..+)", name):
        if match[1] not in systems:
            raise InputError(f"{text}: there is no system '{match[1]}'; {suggestion(match[1], systems)}")
        return Axis(text, match[1], tuple(match[2].split(".")), values)
    if re.fullmatch(rf"normalisation\..+|{FINAL}\.(alpha|beta|weights)", name):
        return Axis(text, None, tuple(name.removeprefix(f"{FINAL}.").split(".")), values)
    raise InputError(f"{text}: a key is {FORMS}, with SYSTEM one of {', '.join(systems)}")


class Grid:
    """judged : the system or fusion to measure at each point."""

    def __init__(self, setup: Setup, axes: Sequence[Axis], judged: str, directory: Path) -> None:
        self.setup, self.axes, self.directory = setup, axes, directory
        self.points = list(itertools.islice(itertools.product(*(axis.values for axis in axes)), MAX_POINTS + 1))
        if not 1 < len(self.points) <= MAX_POINTS or len({axis.name for axis in axes}) < len(axes):
            raise InputError(f"a grid needs from 2 to {MAX_POINTS} points, and each key once")
        self._fusion = setup.file.fusions.get(judged) or Fusion([judged])
        if unused := [axis.name for axis in axes if axis.system and axis.system not in self._fusion.systems]:
            raise InputError(f"{unused[0]}: changes nothing in `{judged}`; choose what to measure with --system")
        self._files: dict[str, str] = {}
        self._systems = setup.portable["systems"]
        self.fusions = {f"point{number + 1}": self._fusion_at(point) for number, point in enumerate(self.points)}

    def write(self) -> Path:
        """The setup: the original's systems come first, so that their UBMs and statistics are the ones shared."""
        content: dict[str, Any] = self.setup.portable | {
            "systems": self._systems,
            "fusions": plain({FINAL: self.setup.file.fusions[FINAL]} | self.fusions),
            "speakers_to_normalise": 0 if self._sets("normalisation") else self.setup.file.speakers_to_normalise,
            "outside": {},
            "tables": {},
        }
        self.directory.mkdir(parents=True, exist_ok=True)
        for name, text in (self._files | {"setup.yaml": yaml.safe_dump(content, sort_keys=False)}).items():
            write_atomically(self.directory / name, text.encode())
        return self.directory / "setup.yaml"

    def _sets(self, key: str) -> bool:
        return any(axis.keys[0] == key for axis in self.axes)

    def _fusion_at(self, point: Sequence[Any]) -> Fusion:
        settings = list(zip(self.axes, point))
        fusion = plain(self._fusion) | {
            "normalisation": plain(self._fusion.normalisation or self.setup.file.normalisation)
        }
        if self._sets("weights") != (self._sets("alpha") or self._sets("beta")):  # one form replaces the other
            fusion |= {"alpha": None, "beta": None} if self._sets("weights") else {"weights": None}
        fusion["systems"] = [self._variant(self.setup.systems[name], settings) for name in self._fusion.systems]
        return _changed(fusion, [(axis, axis.keys, value) for axis, value in settings if not axis.system], Fusion)

    def _variant(self, system: System, settings: Sequence[tuple[Axis, Any]]) -> str:
        """The name of the system with these settings, which is a new one unless the setup has it already."""
        kinds = AnyFeature, UbmConfig, AnyModel
        configs = []
        for part, config, kind in zip(PARTS, _configs(system), kinds):
            changes = [
                (axis, axis.keys[1:], value)
                for axis, value in settings
                if (axis.system, axis.keys[0]) == (system.name, part)
            ]
            if changes and config is None:
                raise InputError(f"{changes[0][0].name}: {system.name} has no UBM; its transform is under `model`")
            configs.append(_changed(plain(config), changes, kind) if changes else config)
        if same := [other.name for other in (system, *self.setup.systems.values()) if list(_configs(other)) == configs]:
            return same[0]
        name = f"{system.name}.{digest(configs)[:6]}"
        files = {part: self._file(system, part, config) for part, config in zip(PARTS, configs) if config}
        self._systems[name] = plain(system.files) | files
        return name

    def _file(self, system: System, part: str, config: msgspec.Struct) -> str:
        """Named by its contents, so that a later grid finds the features that this one made."""
        for other in self.setup.systems.values():
            if _configs(other)[PARTS.index(part)] == config:
                return getattr(other.files, part)
        name = f"{system.feature_name if part == 'features' else part}.{digest(config)[:6]}.yaml"
        self._files[name] = yaml.safe_dump(plain(config), sort_keys=False)
        return name


def _configs(system: System) -> tuple[Any, Any, Any]:
    return system.feature, system.ubm, system.model


def _changed(config: dict[str, Any], changes: Sequence[tuple[Axis, Sequence[str], Any]], kind: Any) -> Any:
    for axis, (*outer, key), value in changes:
        inner = config
        for name in outer:
            if not isinstance(inner := inner.setdefault(name, {}), dict):
                raise InputError(f"{axis.name}: `{name}` has no keys of its own")
        inner[key] = value
    return convert(config, {(): " ".join(f"{axis.name}={value}" for axis, _, value in changes)}, kind)
