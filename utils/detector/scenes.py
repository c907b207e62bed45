"""Training examples for the speech detector: sounds in turn, over a bed of others, through a random filter.

Powers of unrelated sounds add, so a scene is mixed from band powers, at no cost in FFTs.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from sources import Sound

from phasevox.compute import Array
from phasevox.speech.network import BANDS

IN_FRONT = {"speech": 0.44, "simulated": 0.03, "music": 0.32, "noise": 0.12, "tones": 0.04, "hiss": 0.05}
BEHIND = {"music": 0.3, "noise": 0.35, "tones": 0.05, "hiss": 0.3}


class Scenes:
    def __init__(self, sounds: Mapping[str, Sequence[Sound]], rng: np.random.Generator) -> None:
        self.rng = rng
        self.tapes = {kind: Sound(*map(np.concatenate, zip(*listed))) for kind, listed in sounds.items()}

    def batch(self, size: int, frames: int) -> Sound:
        return Sound(*map(np.stack, zip(*(self._scene(frames) for _ in range(size)))))

    def _scene(self, frames: int) -> Sound:
        rng = self.rng
        powers, is_speech = np.zeros((frames, BANDS), np.float32), np.zeros(frames, bool)
        cuts = [0, *np.sort(rng.integers(frames, size=rng.integers(3))), frames]
        quietest = np.inf
        for start, stop in itertools.pairwise(cuts):
            if len(cuts) > 2 and rng.random() < 0.1:  # a pause
                continue
            sound, gain = self._excerpt(IN_FRONT, stop - start), 10 ** rng.normal(0, 0.7)
            powers[start:stop] = gain * sound.powers * self._filter()
            is_speech[start:stop] = sound.is_speech
            quietest = min(quietest, float(powers[start:stop].sum(axis=1).mean()) if sound.is_speech.any() else np.inf)
        if rng.random() < 0.65:
            bed = self._excerpt(BEHIND, frames).powers * self._filter()
            level = quietest if np.isfinite(quietest) else powers.sum(axis=1).mean() + 1e-3
            snr_db = rng.uniform(2, 20) if rng.random() < 0.6 else rng.uniform(20, 55)
            powers += bed * (level * 10 ** (-snr_db / 10) / (bed.sum(axis=1).mean() + 1e-9))
        return Sound(powers, is_speech)

    def _excerpt(self, shares: Mapping[str, float], frames: int) -> Sound:
        tape = self.tapes[list(shares)[np.searchsorted(np.cumsum(list(shares.values())), 0.999 * self.rng.random())]]
        start = self.rng.integers(len(tape.powers) - frames)
        return Sound(tape.powers[start : start + frames], tape.is_speech[start : start + frames])

    def _filter(self) -> Array:
        """Smooth gains, and now and then a small loudspeaker's or a telephone's lack of bass."""
        position, order = np.linspace(0, 1, BANDS), np.arange(1, 6)
        decibels = np.cos(np.pi * np.outer(position, order)) @ self.rng.normal(0, 4 / order)
        if self.rng.random() < 0.25:
            decibels -= self.rng.uniform(100, 400) * np.maximum(self.rng.uniform(0.05, 0.2) - position, 0)
        return (10 ** (decibels / 10)).astype(np.float32)
