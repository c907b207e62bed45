"""How far complex values turn from one row to the next."""

import numpy as np

from phasevox.compute import Array, kernel


def advances(values: Array, steady: Array) -> Array:
    """arg(zₘ₊₁·conj(zₘ)·steady) of (rows, columns) complex values, from −π to π; 0 where either is silent."""
    radians = np.empty((len(values) - 1, values.shape[1]), np.float32)
    _advances(values, steady, radians)
    return radians


@kernel
def _advances(values: Array, steady: Array, radians: Array) -> None:
    # libm's atan2 does not vectorise, and would cost ten times an FFT.
    f = np.float32
    for m in range(radians.shape[0]):
        for k in range(radians.shape[1]):
            z = values[m + 1, k] * values[m, k].conjugate() * steady[k]
            x, y = abs(z.real), abs(z.imag)
            t = min(x, y) / max(x, y, f(1e-30))
            s = t * t
            # arctan t on [0, 1]: a least-squares odd polynomial, within 1e-6 radians.
            p = f(0.07981017) + s * (f(-0.03372501) + s * f(0.00684231))
            angle = t * (f(0.99999663) + s * (f(-0.33318301) + s * (f(0.198132) + s * (f(-0.13247467) + s * p))))
            angle = f(np.pi / 2) - angle if y > x else angle
            angle = f(np.pi) - angle if z.real < 0 else angle
            radians[m, k] = -angle if z.imag < 0 else angle
