"""What a recogniser is given of an utterance, and how training data is sampled from many."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from phasevox.compute import Array
from phasevox.features.transforms import Transform


class Speech(NamedTuple):
    static: Array  # (frames, dimensions)
    is_speech: Array  # (frames,)
    text: str = ""  # the transcript, if there is one

    def frames(self, transform: Transform) -> Array:
        return transform.apply(self.static, self.is_speech)


def sample_frames(utterances: Iterable[Array], most: int, seed: int) -> Array:
    """At most `most` frames, drawn evenly from a stream of any length and kept in their order."""
    rng = np.random.default_rng(seed)
    kept: list[tuple[Array, Array]] = []  # each frame has a random key, and the lowest keys win
    held, cut = 0, 1.0

    def lowest() -> tuple[Array, Array]:
        keys, frames = map(np.concatenate, zip(*kept))
        chosen = np.sort(np.argpartition(keys, most)[:most]) if len(keys) > most else slice(None)
        return keys[chosen], frames[chosen]

    for frames in utterances:
        keys = rng.random(len(frames))
        kept.append((keys[keys < cut], frames[keys < cut]))
        held += len(kept[-1][0])
        if held > 1.3 * most:
            kept, held = [lowest()], most
            cut = kept[0][0].max()
    return lowest()[1]
