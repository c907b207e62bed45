import numpy as np
import pytest
import soundfile
from helpers import (
    assert_kaldi_would_accept,
    assert_same,
    read_scp,
    refusal,
    run,
    shell,
    speech,
    write_audio,
    write_lists,
)
from scipy.signal import welch

import phasevox as pv
from phasevox.io.datadir import DataDir
from phasevox.io.trials import read_trials
from phasevox.simulation import degradation
from phasevox.simulation.augmentation import at_speed
from phasevox.simulation.degradation import Degradation

RATE = 16000


def decibels(first, second):
    return 20 * np.log10(first.std() / second.std())


def test_noise_has_its_level_a_room_its_decay_and_a_speed_moves_a_tone(rng):
    samples = speech(syllables=30).astype(np.float32)
    noisy = Degradation(ripple_db=0, snr_db=(12, 12)).degraded(samples, RATE, rng, rng)
    clean = samples * (noisy @ samples) / (samples @ samples)
    assert (decibels(clean, noisy - clean), decibels(noisy, samples)) == pytest.approx((12, 0), abs=0.2)
    echoes = degradation.room_response(0.5, RATE, rng)
    assert 48 < decibels(echoes[1:800], echoes[-800:]) < 66
    faster = at_speed(np.sin(2 * np.pi * 500 * np.arange(11000) / 8000), 1.1)
    assert (len(faster), np.abs(np.fft.rfft(faster)).argmax() * 8000 / 10000) == (10000, pytest.approx(550, abs=1))


def test_each_process_does_what_its_name_says(rng):
    hiss, tone = rng.standard_normal(4 * RATE, np.float32), np.sin(np.arange(4 * RATE, dtype=np.float32))
    late = np.repeat(np.float32([0, 1]), 2 * RATE)
    np.testing.assert_allclose(degradation.denoised(hiss, RATE, strength=0), hiss, atol=1e-4)
    denoised = degradation.denoised(hiss + 20 * tone * late, RATE, strength=4)
    assert decibels(hiss[:RATE], denoised[:RATE]) > 10
    assert decibels(20 * tone[-RATE:], denoised[-RATE:]) == pytest.approx(0, abs=0.2)

    compressed = degradation.compressed(tone * (1 + 3 * late), RATE, ratio=4)
    assert decibels(compressed[-RATE:], compressed[:RATE]) == pytest.approx(20 * np.log10(4) / 4, abs=0.1)
    # Frames overlap by half, so half of the rounding error falls outside any signal and vanishes.
    assert decibels(hiss, degradation.transform_coded(hiss, RATE, snr_db=15) - hiss) == pytest.approx(18, abs=0.5)
    for is_coded in (False, True):
        hz, power = welch(degradation.through_telephone(hiss, RATE, rng, is_coded=is_coded), RATE)
        assert power[hz > 4800].max() < 1e-4 * power[(hz > 500) & (hz < 3000)].min()


def test_both_sides_of_a_development_trial_share_a_condition_but_not_its_hiss(tmp_path):
    same = write_audio(tmp_path / "same.wav", speech())
    data = write_lists(tmp_path / "data", wav_scp={"a-1": same, "a-2": same, "b-1": same})
    (data / "enroll").write_text("a a-1\n")
    (data / "trials").write_text("a a-2 target\na b-1 nontarget\n")
    (tmp_path / "a.yaml").write_text("shared:\n  room: {reverberation_seconds: 1, snr_db: [40, 40]}\n  other: {}\n")
    run("steps/augment_trials.py", "--config", "a.yaml", "data", "out", cwd=tmp_path)
    assert_kaldi_would_accept(tmp_path / "out")
    assert (tmp_path / "out/enroll").read_text() == "a-other a-1-other\na-room a-1-room\n"
    assert "a-room b-1-room nontarget" in (tmp_path / "out/trials").read_text()
    assert read_trials(tmp_path / "out/trials").is_target.mean() == 0.5
    audio = {key: samples for key, samples, _ in pv.read_utterances(tmp_path / "out")}
    assert decibels(audio["a-1-room"], audio["a-1-room"] - audio["b-1-room"]) == pytest.approx(37, abs=1)
    assert decibels(audio["a-1-room"], audio["a-1-room"] - audio["a-1-other"]) < 10


