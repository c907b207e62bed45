"""GMM-UBM (Reynolds, Quatieri and Dunn, 2000): a speaker is the UBM with its means adapted by MAP."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.models.gmm_training import Training, adapt_means
from phasevox.models.statistics import accumulate
from phasevox.settings import Count, Positive, Settings
from phasevox.system.model_types.base import ModelType, Parameters, Recogniser
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm

VALUES_AT_ONCE = 2**22  # frames × speakers, or frames × Gaussians


class MapConfig(Settings, ModelType, frozen=True, tag_field="type", tag="map"):
    needs_ubm = True
    relevance: Positive = 8.0
    top_gaussians: Count = 5

    def load(self, parameters: Parameters) -> MapRecogniser:
        assert parameters.ubm
        return MapRecogniser(self, parameters.ubm)


@dataclass(frozen=True)
class MapRecogniser(Recogniser):
    config: MapConfig
    ubm: Ubm

    def model_of(self, utterances: Sequence[Speech], training: Training) -> Array:
        """A speaker's model: how far each mean moved, in the UBM's standard deviations."""
        gmm, frames = self.ubm.gmm, np.vstack([utterance.frames(self.ubm.transform) for utterance in utterances])
        adapted = adapt_means(gmm, accumulate(gmm, frames, second_order=False), self.config.relevance)
        return (adapted.means - gmm.means) / np.sqrt(gmm.variances)

    def score(self, speakers: Sequence[Array], utterances: Sequence[Speech]) -> Array:
        """(utterances, speakers): the mean over frames of ln p(x | speaker) − ln p(x | UBM)."""
        moves = np.stack(speakers, axis=2, dtype=np.float32)
        pieces = [utterance.frames(self.ubm.transform) for utterance in utterances]
        frames, lengths = np.vstack(pieces), np.array(list(map(len, pieces)))
        owner = np.repeat(np.arange(len(pieces)), lengths)
        totals = np.zeros((len(pieces), len(speakers)))
        for block in blocks(len(frames), max(1, VALUES_AT_ONCE // max(len(speakers), len(moves)))):
            owners, starts = np.unique(owner[block], return_index=True)
            totals[owners] += np.add.reduceat(self._log_ratios(frames[block], moves), starts, dtype=np.float64)
        return totals / lengths[:, None]

    def _log_ratios(self, frames: Array, moves: Array) -> Array:
        """ln Σc γc·exp(δc·zc − ½|δc|²) over each frame's likeliest Gaussians, with zc = (x − μc)/σc."""
        gmm = self.ubm.gmm
        posteriors = np.ascontiguousarray(gmm.bank.evaluate(gmm.bank.powers(frames), slice(0, 1))[0].T)
        top = min(self.config.top_gaussians, gmm.size)
        chosen = np.argpartition(posteriors, -top, axis=1)[:, -top:]
        shares = np.take_along_axis(posteriors, chosen, axis=1)
        shares, order = (shares / shares.sum(axis=1, keepdims=True)).ravel(), np.argsort(chosen, axis=None)
        gaussians, starts = np.unique(chosen.ravel()[order], return_index=True)
        ratios = np.zeros((len(frames), moves.shape[2]), np.float32)
        for gaussian, pairs in zip(gaussians, np.split(order, starts[1:])):
            rows, delta = pairs // top, moves[gaussian]
            z = ((frames[rows] - gmm.means[gaussian]) / np.sqrt(gmm.variances[gaussian])).astype(np.float32)
            exponents = np.clip(z @ delta - 0.5 * (delta * delta).sum(axis=0), -80, 80)  # float32's range
            ratios[rows] += shares[pairs, None] * np.exp(exponents)
        return np.log(ratios)
