"""The 2009 paper's HMM recogniser: speaker-independent units, adapted to each speaker."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.errors import InputError, some
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm, MixtureBank
from phasevox.models.gmm_training import Training
from phasevox.models.hmm import Hmm, Transcribed
from phasevox.models.hmm_training import HmmTraining, adapt_hmm, train_hmm
from phasevox.settings import Count, Natural, Positive
from phasevox.system.model_types.base import Background, ModelType, Parameters, Recogniser
from phasevox.system.model_types.units import Units
from phasevox.system.speech import Speech

MAX_ALIGNED_FRAMES = 6000  # a transcript's trellis grows with the square of its length


class HmmConfig(HmmTraining, ModelType, frozen=True, tag_field="type", tag="hmm"):
    needs_transcripts = needs_background = True
    transform: Transform = Transform(deltas=1, speech_only=False)
    max_frames: Count = 300_000  # of training speech
    seed: Natural = 0  # chooses that speech
    relevance: Positive = 3.0
    decoding: Literal["shared", "exact"] = "shared"

    def __post_init__(self) -> None:
        if self.transform.speech_only:
            raise InputError("an HMM aligns every frame, so transform needs `speech_only: false`")

    def train(self, background: Background) -> HmmRecogniser:
        utterances, training = self._alignable(background), background.training
        if not utterances:
            causes = some(sorted(set(training.left_out.values())))
            raise InputError(f"none of the {len(training.left_out)} utterances can be aligned ({causes})")
        units = Units.of((utterance.text for utterance in utterances), background.lexicon)
        data = [(utterance.frames(self.transform), units.network(utterance.text)) for utterance in utterances]
        return HmmRecogniser(self, units, train_hmm(data, len(units.names), self, training, background.threads))

    def load(self, parameters: Parameters) -> HmmRecogniser:
        stay, *states = parameters.matrices.values()
        units = Units(list(parameters.units), parameters.lexicon)
        return HmmRecogniser(self, units, Hmm(stay, list(map(Gmm.from_matrix, states))))

    def _alignable(self, background: Background) -> list[Speech]:
        """Up to `max_frames` of speech, drawn at random."""
        places = [(recordings, number) for recordings in background.speakers for number in range(len(recordings))]
        chosen, frames, any_units = [], 0, Units.of([], background.lexicon)
        for index in np.random.default_rng(self.seed).permutation(len(places)).tolist():
            speech = operator.getitem(*places[index])
            if cause := cannot_align(speech, any_units, self.states):
                background.training.left_out[index] = cause
                continue
            chosen.append(speech)
            if (frames := frames + len(speech.static)) >= self.max_frames:
                break
        return chosen


def cannot_align(utterance: Speech, units: Units, states: int) -> str | None:
    """Why an utterance's transcript is of no use, if it is not."""
    if not utterance.text:
        return "it has no transcript"
    if len(utterance.static) > MAX_ALIGNED_FRAMES:
        return f"it is longer than {MAX_ALIGNED_FRAMES} frames"
    if len(utterance.static) < units.network(utterance.text).shortest(states):
        return "it is too short for its transcript"
    return None


@dataclass(frozen=True)
class HmmRecogniser(Recogniser):
    config: HmmConfig
    units: Units
    prior: Hmm

    @property
    def parameters(self) -> Parameters:
        names = (f"{unit}.{state}" for unit in self.units.names for state in range(self.config.states))
        states = {name: state.as_matrix() for name, state in zip(names, self.prior.states)}
        return Parameters({"stay": self.prior.stay} | states, units=self.units.names, lexicon=self.units.lexicon)

    def summary(self, config: object) -> str:
        return f"the HMMs have {len(self.units.names) - 2} units and {self.prior.bank.bounds[-1]} Gaussians"

    def model_of(self, utterances: Sequence[Speech], training: Training) -> Array:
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
