"""Where the scripts and configs that come with the library are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
READY_MODEL = PACKAGE / "store/ready.phasevox"
READY_TITLE = "The ready model"  # how that of any release starts
RECIPE_FILE = "recipe.yaml"


def installed_root() -> Path:
    """The directory that holds steps/, utils/ and conf/: inside the wheel, or else the checkout."""
    return PACKAGE / "recipes" if (PACKAGE / "recipes/steps").is_dir() else PACKAGE.parents[1]


def root() -> Path:
    """The same, or the copied recipe whose script is running."""
    return Path(os.environ.get("PHASEVOX_ROOT") or installed_root())


def recipe_directories() -> list[Path]:
    """Ours, and last any copied recipe whose script is running."""
    files = (*sorted(installed_root().glob(f"egs/*/{RECIPE_FILE}")), *root().glob(RECIPE_FILE))
    return [file.parent for file in files]


def local_or_shipped(config: Path) -> Path:
    """A relative path that is not here, such as conf/mfdp.yaml, may be one of ours."""
    return root() / config if not config.exists() and (root() / config).exists() else config
