"""Joint factor analysis: recording h of a speaker has the supervector m + V·y + D·z + U·xₕ.

Units are whitened, as in `subspace`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.models.subspace import Subspace, per_gaussian

TOLERANCE = 3e-3  # of the enrolment's residual, relative to where it starts
MAX_SOLVER_STEPS = 100


@dataclass(frozen=True)
class Recordings:
    """The statistics of some speakers' recordings, each speaker's rows together."""

    counts: Array  # (H, C)
    first: Array  # (H, C·D)
    sizes: Array  # (speakers,) how many rows each has

    @classmethod
    def of(cls, speakers: Sequence[Sequence[Array]], deviations: Array) -> Recordings:
        """From one (C, 1 + D) matrix [N | F] per recording, and the UBM's (C, D) standard deviations."""
        recordings, shape = (
            [recording for speaker in speakers for recording in speaker],
            (len(deviations), 1 + deviations.shape[1]),
        )
        if not all(map(len, speakers)) or any(np.shape(recording) != shape for recording in recordings):
            raise InputError(f"a speaker is a list of recordings, and a recording is statistics of shape {shape}")
        stacked = np.array(recordings, np.float32)
        first = (stacked[:, :, 1:] / deviations.astype(np.float32)).reshape(len(stacked), -1)
        return cls(stacked[:, :, 0].copy(), first, np.array([len(speaker) for speaker in speakers]))

    @cached_property
    def rows(self) -> list[slice]:
        return [slice(stop - size, stop) for size, stop in zip(self.sizes, np.cumsum(self.sizes))]

    def pooled(self, per_recording: Array) -> Array:
        """Sum over each speaker's recordings."""
        return np.array([per_recording[rows].sum(axis=0) for rows in self.rows])

    def spread(self, per_speaker: Array) -> Array:
        """Repeat for each speaker's recordings."""
        return np.repeat(per_speaker, self.sizes, axis=0)


def residual_gain(residual: Array, counts: Array) -> Array:
    """D/(1 + N·D²): times the statistics that V and U leave, it is the posterior mean of z."""
    return residual / (1 + per_gaussian(counts, np.tile(residual**2, (len(counts), 1))))


@dataclass(frozen=True)
class Jfa:
    voices: Subspace  # V
    channels: Subspace  # U
    residual: Array  # the diagonal of D, (C·D,)

    @cached_property
    def _both(self) -> Subspace:
        return Subspace(np.vstack([self.voices.basis, self.channels.basis]), self.voices.gaussians)

    def offsets(self, recordings: Recordings, y: Array, x: Array) -> Array:
        """V·y + U·x for each recording."""
        return recordings.spread(y @ self.voices.basis) + x @ self.channels.basis

    def speaker_offsets(self, recordings: Recordings) -> Array:
        """Enrolment: V·y + D·z for each speaker, with all factors estimated jointly and U·x discarded."""
        y, _, z = self.factors(recordings)
        return y @ self.voices.basis + self.residual * z

    def compensated(self, counts: Array, first: Array) -> Array:
        """(F − N·U·x)/ΣN for each test, x being estimated against the UBM.

        Its dot product with a speaker's offset is the linear score of Glembek et al. (2009).
        """
        channel = self.channels.posterior_means(counts, first) @ self.channels.basis
        return (first - per_gaussian(counts, channel)) / counts.sum(axis=1, keepdims=True)

    def factors(self, recordings: Recordings) -> tuple[Array, Array, Array]:
        """The joint posterior means y (speakers, Ry), x (recordings, Rx) and z (speakers, C·D).

        z has a closed form given the rest. Conjugate gradients solve for y and x, so that the joint
        precision, which grows with the square of a speaker's recordings, is never formed.
        """
        v, u, d = self.voices, self.channels, self.residual
        counts, pooled, spread = recordings.counts, recordings.pooled, recordings.spread
        totals = pooled(counts)
        gain = residual_gain(d, totals)

        weights = np.repeat(counts, len(d) // v.gaussians, axis=1)  # N, beside each of its dimensions

        # Both work a speaker at a time and in place, since memory and not arithmetic limits them.
        def project(first: Array) -> tuple[Array, Array]:
            """Vᵀ and Uᵀ of the statistics, once z has explained its share, which is taken from them."""
            left = np.empty_like(gain)
            for speaker, rows in enumerate(recordings.rows):
                first[rows] -= weights[rows] * (d * gain[speaker] * first[rows].sum(axis=0))
                first[rows].sum(axis=0, out=left[speaker])
            return left @ v.basis.T, first @ u.basis.T

        def explained(y: Array, x: Array) -> Array:
            """N·(V·y + U·x)."""
            first = x @ u.basis
            for voice, rows in zip(y @ v.basis, recordings.rows):
                first[rows] += voice
                first[rows] *= weights[rows]
            return first

        def dot(a: Sequence[Array], b: Sequence[Array]) -> Array:
            return (a[0] * b[0]).sum(axis=1, keepdims=True) + pooled((a[1] * b[1]).sum(axis=1, keepdims=True))

        def plus(a: Sequence[Array], scale: Array, b: Sequence[Array]) -> tuple[Array, Array]:
            return a[0] + scale * b[0], a[1] + spread(scale) * b[1]

        # y, z and the channel that all a speaker's recordings share explain much the same, which would take many
        # steps to sort out. So precondition y and that channel together, counting only the frames that z leaves
        # to them; and then each recording's departure from it.
        kept = 1 / (1 + totals * (d**2).reshape(v.gaussians, -1).mean(axis=1))
        sizes = recordings.sizes[:, None].astype(np.float32)
        priors = np.where(np.arange(self._both.rank) < v.rank, 1, sizes)
        shared_factors = self._both.factorised_precisions(totals * kept, priors)
        own_factors = u.factorised_precisions(counts)

        def departures(x: Array) -> Array:
            return x - spread(pooled(x) / sizes)

        def preconditioned(y: Array, x: Array) -> tuple[Array, Array]:
            shared = self._both.solve(shared_factors, np.hstack([y, pooled(x)]))
            return shared[:, : v.rank], spread(shared[:, v.rank :]) + departures(u.solve(own_factors, departures(x)))

        error = project(recordings.first.copy())
        solution = direction = np.zeros_like(error[0]), np.zeros_like(error[1])
        size = start = None
        for _ in range(MAX_SOLVER_STEPS):
            step = preconditioned(*error)
            size, before = dot(error, step), size
            start = size if start is None else start
            unsettled = size > TOLERANCE**2 * start  # a settled speaker stops, whoever shares its batch
            if not unsettled.any():
                break
            direction = step if before is None else plus(step, size / np.maximum(before, 1e-30), direction)
            curvature = plus(direction, np.ones_like(size), project(explained(*direction)))
            length = unsettled * size / np.maximum(dot(direction, curvature), 1e-30)
            solution, error = plus(solution, length, direction), plus(error, -length, curvature)
        return *solution, gain * pooled(recordings.first - explained(*solution))
