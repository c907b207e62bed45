"""Types that turn a UBM's statistics into vectors, so that a trial's score is a dot product."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.groups import in_turn
from phasevox.models.gmm_training import Training
from phasevox.models.jfa_training import Speakers
from phasevox.system.model_types.base import Background, Cohort, Inputs, ModelType, Recogniser


class Embedder(Recogniser):
    """A subclass adds `enroll` and `embed_tests`. Its cohort is of single recordings."""

    @property
    def ranks(self) -> dict[str, int]:
        """By the config's keys."""
        return {}

    def summary(self, config: object) -> str:
        sizes = " and ".join(f"{key.replace('_', ' ')} {rank}" for key, rank in self.ranks.items())
        wanted = [getattr(config, key) for key in self.ranks]
        capped = f", capped by the data (from {' and '.join(map(str, wanted))})"
        return f"the model has {sizes or 'no ranks'}{capped * (list(self.ranks.values()) != wanted)}"

    def enroll(self, speakers: Iterable[Inputs]) -> Array:
        """A row for each speaker, from the statistics of their recordings."""
        raise NotImplementedError

    def embed_tests(self, recordings: Iterable[Array]) -> Array:
        raise NotImplementedError

    def cohort_of(self, members: Sequence[tuple[str, Inputs]]) -> Cohort:
        tests = self.embed_tests(recording for _, (recording,) in members)
        return super().cohort_of(members)._replace(tests=tests)

    def against_cohort(self, speakers: Sequence[Inputs], models: Sequence[Array] | Array, cohort: Cohort) -> Array:
        return np.asarray(models) @ np.asarray(cohort.tests).T

    def score_with_cohort(self, models: Sequence[Array], tests: Inputs, cohort: Cohort) -> tuple[Array, Array]:
        vectors = self.embed_tests(tests)
        return vectors @ np.array(models).T, vectors @ np.asarray(cohort.models).T


class EmbeddingType(ModelType):
    """A subclass adds `fit` and `load`."""

    __slots__ = ()
    needs_ubm = needs_background = embeds = True
    needs_repeats: ClassVar[bool] = True  # several recordings of some speaker
    cohort_size: int
    seed: int

    def fit(self, speakers: Speakers, deviations: Array, training: Training) -> Embedder:
        """deviations : the UBM's (C, D) standard deviations. Ranks are capped by what the data spans."""
        raise NotImplementedError

    def train(self, background: Background) -> Embedder:
        sizes = list(map(len, background.speakers))
        if len(sizes) < 2 or (self.needs_repeats and max(sizes) < 2):
            raise InputError(
                f"training needs two or more speakers, some with several recordings, but there are {sum(sizes)} "
                f"recordings of {len(sizes)} speakers; give more background speech"
            )
        assert background.ubm
        return self.fit(background.speakers, np.sqrt(background.ubm.gmm.variances), background.training)

    def cohort_members[T](
        self, people: Mapping[str, Sequence[T]], *, everyone: bool = False
    ) -> list[tuple[str, list[T]]]:
        """Spread as evenly over the speakers as their numbers of recordings allow."""
        names, rng = list(people), np.random.default_rng(self.seed)
        size = None if everyone else self.cohort_size
        shuffled = [
            [(speaker, number) for number in rng.permutation(len(people[names[speaker]]))[:size].tolist()]
            for speaker in rng.permutation(len(names)).tolist()
        ]
        chosen = sorted(itertools.islice(in_turn(shuffled), size))
        return [(names[speaker], [people[names[speaker]][number]]) for speaker, number in chosen]
