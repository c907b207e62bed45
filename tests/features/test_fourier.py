import numpy as np
import pytest

from phasevox.dsp.fourier import power_of


@pytest.mark.parametrize("size", [4, 8, 256, 1024])
def test_the_power_from_half_an_fft_is_that_of_a_whole_one(rng, size):
    rows = rng.standard_normal((5, size))
    expected = np.abs(np.fft.rfft(rows) / size) ** 2
    np.testing.assert_allclose(power_of(rows.astype(np.float32)), expected, atol=1e-5 * expected.max())
