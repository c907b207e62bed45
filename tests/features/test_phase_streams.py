"""Instantaneous frequency, harmonic phase and pulse phase, against literal versions and signals of known phase."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
from helpers import speech

from phasevox.dsp import framing
from phasevox.dsp.excitation import Excitation
from phasevox.dsp.framing import Frames
from phasevox.features import HarmonicPhase, InstantaneousFrequency, PulsePhase
from phasevox.simulation.degradation import all_passed
from phasevox.system.frontend import extract, extract_all

RATE, CENTRE = 8000, 2000
FREQUENCY, HARMONIC, PULSE = FEATURES = [
    kind(sample_rate=RATE) for kind in (InstantaneousFrequency, HarmonicPhase, PulsePhase)
]
SPEECH = speech(rate=RATE).astype(np.float32)
TIME = np.arange(2 * CENTRE)


def at(centre, signal):
    return Frames(np.float32(signal), centre, 80, 1)


def pulses(period, turn=0.0, delay=0.0):
    """Equal harmonics, each with the phase `turn` at the pulse."""
    harmonics = np.arange(1, (period + 1) // 2)
    return 100 * np.cos(2 * np.pi / period * np.outer(TIME - delay, harmonics) + turn).sum(axis=1)


def literal_residual(signal, centre):
    emphasised = scipy.signal.lfilter([1, -0.97], 1, signal.astype(float))
    tapered = emphasised[centre - 160 : centre + 160] * np.hanning(320)
    r = np.correlate(tapered, tapered, "full")[319:330] * np.r_[1.0001, np.ones(10)]
    residual = scipy.signal.lfilter(np.r_[1, -scipy.linalg.solve_toeplitz(r[:-1], r[1:])], 1, emphasised)
    residual = residual[centre - 160 : centre + 160]
    return residual * np.sign(residual**3 @ np.hanning(320))


@pytest.mark.parametrize("centre", [2400, 4000, 5600])
def test_frequency_cepstra_are_the_mean_change_of_each_bands_unwrapped_phase(centre):
    deviation, means = RATE / (2 * np.pi * 133), []
    n = np.arange(-int(3.5 * deviation), int(3.5 * deviation) + 1)
    window, times = np.exp(-0.5 * (n / deviation) ** 2), centre - 100 + 10 * np.arange(21)
    for hz in np.linspace(100, 3900, 40):
        around = (SPEECH[t + n] - np.average(SPEECH[t + n], weights=window) for t in times)
        band = [np.sum(x * window * np.exp(-2j * np.pi * hz / RATE * (t + n))) for t, x in zip(times, around)]
        means.append(np.average(np.diff(np.unwrap(np.angle(band))), weights=np.hamming(20)) * RATE / (2 * np.pi * 10))
    literal = scipy.fft.dct(np.array(means) / 133, norm="ortho")[:20]
    np.testing.assert_allclose(FREQUENCY.compute(at(centre, SPEECH))[0], literal, atol=2e-3)


def test_the_bands_near_a_tone_report_its_frequency():
    heard = FREQUENCY.centres + 133 * FREQUENCY.frequencies(at(CENTRE, np.cos(2 * np.pi * 1234 / RATE * TIME + 1)))[0]
    np.testing.assert_allclose(heard[np.abs(FREQUENCY.centres - 1234) < 300], 1234, atol=0.5)


@pytest.mark.parametrize("centre", [2400, 4000, 5600])
def test_harmonic_and_pulse_phase_of_a_literal_residual(centre):
    residual, n = literal_residual(SPEECH, centre), np.arange(-160, 160)
    excitation = Excitation(at(centre, SPEECH), RATE)
    np.testing.assert_allclose(excitation.residuals[0], residual, atol=2e-3 * residual.max())

    (period,), (strength,) = excitation.pitch
    window = np.cos(np.pi / 2 * np.minimum(np.abs(n) / (min(3 * period, 320) / 2), 1)) ** 2
    phi = np.angle(np.exp(-2j * np.pi / period * np.outer(np.arange(1, 11), n)) @ (window * residual))
    psi = phi[1:] - phi[:-1] - phi[0]
    np.testing.assert_allclose(
        HARMONIC.compute(at(centre, SPEECH))[0], strength * np.r_[np.cos(psi), np.sin(psi)], atol=0.02
    )

    peak = 120 + residual[120:201].argmax()
    pulse = residual[peak - 24 : peak + 25] * np.hanning(51)[1:-1]
    theta = np.angle(np.exp(-2j * np.pi * 166 / RATE * np.outer(np.arange(1, 13), np.arange(-24, 25))) @ pulse)
    np.testing.assert_allclose(PULSE.compute(at(centre, SPEECH))[0], np.r_[np.cos(theta), np.sin(theta)], atol=0.02)


@pytest.mark.parametrize("period", [25, 40, 67, 100])
def test_the_period_of_a_vowel_is_found(period):
    vowel = scipy.signal.lfilter([1], np.convolve([1, -0.95], [1, -1.5, 0.85]), pulses(period))
    (found,), (strength,) = Excitation(at(CENTRE, vowel), RATE).pitch
    assert (found, strength) == (period, pytest.approx(1, abs=0.01))


@pytest.mark.parametrize("delay", [0, 7, 30.5])
@pytest.mark.parametrize("turn", [-0.6, 0, 0.6])
def test_harmonic_phase_gives_a_planted_phase_wherever_the_frame_is_cut(turn, delay):
    frames = at(CENTRE, np.zeros(len(TIME)))
    excitation = Excitation.of(frames, RATE)
    excitation.residuals = np.float32(pulses(64, turn, delay)[None, :320])
    excitation.pitch = np.float32([[64], [1]])
    cos, sin = HARMONIC.compute(frames).reshape(2, -1)
    np.testing.assert_allclose(np.arctan2(sin, cos), -turn, atol=1e-3)


def test_a_symmetric_pulse_has_no_phase():
    frames = at(CENTRE, np.zeros(len(TIME)))
    Excitation.of(frames, RATE).residuals = np.float32(pulses(81, delay=170)[None, :320])
    np.testing.assert_allclose(PULSE.compute(frames)[0], [1] * 12 + [0] * 12, atol=1e-3)


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: type(feature).__name__)
def test_neither_blocks_nor_level_nor_polarity_nor_company_changes_it(feature, monkeypatch):
    alone = extract(feature, SPEECH, RATE)[0]
    monkeypatch.setattr(framing, "FRAMES_PER_READ", 37)
    monkeypatch.setattr(framing, "FRAMES_PER_BLOCK", 5)
    np.testing.assert_allclose(extract_all(FEATURES, -SPEECH / 8, RATE)[feature][0], alone, atol=2e-3)
    assert np.isfinite(extract(feature, np.zeros(2000, np.float32), RATE)[0]).all()


def test_an_all_pass_filter_moves_the_shape_of_the_wave_but_hardly_its_frequencies(rng):
    filtered = all_passed(SPEECH, RATE, rng)

    def moved(feature):
        (before, is_speech), (after, _) = (extract(feature, signal, RATE) for signal in (SPEECH, filtered))
        return np.linalg.norm((after - before)[is_speech].mean(axis=0)) / np.linalg.norm(before[is_speech].std(axis=0))

    assert 5 * moved(FREQUENCY) < min(moved(HARMONIC), moved(PULSE))