def test_copies_of_segments_join_their_speakers_or_become_new_ones(tmp_path):
    stereo = write_audio(tmp_path / "call.wav", np.column_stack([0 * (samples := speech(syllables=20)), samples]))
    lists = {"wav_scp": {"call": stereo, "gone": tmp_path / "gone.wav"}, "spk2gender": {"a": "f", "b": "m"}}
    lists["text"] = dict.fromkeys(("a-1", "a-2", "b-1"), "words")
    write_lists(tmp_path / "data", segments={"a-1": "call 0 1", "a-2": "call 1 2.1", "b-1": "gone 0 1"}, **lists)
    (tmp_path / "a.yaml").write_text("copies: 2\nspeeds: [1.1]\n")
    for out, jobs in (("out", 1), ("again", 2)):
        run("steps/augment_data.py", "--config", "a.yaml", "--channel", 2, "--nj", jobs, "data", out, cwd=tmp_path)
    assert_kaldi_would_accept(tmp_path / "out")
    copies = [f"a-{n}{suffix}" for n in (1, 2) for suffix in ("", "-aug1", "-aug2")]
    data = DataDir(tmp_path / "out")
    assert data.spk2utt == {"a": copies, "b": ["b-1"], "sp1.1-a": ["sp1.1-a-1", "sp1.1-a-2"]}
    assert data.segment("sp1.1-a-2").end == pytest.approx(1)
    audio = [
        [soundfile.read(path)[0].tobytes() for path in sorted(tmp_path.glob(f"{folder}/audio/*"))]
        for folder in ("out", "again")
    ]
    assert audio[0] == audio[1]
    assert len(set(audio[0])) == 6
    done = run("steps/make_feats.py", "--channel", 2, "--skip-unreadable", "out", "feats", cwd=tmp_path)
    assert "8 utterances" in done.stderr
    assert "b-1 cannot be read" in done.stderr
    assert "the ids of copies" in refusal(
        "steps/augment_data.py", "--config", "a.yaml", "--channel", 2, "out", "no", cwd=tmp_path
    )


def test_piped_copies_take_no_disk_and_are_the_written_ones_to_us_and_to_a_shell(tmp_path):
    call = write_audio(
        tmp_path / "it's a $call.flac", np.column_stack([0 * (samples := speech(syllables=20)), samples])
    )
    segments = {"a-1": "call 0 1", "a-2;x": "call 1 -1"}
    write_lists(tmp_path / "data", wav_scp={"call": call}, segments=segments)
    (tmp_path / "a.yaml").write_text("copies: 2\nspeeds: [1.1]\ntelephone: 0.5\n")
    for name, options in (("written", ()), ("piped", ("--piped",))):
        run("steps/augment_data.py", "--config", "a.yaml", "--channel", 2, *options, "data", name, cwd=tmp_path)
        run("steps/make_feats.py", "--channel", 2, name, f"{name}_feats", cwd=tmp_path)
    assert not list(tmp_path.glob("piped/**/*.wav"))
    written, piped = (read_scp(tmp_path / f"{name}_feats/feats.scp") for name in ("written", "piped"))
    assert len(piped) == 8
    assert_same(written, piped)

    shell(DataDir(tmp_path / "piped").lists["wav.scp"]["a-2;x-aug2"] + " cat >copy.wav", cwd=tmp_path)
    heard = {key: samples for key, samples, _ in pv.read_utterances(tmp_path / "written", channel=2)}
    assert np.array_equal(pv.read_audio(tmp_path / "copy.wav")[0], heard["a-2;x-aug2"])
    assert "already has copies" in refusal("steps/augment_data.py", "piped", "no", cwd=tmp_path)

    write_audio(call, np.column_stack([samples, samples[::-1]]))
    run("steps/make_feats.py", "--channel", 2, "piped", "piped_feats", cwd=tmp_path)
    assert not np.array_equal(read_scp(tmp_path / "piped_feats/feats.scp")["a-1-aug1"], piped["a-1-aug1"])
