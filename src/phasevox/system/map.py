"""GMM-UBM (Reynolds, Quatieri and Dunn, 2000): a speaker is the UBM with its means adapted by MAP."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasevox.compute import Array, blocks
from phasevox.models.gmm_training import Training, adapt_means
from phasevox.models.statistics import accumulate
from phasevox.settings import Count, Positive, Settings
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm

VALUES_AT_ONCE = 2**22  # frames × speakers, or frames × Gaussians


class MapConfig(Settings, frozen=True, tag_field="type", tag="map"):
    relevance: Positive = 8.0
    top_gaussians: Count = 5


@dataclass(frozen=True)
class MapRecogniser:
    config: MapConfig
    ubm: Ubm

    def enroll(self, utterances: Sequence[Speech], training: Training) -> Array:
        """A speaker's model: how far each mean moved, in the UBM's standard deviations."""
        gmm, frames = self.ubm.gmm, np.vstack([utterance.frames(self.ubm.transform) for utterance in utterances])
        adapted = adapt_means(gmm, accumulate(gmm, frames, second_order=False), self.config.relevance)
        return (adapted.means - gmm.means) / np.sqrt(gmm.variances)

    def score(self, speakers: Sequence[Array], utterances: Sequence[Speech]) -> Array:
        """(utterances, speakers): the mean over frames of ln p(x | speaker) − ln p(x | UBM)."""
        moves = np.stack(speakers, axis=2, dtype=np.float32)
        own = [utterance.frames(self.ubm.transform) for utterance in utterances]
        frames, lengths = np.vstack(own), np.array([len(one) for one in own])
        owner, totals = np.repeat(np.arange(len(own)), lengths), np.zeros((len(own), len(speakers)))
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
            rows, own = pairs // top, moves[gaussian]
            z = ((frames[rows] - gmm.means[gaussian]) / np.sqrt(gmm.variances[gaussian])).astype(np.float32)
            exponents = np.clip(z @ own - 0.5 * (own * own).sum(axis=0), -80, 80)  # float32's range
            ratios[rows] += shares[pairs, None] * np.exp(exponents)
        return np.log(ratios)
