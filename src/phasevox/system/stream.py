"""One feature with its trained recogniser and cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from phasevox.compute import Array
from phasevox.features import AnyFeature
from phasevox.features.transforms import Transform
from phasevox.models.gmm_training import Training
from phasevox.system.encoder import Encoder
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import Background, Cohort, Inputs, Recogniser
from phasevox.system.model_types.classifier import Classifier
from phasevox.system.model_types.units import Lexicon
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm, UbmConfig

People = Mapping[str, Sequence[Speech]]  # each one's recordings


@dataclass(frozen=True)
class Stream:
    """One system of a fusion, in memory, whatever its model type."""

    feature: AnyFeature
    config: AnyModel
    recogniser: Recogniser
    ubm: Ubm | None
    cohort: Cohort
    encoder: Encoder | None = None

    @classmethod
    def train(
        cls, feature: AnyFeature, config: AnyModel, ubm_config: UbmConfig | None, lexicon: Lexicon, people: People
    ) -> Stream:
        """As the steps do on files. The people are its cohort too."""
        everyone = [speech for recordings in people.values() for speech in recordings]
        ubm = Ubm.train(ubm_config, everyone, Training()) if ubm_config else None
        encoder = config.encoder() if config.needs_encoder else None
        inputs = {name: _inputs(config, ubm or encoder, recordings) for name, recordings in people.items()}
        recogniser = config.train(Background(list(inputs.values()), ubm, lexicon))
        return cls(feature, config, recogniser, ubm, recogniser.cohort_of(config.cohort_members(inputs)), encoder)

    @property
    def transform(self) -> Transform:
        return (self.ubm or self.config).transform

    @cached_property
    def cohort_cohort(self) -> Array:
        return self.cohort.against_itself()

    def fits(self, model: Array) -> bool:
        first = 0 if self.recogniser.has_fixed_size else 1
        return model.size > 0 and model.shape[first:] == self.cohort.models[0].shape[first:]

    def enroll(self, speakers: Sequence[Sequence[Speech]]) -> tuple[Sequence[Array] | Array, Array]:
        """Each speaker's model, and its scores against the cohort."""
        inputs = [self._inputs(recordings) for recordings in speakers]
        models = self.recogniser.enroll(inputs)
        return models, self.recogniser.against_cohort(inputs, models, self.cohort)

    def score(self, models: Sequence[Array], tests: Sequence[Speech]) -> tuple[Array, Array]:
        """(tests, models) scores, and (tests, cohort)."""
        return self.recogniser.score_with_cohort(models, self._inputs(tests), self.cohort)

    def genuineness(self, recordings: Sequence[Speech]) -> Array:
        """Of a type that classifies."""
        assert isinstance(self.recogniser, Classifier)
        return self.recogniser.genuineness(self._inputs(recordings))

    def with_cohort(self, people: People) -> Stream:
        inputs = {name: self._inputs(recordings) for name, recordings in people.items()}
        return replace(self, cohort=self.recogniser.cohort_of(self.config.cohort_members(inputs, everyone=True)))

    def _inputs(self, recordings: Sequence[Speech]) -> Inputs:
        return _inputs(self.config, self.ubm or self.encoder, recordings)


def _inputs(config: AnyModel, summariser: Ubm | Encoder | None, recordings: Sequence[Speech]) -> Inputs:
    return list(map(summariser.statistics, recordings)) if summariser and config.embeds else recordings
