"""Types that tell genuine speech from spoofed. Their background is two groups of recordings, the genuine first."""

from phasevox.compute import Array
from phasevox.system.model_types.base import Inputs, ModelType, Recogniser


class ClassifierType(ModelType):
    """A subclass adds `train` and `load`."""

    __slots__ = ()
    needs_background = classifies = True


class Classifier(Recogniser):
    def genuineness(self, recordings: Inputs) -> Array:
        """A score for each; higher is more genuine."""
        raise NotImplementedError
