"""Lists of (model, test) pairs, held as integers so that millions of them stay small."""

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

    def find(self, wanted: "Pairs") -> Array:
        """Where each wanted pair is in this list; −1 where it is absent."""
        model = positions(wanted.models, self.models)[wanted.model]
        test = positions(wanted.tests, self.tests)[wanted.test]
        keys = self.model.astype(np.int64) * len(self.tests) + self.test
        wanted_keys = model * len(self.tests) + test
        at = np.minimum(np.searchsorted(keys, wanted_keys), len(keys) - 1)
        return np.where((model >= 0) & (test >= 0) & (keys[at] == wanted_keys), at, -1)


@dataclass(frozen=True)
class Trials(Pairs):
    is_target: Array  # (pairs,)

    def where(self, mask: Array) -> "Trials":
        """Some of the trials, with only the names that they use."""
        (models, model), (tests, test) = (
            np.unique(codes[mask], return_inverse=True) for codes in (self.model, self.test)
        )
        return Trials(
            [self.models[m] for m in models], [self.tests[t] for t in tests], model, test, self.is_target[mask]
        )


def positions(wanted: list[str], names: list[str]) -> Array:
    """The index in `names` of each wanted name; −1 where it is absent."""
    index = {name: position for position, name in enumerate(names)}
    return np.array([index.get(name, -1) for name in wanted], np.int64)
