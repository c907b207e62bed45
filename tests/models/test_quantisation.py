"""Matrices in a few bits a value."""

import numpy as np
import pytest

from phasevox.models.quantisation import packed, quantised, unpacked


@pytest.mark.parametrize(("bits", "error"), [(2, 0.4), (4, 0.13), (8, 0.02)])
def test_rows_keep_their_products_and_are_stored_whole_in_that_many_bits(rng, bits, error):
    rows = rng.standard_normal((5, 4001), np.float32) * np.float32([[1], [0.01], [30], [1], [0]])
    rough = quantised(rows, bits)
    assert np.linalg.norm(rough - rows) < error * np.linalg.norm(rows)
    np.testing.assert_allclose(np.vecdot(rough, rows), np.vecdot(rows, rows), rtol=1e-4)
    assert packed(rough).nbytes < 5 * (4001 * bits / 8 + 10)
    np.testing.assert_allclose(unpacked(packed(rough)), rough, rtol=1e-5)


def test_other_matrices_are_not_packed(rng):
    assert packed(rng.standard_normal((3, 50), np.float32)) is None
