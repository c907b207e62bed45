"""What every feature type has, and what a new one must add."""

from typing import Annotated, ClassVar

from msgspec import Meta

from phasevox.compute import Array
from phasevox.dsp.framing import Frames, Grid
from phasevox.settings import Settings
from phasevox.speech import DetectorName
from phasevox.speech.energy import Vad


class Feature(Settings, frozen=True, tag_field="type"):
    """A feature type's settings and arithmetic. A subclass's `tag` is its `type:` in a config."""

    uses_phase: ClassVar[bool] = False

    sample_rate: Annotated[int, Meta(ge=1000, le=192000)] = 16000
    grid: Grid = Grid()
    vad: Vad | DetectorName = Vad()

    @property
    def reach(self) -> int:
        """How many samples to either side of a frame's centre `compute` looks at."""
        raise NotImplementedError

    @property
    def shift_seconds(self) -> float:
        return self.grid.shift(self.sample_rate) / self.sample_rate

    def seconds(self, is_speech: Array) -> float:
        return int(is_speech.sum()) * self.shift_seconds

    def compute(self, frames: Frames) -> Array:
        """The (frames.count, dimensions) static features of one block."""
        raise NotImplementedError
