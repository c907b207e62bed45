"""The 2009 paper's HMM recogniser: speaker-independent units, adapted to each speaker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.errors import InputError
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm, MixtureBank
from phasevox.models.gmm_training import Training
from phasevox.models.hmm import Hmm, Transcribed
from phasevox.models.hmm_training import HmmTraining, adapt_hmm, train_hmm
from phasevox.settings import Count, Natural, Positive
from phasevox.system.speech import Speech
from phasevox.system.units import Lexicon, Units

MAX_ALIGNED_FRAMES = 6000  # a transcript's trellis grows with the square of its length

T = TypeVar("T")


class HmmConfig(HmmTraining, frozen=True, tag_field="type", tag="hmm"):
    transform: Transform = Transform(deltas=1, speech_only=False)
    max_frames: Count = 300_000  # of training speech
    seed: Natural = 0  # chooses that speech
    relevance: Positive = 3.0
    decoding: Literal["shared", "exact"] = "shared"

    def __post_init__(self) -> None:
        if self.transform.speech_only:
            raise InputError("an HMM aligns every frame, so transform needs `speech_only: false`")


def cannot_align(utterance: Speech, units: Units, states: int) -> str | None:
    """Why an utterance's transcript is of no use, if it is not."""
    if not utterance.text:
        return "it has no transcript"
    if len(utterance.static) > MAX_ALIGNED_FRAMES:
        return f"it is longer than {MAX_ALIGNED_FRAMES} frames"
    if len(utterance.static) < units.network(utterance.text).shortest(states):
        return "it is too short for its transcript"
    return None


def alignable(
    items: Sequence[T], read: Callable[[T], Speech], config: HmmConfig, lexicon: Lexicon
) -> tuple[list[Speech], dict[int, str]]:
    """Up to `max_frames` of speech to train on, drawn at random; and why each item that was passed over is no use."""
    chosen, left_out = [], {}
    frames, any_units = 0, Units.of([], lexicon)
    for index in np.random.default_rng(config.seed).permutation(len(items)).tolist():
        speech = read(items[index])
        if cause := cannot_align(speech, any_units, config.states):
            left_out[index] = cause
            continue
        chosen.append(speech)
        if (frames := frames + len(speech.static)) >= config.max_frames:
            break
    return chosen, left_out


@dataclass(frozen=True)
class HmmRecogniser:
    config: HmmConfig
    units: Units
    prior: Hmm

    @classmethod
    def train(
        cls, config: HmmConfig, utterances: Sequence[Speech], lexicon: Lexicon, training: Training, threads: int = 1
    ) -> "HmmRecogniser":
        """From utterances that can all be aligned."""
        units = Units.of((utterance.text for utterance in utterances), lexicon)
        data = [(utterance.frames(config.transform), units.network(utterance.text)) for utterance in utterances]
        return cls(config, units, train_hmm(data, len(units.names), config, training, threads))

    def enroll(self, utterances: Sequence[Speech], training: Training) -> Array:
        """A speaker's model: the adapted means of every Gaussian."""
        data = list(self._transcribed(utterances, training))
        return adapt_hmm(self.prior, data, self.config.relevance).means if data else self.prior.means

    def score(self, speakers: Sequence[Array], utterances: Sequence[Speech]) -> Array:
        """(utterances, speakers): the mean log-likelihood of a speech frame, decoded over a free loop."""
        totals = np.zeros((len(utterances), len(speakers)))
        rescore = self._exact if self.config.decoding == "exact" else self._shared
        rescore(np.array(speakers), list(self._pieces(utterances)), totals)
        return totals / [[utterance.is_speech.sum()] for utterance in utterances]

    def _exact(self, speakers: Array, pieces: Iterable[tuple[int, Array, Array]], totals: Array) -> None:
        """Each speaker's own best path."""
        for speaker, means in enumerate(speakers):
            hmm = self.prior.with_means(means)
            for utterance, frames, is_speech in pieces:
                totals[utterance, speaker] += hmm.align(frames)[1][is_speech].sum(dtype=np.float64)

    def _shared(self, speakers: Array, pieces: Iterable[tuple[int, Array, Array]], totals: Array) -> None:
        """The speaker-independent best path for all: a frame then meets one state of each speaker."""
        aligned = [
            (np.full(is_speech.sum(), utterance), frames[is_speech], self.prior.align(frames)[0][is_speech])
            for utterance, frames, is_speech in pieces
        ]
        owner, frames, path = map(np.concatenate, zip(*aligned))
        count, bounds = len(speakers), self.prior.bank.bounds
        for index in np.unique(path):
            state, rows = self.prior.states[index], np.flatnonzero(path == index)
            means = speakers[:, bounds[index] : bounds[index + 1]].reshape(-1, state.dimension)
            every = Gmm(np.tile(state.weights, count), means, np.tile(state.variances, (count, 1)))
            bank = MixtureBank(every, [state.size] * count)
            for block in blocks(len(rows), MAX_ALIGNED_FRAMES):
                owners, starts = np.unique(owner[rows[block]], return_index=True)
                likelihoods = bank.log_likelihoods(frames[rows[block]])
                totals[owners] += np.add.reduceat(likelihoods, starts, axis=1, dtype=np.float64).T

    def _pieces(self, utterances: Sequence[Speech]) -> Iterator[tuple[int, Array, Array]]:
        """Stretches short enough to decode: their utterance's number, frames and speech decisions."""
        for number, utterance in enumerate(utterances):
            frames = utterance.frames(self.config.transform)
            for block in blocks(len(frames), MAX_ALIGNED_FRAMES):
                yield number, frames[block], utterance.is_speech[block]

    def _transcribed(self, utterances: Sequence[Speech], training: Training) -> Iterator[Transcribed]:
        for utterance in utterances:
            if cause := cannot_align(utterance, self.units, self.config.states):
                training.repairs[f"utterances adapted to over the free loop, because {cause}"] += 1
                pieces = (frames for _, frames, _ in self._pieces([utterance]))
                yield from ((frames, self.prior.free_loop) for frames in pieces if len(frames) >= self.config.states)
            else:
                yield utterance.frames(self.config.transform), self.units.network(utterance.text)
