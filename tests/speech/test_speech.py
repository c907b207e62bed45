"""The speech detector, and reading a recording's band from its samples."""

import numpy as np
import pytest
import soundfile
from helpers import assert_kaldi_would_accept, read_scp, run, speech, write_audio, write_lists
from scipy.signal import butter, resample_poly, sosfilt

import phasevox as pv
from phasevox.speech import network
from phasevox.speech.steps import covered, runs
from phasevox.speech.survey import Survey

RATE = 16000
TIME = np.arange(8 * RATE) / RATE


def tones(*frequencies):
    return sum(np.sin(2 * np.pi * hz * TIME) for hz in frequencies) / len(frequencies)


def melody():
    """Plucked notes of six harmonics, four to the second."""
    pitch = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], 32) / 12)[(TIME * 4).astype(int)]
    return sum(np.sin(2 * np.pi * k * pitch * TIME) / k for k in range(1, 7)) * np.exp(-8 * (TIME % 0.25)) / 3


NOT_SPEECH = {
    "silence": 0 * TIME,
    "hiss": np.random.default_rng(0).standard_normal(len(TIME)) / 5,
    "hum": tones(50, 100, 150, 250, 350),
    "ringback": tones(440, 480) * (TIME % 6 < 2),
    "keypad": tones(770, 1336) * (TIME % 0.3 < 0.15),
    "melody": melody(),
}


def mask(samples, rate=RATE):
    spans = np.reshape(pv.find_speech(samples, rate), (-1, 2))
    return covered(np.rint(100 * spans).astype(int), 100 * len(samples) // rate)


@pytest.fixture(scope="module")
def readings(shared):
    """Of readers whom the detector did not train on."""
    return [soundfile.read(path)[0] for path in sorted(shared.glob("corpora/LibriSpeech/dev-clean/*/*/*.flac"))[::12]]


@pytest.mark.parametrize("name", NOT_SPEECH)
@pytest.mark.parametrize("level", [0.5, 0.001])
def test_other_sounds_are_not_speech(name, level):
    assert pv.find_speech(level * NOT_SPEECH[name], RATE) == []


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_speech_is_found_between_them(name, readings):
    around, reading = 0.1 * NOT_SPEECH[name], readings[0]
    found = mask(np.concatenate([around, reading, around]))
    assert found[:780].sum() + found[-780:].sum() == 0
    assert found[800:-800][mask(reading)].mean() > 0.97


def test_speech_is_kept_faint_narrow_and_in_noise(readings, rng):
    def loud(samples):
        powers = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
        return powers > np.quantile(powers, 0.95) / 100

    line = butter(6, [300, 3400], "band", fs=RATE, output="sos")
    versions = {
        "faint": lambda samples: mask(samples / 1000),
        "at 44.1 kHz": lambda samples: mask(resample_poly(samples, 441, 160), 44100),
        "by telephone": lambda samples: mask(resample_poly(sosfilt(line, samples), 1, 2), 8000),
        "at 10 dB": lambda samples: mask(samples + rng.standard_normal(len(samples)) * samples.std() / 10**0.5),
    }
    for name, found in versions.items():
        assert np.concatenate([found(samples)[loud(samples)] for samples in readings]).mean() > 0.95, name


def test_the_network_is_its_literal_version_whatever_the_blocks(monkeypatch):
    signal = np.concatenate([speech(rate=8000, syllables=30), np.zeros(9000), speech(1, rate=8000)]).astype(np.float32)
    powers = network.band_powers(signal).astype(float)
    totals, reach = powers.sum(axis=1), network.NEARBY_FRAMES
    loudest = np.array([totals[max(0, frame - reach) : frame + reach].max() for frame in range(len(totals))])
    hidden = np.log(powers / (loudest[:, None] + 1e-20) + network.FLOOR) / 4 + 2
    for number, ((taps, biases), step) in enumerate(zip(network._layers(), network.DILATIONS)):
        padded = np.pad(hidden, [(step, step), (0, 0)])
        output = biases + sum(padded[tap * step :][: len(hidden)] @ taps[tap] for tap in range(3))
        hidden = np.maximum(output, 0) + (hidden if 0 < number < len(network.DILATIONS) - 1 else 0)
    np.testing.assert_allclose(network.log_odds(signal), output[:, 0], atol=2e-3)
    monkeypatch.setattr(network, "FRAMES_AT_ONCE", 37)
    np.testing.assert_allclose(network.log_odds(signal), output[:, 0], atol=2e-3)


def test_the_weights_say_what_they_were_trained_on():
    with np.load(network.WEIGHTS) as stored:
        assert "model-labelled" in str(stored["trained_on"])


@pytest.mark.parametrize("length", [0, 1, 79, 400, 801])
def test_a_scrap_of_audio_has_no_speech(length, rng):
    assert pv.find_speech(rng.uniform(-1, 1, length), RATE) == []


def test_the_band_is_read_from_the_samples(readings):
    def is_narrowband(samples, rate, level=1):
        return Survey.of(np.rint(32768 * level * samples).astype(np.float32), rate).is_narrowband

    for reading in readings:
        narrow = resample_poly(reading, 1, 2)
        assert not is_narrowband(reading, RATE)
        assert is_narrowband(narrow, 8000)
        assert is_narrowband(resample_poly(narrow, 2, 1), RATE)
        assert is_narrowband(resample_poly(narrow, 6, 1), 48000, level=0.3)


def test_a_long_recording_is_sampled_evenly_and_long_pauses_go():
    survey = Survey(np.tile(np.repeat([True, False, True, False], [300, 40, 300, 500]), 300), is_narrowband=False)
    kept = survey.worth_hearing(10_000)
    assert runs(kept)[1].tolist() == [1140 - 25, 1140 + 640 + 25]
    sampled = survey.worth_hearing(100)
    assert sampled.sum() == pytest.approx(10_000, abs=1000)
    assert all(part.any() for part in np.array_split(sampled, 5))


def test_make_feats_writes_the_detectors_vad(tmp_path):
    samples = np.concatenate([8000 * NOT_SPEECH["ringback"][: 3 * RATE], speech(syllables=12)]).astype(np.int16)
    audio = {
        "a-wide": write_audio(tmp_path / "wide.wav", samples),
        "a-narrow": write_audio(tmp_path / "narrow.wav", resample_poly(samples / 32768, 1, 2), 8000),
        "b-tune": write_audio(tmp_path / "tune.wav", melody() / 2),
    }
    write_lists(tmp_path / "data", wav_scp=audio)
    said = run("steps/make_feats.py", "--vad", "network", "data", "alone", cwd=tmp_path).stderr
    assert "b-tune has no frame of speech" in said
    assert_kaldi_would_accept(tmp_path / "alone")
    for vad in read_scp(tmp_path / "alone/vad.scp", 1).values():
        assert not vad[:280].any()
        assert vad[300:].mean() > 0.6
