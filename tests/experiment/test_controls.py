"""The controls, on voices and equipment in which the answer is planted."""

import numpy as np
import pytest
import scipy.signal
from helpers import recipe, results, run, write_audio

from phasevox.simulation.degradation import all_passed
from phasevox.simulation.voice import SYLLABLES, Voice, speak

SETUP = """
recipe: ntt
systems:
  magnitude: {features: few.yaml, model: %(gmm)s}
  shape: {features: phase.yaml, model: %(gmm)s}
fusions:
  final: {systems: [magnitude, shape], alpha: 0.7}
normalisation: {method: s}
"""
RELATIVE = "base: conf/relative_phase.yaml\npitch_synchronous: true\nvad: network"
DELTA = "type: mfdp\nwindow_samples: 1024\nhigh_freq: 1500\nvad: network"
FREQUENCY = "base: conf/tuned/frequency_narrow_8k.yaml"


def experiment(top, tiny, phase, *, variety, equipment):
    """16 people, whose voices differ by `variety`, and whose sound then passes through `equipment`."""
    for who, take in np.ndindex(16, 8):
        rng = np.random.default_rng([who, take])
        voice = Voice.typical("m").varied(np.random.default_rng(who), variety).varied(rng, 0.1)
        samples = speak(voice, list(rng.choice(SYLLABLES, 12)), 1, 16000, rng)[0]
        samples = np.pad(2000 * samples / samples.std(), 8000)
        samples = equipment(samples + rng.normal(0, 20, len(samples)), np.random.default_rng([who, 99]))
        write_audio(top / f"corpus/s{who}/{take // 4}/{take}.wav", samples.astype(np.int16))
    (top / "few.yaml").write_text("type: mfcc\nnum_ceps: 3\nkeep_c0: false\nvad: network")
    (top / "phase.yaml").write_text(phase)
    (top / "setup.yaml").write_text(SETUP % {"gmm": tiny["ntt"].with_name("gmm.yaml")})
    said = run(*recipe("ntt", top / "setup.yaml", top / "corpus", top / "work"), "--controls").stdout
    return " ".join(said.split())


def test_an_all_pass_filter_changes_phase_alone(rng):
    response = np.fft.rfft(all_passed(scipy.signal.unit_impulse(4096), 16000, rng))
    np.testing.assert_allclose(np.abs(response), 1, atol=1e-4)
    assert np.ptp(np.unwrap(np.angle(response))) == pytest.approx(6 * np.pi, abs=0.01)


def test_a_gain_that_is_the_voices(tmp_path, tiny):
    said = experiment(tmp_path, tiny, FREQUENCY, variety=2, equipment=lambda samples, _: samples)
    assert "Phase helped" in said
    assert "appears to be the voice's" in said


def test_a_gain_that_is_the_microphones_phase(tmp_path, tiny):
    said = experiment(
        tmp_path, tiny, RELATIVE, variety=0, equipment=lambda samples, rng: all_passed(samples, 16000, rng)
    )
    assert "Phase helped" in said
    assert "does not survive" in said


def test_a_gain_that_is_a_hum_in_each_room(tmp_path, tiny):
    def hum(samples, rng):
        return samples + 60 * np.sin(np.outer(np.arange(len(samples)), rng.uniform(0.05, 0.5, 3))).sum(axis=1)

    said = experiment(tmp_path, tiny, DELTA, variety=0, equipment=hum)
    assert "they hear the equipment" in said
    assert "the voice's" not in said
    assert (
        results(tmp_path / "work")["conditions"]["all"]["controls"]["pauses"]["phase_alone"]["changes"]["eer"]["after"]
        < 0.2
    )
