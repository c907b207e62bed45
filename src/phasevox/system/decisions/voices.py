"""Trying speech against itself: how high one voice can score in these conditions, and whether there are several."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from phasevox.compute import Array
from phasevox.features import AnyFeature
from phasevox.system.decisions.familiarity import Traits
from phasevox.system.decisions.validation import Strangers
from phasevox.system.hearing import Heard
from phasevox.system.speech import Speech
from phasevox.system.trained import TrainedSystem

WINDOW_SECONDS = 1.5
MAX_WINDOWS = 60
MIN_WINDOWS_FOR_VOICES = 4
LEAST_AGREEMENT = 0.35  # of one voice's two most different parts, as a share of the self-score
ONE_VOICE = 4.0  # strangers' deviations between those parts, which leave no doubt


def examined(
    system: TrainedSystem, sides: Sequence[Sequence[Heard]], gender: str, strangers: Strangers | None
) -> list[Traits]:
    """Each side's traits as a whole, with the steady score of every other window against the rest."""
    steady = system.steady_only(gender)
    traits = [Traits.pooled([heard.traits for heard in side]) for side in sides]
    splits = [_splits(steady, side, whole.seconds) for side, whole in zip(sides, traits)]
    if not (pairs := [pair for split in splits for pair in split]):
        return traits
    backend = steady.backend(steady.enroll([[first] for first, _ in pairs], gender), [second for _, second in pairs])
    ends = np.cumsum(list(map(len, splits)))
    scores, reliabilities = (
        np.split(values[:: len(pairs) + 1], ends)
        for values in (backend.scores(steady.combination), backend.reliabilities)
    )
    return [_with_self_score(*side, strangers) for side in zip(traits, scores, reliabilities)]


def _splits(steady: TrainedSystem, recordings: Sequence[Heard], seconds: float) -> list[tuple[Heard, Heard]]:
    """The even windows against the odd; then, if there are enough, the two most different parts."""
    speech = _joined(steady, recordings)
    numbers, count = _windows(speech)

    def part(windows: Array) -> Heard:
        masks = {feature: np.isin(numbers[feature], windows) for feature in speech}
        return Heard.of({feature: Speech(whole.static, masks[feature]) for feature, whole in speech.items()})

    pairs = [(part(np.arange(0, count, 2)), part(np.arange(1, count, 2)))]
    if count >= MIN_WINDOWS_FOR_VOICES and seconds >= MIN_WINDOWS_FOR_VOICES * WINDOW_SECONDS:
        position = _along_main_difference(speech, numbers, count)
        order, cut = np.argsort(position), np.clip(np.sum(position < 0), 2, count - 2)
        pairs.append((part(order[:cut]), part(order[cut:])))
    return pairs if all(heard.seconds for pair in pairs for heard in pair) else []


def _with_self_score(traits: Traits, scores: Array, reliabilities: Array, strangers: Strangers | None) -> Traits:
    """scores, reliabilities : of its splits."""
    if not len(scores):
        return traits
    centre, plainly_one = (strangers.mean, ONE_VOICE * strangers.deviation) if strangers else (0, np.inf)
    mixed, apart = (scores[[0, -1]] - centre).tolist()
    if apart > plainly_one:  # then a far higher self-score only shows that the recording repeats itself
        mixed = min(mixed, apart / LEAST_AGREEMENT)
    return dataclasses.replace(
        traits,
        self_score=centre + mixed,
        self_reliability=float(reliabilities[0]),
        has_several_voices=mixed > 0 and apart < min(LEAST_AGREEMENT * mixed, plainly_one),
    )


def _joined(system: TrainedSystem, recordings: Sequence[Heard]) -> dict[AnyFeature, Speech]:
    """End to end, each less its own mean where the stream would remove that."""
    (streams,), joined = system.streams.values(), {}
    for stream in streams.values():
        pieces = [heard.speech[stream.feature] for heard in recordings]
        statics = [piece.static for piece in pieces]
        if stream.transform.removes_channel:
            statics = [piece.static - piece.static[piece.is_speech].mean(axis=0) for piece in pieces]
        joined[stream.feature] = Speech(np.vstack(statics), np.concatenate([piece.is_speech for piece in pieces]))
    return joined


def _windows(speech: dict[AnyFeature, Speech]) -> tuple[dict[AnyFeature, Array], int]:
    """For each feature, the window that each frame is in, or −1; and how many there are. They hold only speech."""
    first = next(iter(speech))
    times = np.flatnonzero(speech[first].is_speech) * first.shift_seconds
    count = 2 * max(1, round(len(times) * first.shift_seconds / (2 * WINDOW_SECONDS)))
    size, count = max(1, len(times) // count), min(count, MAX_WINDOWS)
    starts = np.linspace(0, len(times) - size, count).astype(int)
    edges = np.column_stack([times[starts], times[starts + size - 1] + first.shift_seconds / 2]).ravel()
    numbers = {}
    for feature, stream in speech.items():
        passed = np.searchsorted(edges, np.arange(len(stream.is_speech)) * feature.shift_seconds, "right")
        numbers[feature] = np.where(stream.is_speech & (passed % 2 == 1), passed // 2, -1)
    return numbers, count


def _along_main_difference(speech: dict[AnyFeature, Speech], numbers: dict[AnyFeature, Array], count: int) -> Array:
    """Each window's place on the first principal axis of their mean features, less the first, which is the level."""
    means = []
    for feature, stream in speech.items():
        frames = stream.static[stream.is_speech, 1:]
        standard = (frames - frames.mean(axis=0)) / np.maximum(frames.std(axis=0), 1e-6)
        members = (numbers[feature][stream.is_speech] == np.arange(count)[:, None]).astype(np.float32)
        means.append(members @ standard / np.maximum(members.sum(axis=1, keepdims=True), 1))
    centred = np.hstack(means) - np.hstack(means).mean(axis=0)
    return np.linalg.eigh(centred @ centred.T)[1][:, -1]
