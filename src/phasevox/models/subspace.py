"""A low-rank subspace of GMM supervectors: the factor analysis behind V, U and T (Kenny et al., 2008).

A supervector is m + Σ^½·Wᵀw with w ~ N(0, I). Everything is in whitened units, where the UBM has
zero means and unit variances: counts N are (B, C) and first-order statistics F are (B, C·D).

Symmetric matrices are held in LAPACK's rectangular full packed form. It is half the size and still
factorises at full speed, and it is linear, so a batch's precisions are one matrix product.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from phasevox.compute import Array, blocks

RIDGE = 1e-3  # in frames: keeps the M-step solvable for a Gaussian that no recording visited


def _lapack() -> Any:
    from scipy.linalg import lapack

    return lapack


def per_gaussian(counts: Array, supervectors: Array) -> Array:
    """N·s: each Gaussian's block of the (B, C·D) supervectors, times its count."""
    return (supervectors.reshape(*counts.shape, -1) * counts[:, :, None]).reshape(supervectors.shape)


@dataclass(frozen=True)
class Subspace:
    basis: Array  # W, (R, C·D), float32
    gaussians: int

    @classmethod
    def random(cls, rank: int, shape: tuple[int, ...], rng: np.random.Generator) -> Subspace:
        """Where EM starts. shape : the UBM's (C, D)."""
        size = shape[0] * shape[1]
        return cls(rng.standard_normal((min(rank, size), size), np.float32) / 100, shape[0])

    @property
    def rank(self) -> int:
        return len(self.basis)

    @cached_property
    def _diagonal(self) -> Array:
        """Where each of its elements is, in order."""
        numbered = np.diag(np.arange(1, self.rank + 1, dtype=np.float32))
        return np.argsort(_lapack().strttf(numbered)[0])[-self.rank :]

    @cached_property
    def _grams(self) -> Array:
        """Wc·Wcᵀ for each Gaussian c, packed."""
        grams = np.zeros((self.gaussians, self.rank * (self.rank + 1) // 2), np.float32)
        for gram, block in zip(grams, np.split(self.basis, self.gaussians, axis=1)):
            _lapack().ssfrk(self.rank, block.shape[1], 1, block, 0, gram, overwrite_c=True)
        return grams

    def factorised_precisions(self, counts: Array, priors: Array | int = 1) -> Array:
        """The Cholesky factor of each posterior precision L = I + Σc Nc·Wc·Wcᵀ, packed. priors : I's diagonals."""
        precisions = counts @ self._grams
        precisions[:, self._diagonal] += priors
        for precision in precisions:
            self._factorise(precision)
        return precisions

    def solve(self, factors: Array, vectors: Array) -> Array:
        """L⁻¹b for each factorised L and row b."""
        spftrs = _lapack().spftrs
        return np.array([spftrs(self.rank, factor, b[:, None])[0][:, 0] for factor, b in zip(factors, vectors)])

    def posterior_means(self, counts: Array, first: Array) -> Array:
        """E[w] = L⁻¹·W·F, as (B, R)."""
        return self.solve(self.factorised_precisions(counts), first @ self.basis.T)

    def improved(self, batches: Iterable[tuple[Array, Array]]) -> tuple[Subspace, float]:
        """One iteration of EM and minimum divergence over batches of (N, F).

        Also returns this subspace's objective: the log-likelihood per frame above the UBM's.
        """
        lapack, rank = _lapack(), self.rank
        weighted_moments = np.zeros_like(self._grams)  # Ac = Σ Nc·E[wwᵀ]
        cross = np.zeros_like(self.basis)  # C = Σ E[w]·Fᵀ
        prior = np.zeros(self._grams.shape[1])  # Σ E[wwᵀ]
        objective = frames = items = 0.0
        for counts, first in batches:
            moments, projections = self.factorised_precisions(counts), first @ self.basis.T
            means = self.solve(moments, projections)
            # ln p(F) − ln p(F | W = 0) = ½·bᵀL⁻¹b − ½·ln|L|
            objective += 0.5 * np.sum(means * projections, dtype=np.float64)
            objective -= np.sum(np.log(moments[:, self._diagonal]), dtype=np.float64)
            for moment, mean in zip(moments, means):  # in place: factor → L⁻¹ → L⁻¹ + E[w]E[w]ᵀ
                lapack.spftri(rank, moment, overwrite_a=True)
                lapack.ssfrk(rank, 1, 1, mean[:, None], 1, moment, overwrite_c=True)
            for columns in blocks(len(prior), 8192):  # so that no second table is held
                weighted_moments[:, columns] += counts.T @ moments[:, columns]
            cross += means.T @ first
            prior += moments.sum(axis=0)
            frames, items = frames + counts.sum(dtype=np.float64), items + len(counts)
        weighted_moments[:, self._diagonal] += RIDGE
        for moment, block in zip(weighted_moments, np.split(cross, self.gaussians, axis=1)):
            block[:] = lapack.spftrs(rank, self._factorise(moment), block)[0]  # Wc = Ac⁻¹·Cc
        # Minimum divergence: with mean E[wwᵀ] = GᵀG, the basis G·W makes the prior standard again.
        upper = lapack.stfttr(rank, self._factorise((prior / items).astype(np.float32)))[0]
        return Subspace(np.triu(upper) @ cross, self.gaussians), float(objective / frames)

    def _factorise(self, packed: Array) -> Array:
        if _lapack().spftrf(self.rank, packed, overwrite_a=True)[1]:
            raise np.linalg.LinAlgError("a precision matrix is not positive definite")
        return packed
