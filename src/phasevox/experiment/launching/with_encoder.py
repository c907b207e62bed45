"""--encoder: a setup with a pretrained encoder as one more stream, written where the user can read it."""

from pathlib import Path

import yaml

from phasevox.engine.config import find_config
from phasevox.engine.provenance import plain, write_atomically
from phasevox.errors import InputError
from phasevox.experiment.layout import FINAL
from phasevox.experiment.setup import Fusion, Setup
from phasevox.scoring.normalisation import Normalisation
from phasevox.stages.statistics import checked_encoder
from phasevox.system.model_types.encoder import FEATURES, NAME, SHARE


def write_with_encoder(setup: Setup, file: Path, path: Path) -> None:
    """path : of the new setup. The encoder's model config goes beside it."""
    if NAME in (*setup.systems, *setup.outside, *setup.file.fusions):
        raise InputError(f"{setup.path}: already has a system named `{NAME}`; rename it, or leave out --encoder")
    _, config = checked_encoder(file, features := find_config(FEATURES, setup.path))

    final, content = setup.file.fusions[FINAL], setup.portable
    weights = [round((1 - SHARE) * share / sum(final.shares), 6) for share in final.shares]
    needs_one_cohort = (final.normalisation or setup.file.normalisation).follows_fusion
    normalisation = Normalisation("s") if needs_one_cohort else final.normalisation
    fusion = Fusion([*final.systems, NAME], weights=[*weights, SHARE], normalisation=normalisation)
    content["systems"][NAME] = {"features": str(features.absolute()), "model": f"{NAME}.yaml"}
    content["fusions"][FINAL] = plain(fusion)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.with_name(f"{NAME}.yaml"), yaml.safe_dump(plain(config)).encode())
    write_atomically(path, yaml.safe_dump(content, sort_keys=False).encode())
