import numpy as np
import pytest
import scipy.fft
import scipy.signal
import scipy.stats
from helpers import ROOT, speech

from phasevox.dsp import framing
from phasevox.dsp.framing import Frames, Grid
from phasevox.dsp.signal import Resampled
from phasevox.experiment.setup import Setup
from phasevox.features import DeltaPhase, GroupDelay, Mfcc, RelativePhase
from phasevox.features.transforms import Transform, add_deltas, standardise, warp
from phasevox.system.frontend import extract

EVERY_TYPE = [
    Mfcc(),
    RelativePhase(),
    RelativePhase(pitch_synchronous=True),
    DeltaPhase(window_samples=1024),
    GroupDelay(),
]


def around(signal, centre, length):
    return np.pad(signal.astype(float), 5000)[5000 + centre - length // 2 :][:length]


def emphasised(signal):
    return scipy.signal.lfilter([1, -0.97], 1, np.append(signal, 0.0))


def one_frame(feature, samples):
    return feature.compute(Frames(samples.astype(np.float32), len(samples) // 2, 160, 1))[0]


@pytest.mark.parametrize("synchronous", [False, True])
def test_relative_phase_is_the_papers_equation(synchronous):
    signal = speech()
    feature = RelativePhase(pitch_synchronous=synchronous)
    coordinates, _ = extract(feature, signal, 16000)
    angles, _ = extract(RelativePhase(pitch_synchronous=synchronous, representation="theta"), signal, 16000)
    for frame in range(20, 120, 7):
        centre = 200 + 160 * frame
        if synchronous:
            centre += np.abs(around(emphasised(signal), centre, 81)).argmax() - 40
        window = around(emphasised(signal), centre, 200)
        theta = np.angle(np.fft.fft((window - window.mean()) * np.hamming(200), 256))
        expected = theta[1:13] + np.arange(1, 13) / 16 * (np.pi / 4 - theta[16])
        np.testing.assert_allclose(coordinates[frame], np.r_[np.cos(expected), np.sin(expected)], atol=2e-3)
        np.testing.assert_allclose(np.exp(1j * angles[frame]), np.exp(1j * expected), atol=2e-3)
    assert np.abs(angles).max() <= np.float32(np.pi)


def test_relative_phase_ignores_a_shift_only_until_the_base_wraps(rng):
    feature = RelativePhase(representation="theta", window="rectangular", window_samples=256)
    bins, n = np.arange(1, 17)[:, None], np.arange(1024)
    phases = np.append(rng.uniform(-3, 3, 15), -0.97)[:, None]  # the base is near 0 once pre-emphasised
    at = {s: one_frame(feature, np.cos(2 * np.pi * bins * (n + s) / 256 + phases).sum(axis=0)) for s in (0, 3, 16)}
    np.testing.assert_allclose(np.exp(1j * (at[3] - at[0])), 1, atol=1e-3)
    # Sixteen samples turn the base a whole circle, which leaves bin k turned by k/16 of one.
    np.testing.assert_allclose(np.exp(1j * (at[16] - at[0])), np.exp(2j * np.pi * np.arange(1, 13) / 16), atol=1e-3)


@pytest.mark.parametrize(("window", "length", "log"), [("rectangular", 1024, True), ("hamming", 256, False)])
def test_mfdp_is_the_papers_equation(window, length, log):
    signal = speech(rate=8000)
    static, _ = extract(DeltaPhase(sample_rate=8000, window=window, window_samples=length, log=log), signal, 8000)
    shape = np.hamming(length) if window == "hamming" else np.ones(length)
    k = np.arange(length // 2 + 1)
    mel = 1127 * np.log(1 + np.r_[20, 4000, k * 8000 / length] / 700)
    points = np.linspace(mel[0], mel[1], 25)
    filters = np.array([np.interp(mel[2:], points[i : i + 3], [0, 1, 0]) for i in range(23)])
    for frame in (0, 1, 40, 77, len(static) - 1):  # the ends reach past the signal
        now, before = (
            np.fft.rfft(shape * around(emphasised(signal), 100 + 80 * m, length)) for m in (frame, frame - 1)
        )
        bands = filters @ np.abs(np.angle(now * before.conj() * np.exp(-2j * np.pi * k * 80 / length)))
        expected = scipy.fft.dct(np.log(bands) if log else bands, norm="ortho")[:13]
        np.testing.assert_allclose(static[frame], expected, atol=2e-3)


def test_either_polarity_gives_the_same_synchronous_phase_only_when_asked():
    signal = speech().astype(np.float32)
    proof, plain = (RelativePhase(pitch_synchronous=True, ignore_polarity=ignores) for ignores in (True, False))
    ours, theirs, flipped = (extract(*pair, 16000)[0] for pair in ((proof, signal), (plain, signal), (plain, -signal)))
    np.testing.assert_array_equal(extract(proof, -signal, 16000)[0], ours)
    assert np.abs(theirs - flipped).mean() > 0.5
    assert (np.isclose(ours, theirs, atol=1e-4).all(axis=1) ^ np.isclose(ours, flipped, atol=1e-4).all(axis=1)).all()


@pytest.mark.parametrize("root", [0, 0.1])
def test_linear_frequency_cepstra_match_a_literal_version(root):
    signal = speech()
    feature = Mfcc(
        frequency_scale="linear", window="hamming", low_freq=0, use_energy=False, cepstral_lifter=0, root=root
    )
    window = (window := around(signal, 200 + 160 * 40, 400)) - window.mean()
    window = window - 0.97 * np.append(window[0], window[:-1])
    power, edges = np.abs(np.fft.rfft(window * np.hamming(400), 512)) ** 2, np.linspace(0, 256, 25)
    bands = np.array([power @ np.interp(np.arange(257), edges[n : n + 3], [0, 1, 0]) for n in range(23)])
    literal = scipy.fft.dct(scipy.stats.boxcox(bands, root), norm="ortho")[:13]
    np.testing.assert_allclose(extract(feature, signal, 16000)[0][40], literal, atol=5e-3)


def test_unmodified_group_delay_is_scipys_and_the_modified_one_is_the_papers(rng):
    samples = scipy.signal.lfilter([1], [1, -1.3, 0.9], 1000 * rng.standard_normal(2000))
    frame = Frames(samples.astype(np.float32), 1000, 160, 1)
    window = around(emphasised(samples), 1000, 400) * np.hamming(400)
    delay = scipy.signal.group_delay((window, [1]), np.linspace(0, np.pi, 257))[1]
    plain = GroupDelay(alpha=1, gamma=1, smoothing_ceps=257).group_delay(frame)[0]
    np.testing.assert_allclose(plain, delay, rtol=0.01, atol=0.1)

    magnitude = np.abs(np.fft.rfft(window, 512)) / 512
    cepstrum = np.fft.irfft(np.log(magnitude))
    cepstrum[20:-19] = 0
    tau = delay * magnitude**2 / np.exp(np.fft.rfft(cepstrum).real) ** 1.8
    modified = np.sign(tau) * np.abs(tau) ** 0.2
    np.testing.assert_allclose(GroupDelay().group_delay(frame)[0], modified, atol=0.02)


def test_delta_phase_measures_a_tones_distance_from_its_bin():
    feature = DeltaPhase(window="hanning", window_samples=512)
    for offset in (0.0, 0.3):
        tone = np.cos(2 * np.pi * (37 + offset) * np.arange(4000) / 512 + 0.7).astype(np.float32)
        radians = feature.delta_phase(Frames(1000 * tone, 1000, 160, 5))
        np.testing.assert_allclose(radians[:, 37], 2 * np.pi * offset * 160 / 512, atol=1e-3)


@pytest.mark.parametrize("snip", [True, False])
@pytest.mark.parametrize("samples", [399, 400, 559, 560, 9000])
def test_every_type_shares_the_grid_and_the_vad(snip, samples):
    signal, grid = speech()[2000:][:samples], Grid(snip_edges=snip)
    outputs = [extract(kind(grid=grid), signal, 16000) for kind in (Mfcc, RelativePhase, DeltaPhase)]
    for static, is_speech in outputs:
        assert len(static) == (1 + (samples - 400) // 160 if snip else (samples + 80) // 160)
        np.testing.assert_array_equal(is_speech, outputs[0][1])


@pytest.mark.parametrize("feature", [*EVERY_TYPE, Mfcc(grid=Grid(snip_edges=False))])
def test_reading_in_stretches_changes_nothing(feature, monkeypatch):
    whole = extract(feature, speech(), 16000)[0]
    monkeypatch.setattr(framing, "FRAMES_PER_READ", 7)
    np.testing.assert_allclose(extract(feature, speech(), 16000)[0], whole, atol=2e-3)


@pytest.mark.parametrize("feature", EVERY_TYPE)
def test_digital_silence_around_speech_changes_no_speech_frame(feature):
    signal = speech()
    static, is_speech = extract(feature, signal, 16000)
    padded, padded_is_speech = extract(feature, np.pad(signal, 160 * 300), 16000)
    assert np.isfinite(padded).all()
    assert padded_is_speech.sum() == is_speech.sum() > 0
    np.testing.assert_allclose(padded[padded_is_speech], static[is_speech], atol=2e-3)
    assert not extract(feature, np.zeros(8000), 16000)[1].any()


@pytest.mark.parametrize(("source", "target"), [(16000, 8000), (48000, 16000), (44100, 16000), (11025, 8000)])
def test_downsampling_matches_scipy_in_any_stretch(source, target, rng):
    signal = rng.standard_normal(9001).astype(np.float32)
    expected, ours = (
        scipy.signal.resample_poly(signal.astype(float), target, source),
        Resampled(signal, source, target),
    )
    np.testing.assert_allclose(ours[:], expected, atol=1e-5)
    np.testing.assert_allclose(ours[333:1777], expected[333:1777], atol=1e-5)


@pytest.mark.parametrize("recipe", ["ntt", "nist08"])
def test_no_tuned_stream_hears_the_recording_level_or_takes_a_faint_hiss_for_speech(recipe, rng):
    signal = speech().astype(np.float32)
    for system in Setup(ROOT / "egs" / recipe / "tuned.yaml").systems.values():
        quiet, loud = (system.ubm.transform.apply(*extract(system.feature, gain * signal, 16000)) for gain in (0.25, 4))
        np.testing.assert_allclose(quiet, loud, atol=0.05, err_msg=system.name)
        assert not extract(system.feature, rng.standard_normal(16000), 16000)[1].any()


def test_deltas_of_a_parabola():
    t = np.arange(30, dtype=np.float32)[:, None]
    np.testing.assert_allclose(add_deltas(t**2, 2, 2)[4:-4], np.hstack([t**2, 2 * t, 2 + 0 * t])[4:-4], atol=1e-4)


@pytest.mark.parametrize("window", [9, 10, 40])
def test_warping_and_standardising_match_literal_versions(window, rng):
    features = np.round(rng.standard_normal((40, 3)) * [3000, 1, 0], 1).astype(np.float32)  # no ties, ties, a constant
    warped, standard = warp(features, window), standardise(features, window, variance=True)
    for t in range(40):
        start = min(max(t - window // 2, 0), 40 - window)
        nearby = features[start : start + window].astype(float)
        rank = scipy.stats.rankdata(nearby, axis=0)[t - start]
        np.testing.assert_allclose(warped[t], scipy.stats.norm.ppf((rank - 0.5) / window), atol=1e-6)
        np.testing.assert_allclose(
            standard[t], (features[t] - nearby.mean(0)) / np.maximum(nearby.std(0), 1e-5), atol=1e-5
        )


def test_deltas_see_the_frames_that_selection_drops(rng):
    static, is_speech = rng.standard_normal((20, 2)).astype(np.float32), np.arange(20) % 3 > 0
    expected = add_deltas(static, 1, 2)[is_speech]
    np.testing.assert_allclose(
        Transform(1, normalise="mean").apply(static, is_speech), expected - expected.mean(0), atol=1e-6
    )
