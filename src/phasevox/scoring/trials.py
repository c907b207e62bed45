"""Lists of (model, test) pairs, held as integers so that millions of them stay small."""

import itertools
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array


@dataclass(frozen=True)
class Pairs:
    """Distinct (model, test) pairs, sorted by model and then test, whatever order they came in."""

    models: list[str]  # sorted
    tests: list[str]  # sorted
    model: Array  # (pairs,) index into `models`
    test: Array  # (pairs,) index into `tests`

    def __len__(self) -> int:
        return len(self.model)

    def name(self, pair: int) -> str:
        return f"{self.models[self.model[pair]]} {self.tests[self.test[pair]]}"

    def same_as(self, other: Pairs) -> bool:
        same_names = self.models == other.models and self.tests == other.tests
        return same_names and np.array_equal(self.model, other.model) and np.array_equal(self.test, other.test)

    def find(self, wanted: Pairs) -> Array:
        """Where each wanted pair is in this list; −1 where it is absent."""
        if self.same_as(wanted):
            return np.arange(len(self), dtype=np.int32)
        model = positions(wanted.models, self.models)[wanted.model]
        test = positions(wanted.tests, self.tests)[wanted.test]
        keys = self.model.astype(np.int64) * len(self.tests) + self.test
        wanted_keys = model * len(self.tests) + test
        at = np.minimum(np.searchsorted(keys, wanted_keys), len(keys) - 1)
        return np.where((model >= 0) & (test >= 0) & (keys[at] == wanted_keys), at, -1)


@dataclass(frozen=True)
class Trials(Pairs):
    is_target: Array  # (pairs,)

    def where(self, mask: Array) -> Trials:
        """Some of the trials, with only the names that they use."""
        if mask.all():
            return self
        (models, model), (tests, test) = _used(self.models, self.model[mask]), _used(self.tests, self.test[mask])
        return Trials(models, tests, model, test, self.is_target[mask])

    def renamed(self, models: list[str], tests: list[str]) -> Trials:
        """With a new name for each, and in order again."""
        if (models, tests) == (self.models, self.tests):
            return self
        model, test = positions(models, sorted(models))[self.model], positions(tests, sorted(tests))[self.test]
        order = np.lexsort((test, model))
        return Trials(sorted(models), sorted(tests), model[order], test[order], self.is_target[order])


def _used(names: list[str], codes: Array) -> tuple[list[str], Array]:
    used = np.bincount(codes, minlength=len(names)) > 0
    return list(itertools.compress(names, used)), (np.cumsum(used, dtype=np.int32) - 1)[codes]


def positions(wanted: list[str], names: list[str]) -> Array:
    """The index in `names` of each wanted name; −1 where it is absent."""
    index = {name: position for position, name in enumerate(names)}
    return np.array([index.get(name, -1) for name in wanted], np.int64)
