"""What a recipe declares of itself, in the recipe.yaml beside its run.sh. The library knows none by name."""

from pathlib import Path
from typing import Literal

from phasevox.engine.config import load_config
from phasevox.errors import InputError, suggestion
from phasevox.installation import RECIPE_FILE, recipe_directories
from phasevox.settings import Count, Settings

# How a corpus is made into trials: everyone against everyone in wideband sessions, or calls of the same gender.
# Or there are none, and each recording is genuine or spoofed.
Protocol = Literal["identification", "verification", "spoofing"]


class Recipe(Settings, frozen=True):
    """No key has a default, so that a new recipe never gets another's ways unasked."""

    name: str
    protocol: Protocol
    sample_rate: Count  # that it is made for
    default_corpus: str
    trains_on_frames: bool  # its run.sh calls train_hmm
    splits_genders: bool  # where each has enough training speakers
    enrolled_are_cohort: bool  # of each other's GMMs and HMMs, where the corpus allows
    tables: list[Literal["by_condition", "by_system", "best_weights", "by_weight"]]  # that open its report
    illustrations: list[Literal["relative_phase"]]

    @property
    def enrols(self) -> bool:
        return self.protocol != "spoofing"


def read_recipe(directory: Path) -> Recipe:
    return load_config(directory / RECIPE_FILE, Recipe)


def known_recipes() -> dict[str, tuple[Path, Recipe]]:
    """Each with its directory."""
    found = ((directory, read_recipe(directory)) for directory in recipe_directories())
    return {recipe.name: (directory, recipe) for directory, recipe in found}


def find_recipe(name: str) -> tuple[Path, Recipe]:
    if name not in (recipes := known_recipes()):
        raise InputError(f"there is no recipe '{name}'; {suggestion(name, recipes)}")
    return recipes[name]
