"""DFTs of rows of N real samples, as X(k)/N for k = 0..N/2.

NumPy stays in single precision, at eight times the speed, only when it has such a scale to apply.
"""

import functools

import numpy as np

from phasevox.compute import Array, kernel


def real_spectrum(rows: Array) -> Array:
    return np.fft.rfft(rows, norm="forward")


def power_of(rows: Array) -> Array:
    """|X(k)/N|², which uses up the rows. A complex FFT of half the size is the faster, and works in place."""
    pairs: Array = rows.view(np.complex64)  # z(n) = x(2n) + j·x(2n + 1)
    np.fft.fft(pairs, norm="forward", out=pairs)
    power = np.empty((len(rows), pairs.shape[1] + 1), np.float32)
    _untangle(rows, _turns(pairs.shape[1]), power)
    return power


@functools.cache
def _turns(half: int) -> Array:
    angles = np.pi * np.arange(half) / half
    return np.array([np.cos(angles), np.sin(angles)], np.float32)


@kernel
def _untangle(parts: Array, turns: Array, power: Array) -> None:
    """2X(k) = (Z(k) + conj Z(−k)) − j·e^(−j2πk/N)·(Z(k) − conj Z(−k))."""
    half, cosines, sines = turns.shape[1], turns[0], turns[1]
    mirrored = np.empty(2 * half, np.float32)  # Z(−k), turned round first so that the main loop vectorises
    pairs, mirrored_pairs = parts.view(np.uint64), mirrored.view(np.uint64)
    for frame in range(len(power)):
        z, row, own_pairs = parts[frame], power[frame], pairs[frame]
        mirrored_pairs[0] = own_pairs[0]
        for k in range(half - 1):
            mirrored_pairs[k + 1] = own_pairs[np.uint64(half - 1 - k)]
        for k in range(half):
            a, b, c, d = z[2 * k], z[2 * k + 1], mirrored[2 * k], mirrored[2 * k + 1]
            real = a + c + cosines[k] * (b + d) - sines[k] * (a - c)
            imaginary = b - d - cosines[k] * (a - c) - sines[k] * (b + d)
            row[k] = (real * real + imaginary * imaginary) * np.float32(1 / 16)
        row[half] = (z[0] - z[1]) ** 2 / 4
