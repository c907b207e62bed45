"""A setup file: which systems an experiment builds, and how it fuses and normalises their scores."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from phasevox.engine.config import find_config, load_config
from phasevox.engine.feature_config import load_feature
from phasevox.engine.provenance import plain
from phasevox.engine.recipes import find_recipe
from phasevox.errors import InputError, suggestion
from phasevox.experiment.layout import FINAL, RESERVED
from phasevox.experiment.outside import Outside, OutsideSystem
from phasevox.features import AnyFeature
from phasevox.features.transforms import Transform
from phasevox.scoring.comparison import Measure
from phasevox.scoring.fusion import paper_weights
from phasevox.scoring.normalisation import Normalisation
from phasevox.settings import Count, Fraction, Natural, NonNegative, Settings
from phasevox.simulation.augmentation import Augmentation
from phasevox.system.backend import Combination
from phasevox.system.model_types import AnyModel
from phasevox.system.ubm import UbmConfig

BASELINE = "mfcc"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]*")
NEEDS_DEVELOPMENT = (
    "fusing with an outside system needs development speakers that it was not trained on, which only you can "
    "know; name them with --dev-speakers, --dev-trials or --dev-data"
)


class SystemFiles(Settings, frozen=True):
    features: str
    model: str
    ubm: str = "conf/ubm.yaml"  # for the types that need one
    per_speaker: Count | None = None  # training recordings, if not all


class Fusion(Settings, frozen=True):
    """(1−α)·first + α·second; or (1−β)·first + β·((1−α)·second + α·third); or any `weights`."""

    systems: list[str]
    alpha: Fraction | None = None
    beta: Fraction | None = None
    weights: list[NonNegative] | None = None
    normalisation: Normalisation | None = None  # if not the setup's

    def __post_init__(self) -> None:
        if len(set(self.systems)) != len(self.systems) or (self.weights and (self.alpha, self.beta) != (None, None)):
            raise InputError("name each system once, and give either alpha and beta or weights")
        if len(self.shares) != len(self.systems) or not any(self.shares):
            raise InputError("two systems need `alpha`, three `alpha` and `beta`, or any number one of `weights` each")

    @property
    def shares(self) -> list[float]:
        return self.weights or ([1.0] if self.alpha is None else paper_weights(self.alpha, self.beta))


class SetupFile(Settings, frozen=True):
    recipe: str
    systems: dict[str, SystemFiles]
    fusions: dict[str, Fusion]
    normalisation: Normalisation = Normalisation()
    needs_phase: bool = True  # in `final`
    folds: Annotated[int, Meta(ge=2, le=20)] = 4  # of the training speakers, in a spoofing recipe
    primary: Measure = "eer"  # fixed here, so that no one picks the kindest measure afterwards
    speakers_to_split_genders: Count = 200  # training speakers that each gender needs, to have its own models
    speakers_to_normalise: Natural = 0  # with fewer training speakers, a cohort does more harm than good
    dev_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.0  # of the background's speakers, to calibrate on
    augmentation: str | None = None
    compact: bool = False  # keep no statistics; compress the vectors, and training and development features
    borrows: bool = False  # the ready model's UBMs, subspaces and cohorts, for the systems that have them
    outside: dict[str, Outside] = {}  # noqa: RUF012 (msgspec copies it)
    tables: dict[str, dict[str, str]] = {}  # noqa: RUF012 title → row label → system


@dataclass(frozen=True)
class System:
    """One feature and one model type, with the files that they came from."""

    name: str
    feature_path: Path
    feature: AnyFeature
    model_path: Path
    model: AnyModel
    ubm_path: Path | None
    ubm: UbmConfig | None
    ubm_owner: str  # the first system with the same features and UBM config, whose UBM and statistics it uses
    per_speaker: int | None = None

    @property
    def files(self) -> SystemFiles:
        """As a setup in any directory could name them."""
        ubm = {"ubm": str(self.ubm_path.absolute())} if self.ubm_path else {}
        paths = str(self.feature_path.absolute()), str(self.model_path.absolute())
        return SystemFiles(*paths, **ubm, per_speaker=self.per_speaker)

    @property
    def feature_name(self) -> str:
        return self.feature_path.stem

    @property
    def transform(self) -> Transform:
        return (self.ubm or self.model).transform


def with_phase(outside: str) -> str:
    return f"{outside}+phase"


class Setup:
    """A setup file, and every config that it names, read and checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file: SetupFile = load_config(path, SetupFile)
        self.recipe = find_recipe(self.file.recipe)[1]
        self.systems: dict[str, System] = {}
        for name, files in self.file.systems.items():
            self.systems[name] = self._system(name, files)
        self.augmentation = find_config(self.file.augmentation, path) if self.file.augmentation else None
        self.shared_conditions = load_config(self.augmentation, Augmentation).shared if self.augmentation else {}
        self.outside = {name: OutsideSystem(config, path) for name, config in self.file.outside.items()}
        self._check_names()
        for combination in self.combinations(self.systems).values():
            self._check_normalisation(combination)

    def combinations(self, built: dict[str, System]) -> dict[str, Combination]:
        """Every score file to write, of the systems that were built: each alone, the fusions, `mfcc`, `final`."""

        def combination(fusion: Fusion, *, phase: bool = True) -> Combination:
            return self.combination(fusion, [name for name in built if phase or not built[name].feature.uses_phase])

        fusions, final = self.file.fusions, self.file.fusions[FINAL]
        baseline, headline = combination(final, phase=False), combination(final)
        if not baseline.weights or (self.file.needs_phase and baseline.weights.keys() == headline.weights.keys()):
            raise self._refusal(
                f"`{FINAL}` needs a phase system and a magnitude system of non-zero weight "
                f"among those that this corpus allows ({', '.join(built)})"
            )
        whole = (name for name in fusions if name != FINAL and built.keys() >= set(fusions[name].systems))
        alone = {name: Combination({name: 1.0}, self.file.normalisation) for name in built}
        ours = alone | {name: combination(fusions[name]) for name in whole}
        phase = {name: weight for name, weight in headline.weights.items() if name not in baseline.weights}
        for name in self.outside:  # the development trials will weight the two against each other
            ours[name] = Combination({name: 1.0}, Normalisation())
            ours[with_phase(name)] = Combination({name: 1.0} | phase, headline.normalisation)
        for name in self.encoders:
            weights = {name: headline.weights.get(name, 1.0)} | phase
            fusion = Fusion(list(weights), weights=list(weights.values()), normalisation=headline.normalisation)
            ours[with_phase(name)] = combination(fusion)
        return ours | {BASELINE: baseline, FINAL: headline}

    @property
    def encoders(self) -> list[str]:
        return [name for name, system in self.systems.items() if system.model.needs_encoder]

    @property
    def beside_phase(self) -> list[str]:
        """Other people's systems, each of which gets a verdict on what phase adds to it."""
        return [*self.outside, *self.encoders]

    @property
    def portable(self) -> dict[str, Any]:
        """Its file's contents, with paths that hold from any directory."""
        return plain(self.file) | {
            "systems": {name: plain(system.files) for name, system in self.systems.items()},
            "augmentation": self.augmentation and str(self.augmentation.absolute()),
            "outside": {name: plain(system.portable) for name, system in self.outside.items()},
        }

    def combination(self, fusion: Fusion, kept: Collection[str]) -> Combination:
        """Of the fusion's systems that are kept, with weights that sum to 1."""
        shares = {name: share for name, share in zip(fusion.systems, fusion.shares) if share and name in kept}
        weights = {name: round(share / sum(shares.values()), 12) for name, share in shares.items()}
        return Combination(weights, fusion.normalisation or self.file.normalisation)

    def _system(self, name: str, files: SystemFiles) -> System:
        features, model = find_config(files.features, self.path), find_config(files.model, self.path)
        config = load_config(model, AnyModel)
        is_trainable = config.embeds or config.classifies or self.recipe.trains_on_frames or not config.needs_background
        if config.classifies == self.recipe.enrols or not is_trainable:
            raise self._refusal(f"{self.recipe.name} has no stage that trains the type of {model}")
        ubm_path = find_config(files.ubm, self.path) if config.needs_ubm else None
        ubm = load_config(ubm_path, UbmConfig) if ubm_path else None
        owner = next((s.name for s in self.systems.values() if (s.feature_name, s.ubm) == (features.stem, ubm)), name)
        owner = owner if ubm else name
        return System(name, features, load_feature(features), model, config, ubm_path, ubm, owner, files.per_speaker)

    def _check_names(self) -> None:
        file, features = self.file, dict[str, System]()
        for name in (
            *file.systems,
            *file.fusions,
            *file.outside,
            *(system.feature_name for system in self.systems.values()),
        ):
            if not NAME.fullmatch(name) or name in RESERVED:
                rule = f"use letters, digits and _.+- but not {', '.join(sorted(RESERVED))}"
                raise self._refusal(f"'{name}' names a directory, so {rule}")
        names = [*file.systems, *file.fusions, *file.outside, *map(with_phase, self.beside_phase), BASELINE]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise self._refusal(f"the name '{repeated[0]}' is taken (`{BASELINE}` is always `{FINAL}` without phase)")
        if FINAL not in file.fusions:
            raise self._refusal(f"fusions needs one named `{FINAL}`, the headline system")
        for system in self.systems.values():
            if (other := features.setdefault(system.feature_name, system)).feature != system.feature:
                raise self._refusal(f"{system.feature_path} and {other.feature_path} differ but share a name")
        uses = [(name, list(file.systems)) for fusion in file.fusions.values() for name in fusion.systems]
        uses += [(name, names) for table in file.tables.values() for name in table.values()]
        for name, choices in uses:
            if name not in choices:
                raise self._refusal(f"there is no system '{name}'; {suggestion(name, choices)}")

    def _check_normalisation(self, combination: Combination) -> None:
        normalisation = combination.normalisation
        systems = [self.systems[name] for name in combination.weights if name in self.systems]
        if normalisation.method == "zt" and not all(system.model.embeds for system in systems):
            raise self._refusal("ZT-norm needs the cohort scored against itself, which only types that embed do")
        if (
            normalisation.follows_fusion
            and len({(s.model, s.per_speaker) if s.model.embeds else None for s in systems}) > 1
        ):
            raise self._refusal(f"`{normalisation.method}` fuses cohorts, so the systems must share one model config")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")
