"""What experiments of every recipe have in common, which is all that stage 1 needs."""

import itertools
from functools import cached_property
from pathlib import Path

from phasevox.experiment.layout import DEV_SHARED, Layout
from phasevox.experiment.setup import Setup, System
from phasevox.groups import grouped
from phasevox.system.trained import POOLED


class Plan:
    """A setup in a work directory. A subclass reads the corpus there, and says which data each system needs."""

    def __init__(self, setup_path: Path, work: Path) -> None:
        self.setup, self.layout = Setup(setup_path), Layout(work)
        self.recipe, self.systems = self.setup.recipe, self.setup.systems

    @property
    def genders(self) -> list[str]:
        """The groups that get their own models."""
        return [POOLED]

    def sets(self, system: System) -> list[str]:
        """The data sets whose features a system needs."""
        raise NotImplementedError

    def per_speaker(self, system: System, data_set: str) -> int:
        """How many of a speaker's recordings there need the system's features; 0 for all."""
        return 0

    def keeps_statistics(self, system: System) -> bool:
        return system.model.embeds and system.ubm is not None

    def compresses(self, data_set: str) -> bool:
        """Whether its features are compressed even without --compress."""
        return False

    @property
    def settings(self) -> dict[str, dict[str, object]]:
        """Every config, by system."""
        parts = {
            name: {"features": one.feature, "model": one.model, "ubm": one.ubm} for name, one in self.systems.items()
        }
        return {name: {part: config for part, config in configs.items() if config} for name, configs in parts.items()}

    @cached_property
    def fingerprinted(self) -> dict[str, System]:
        """For each set but our own copies of dev, the first system to read its audio, which fingerprints it too."""
        by_feature = grouped(self.systems.values(), lambda system: system.feature_name).values()
        systems = reversed(list(itertools.chain(*by_feature)))
        return {name: system for system in systems for name in self.sets(system) if name != DEV_SHARED}

    def uses(self, directory: Path) -> bool:
        """Whether a feature's or system's subdirectory is not a leftover of pooling or splitting genders before."""
        if directory.name.endswith(("_f", "_m")):
            return self.genders != [POOLED]
        return self.genders == [POOLED] or directory.is_relative_to(self.layout.data)
