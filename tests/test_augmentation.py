import numpy as np
import pytest
import soundfile
from helpers import assert_kaldi_would_accept, refusal, run, speech, write_audio, write_lists

from phasevox.io.datadir import DataDir
from phasevox.simulation.augmentation import Augmentation, at_speed


def test_noise_has_its_level_a_room_its_decay_and_a_speed_moves_a_tone(rng):
    samples = speech().astype(np.float32)
    noisy = Augmentation(ripple_db=0, snr_db=(12, 12)).degraded(samples, 16000, rng)
    assert 20 * np.log10(samples.std() / (noisy - samples).std()) == pytest.approx(12, abs=0.01)
    click = np.eye(1, 16000, dtype=np.float32)[0]
    echoes = Augmentation(ripple_db=0, snr_db=(200, 200), reverberation_seconds=0.5).degraded(click, 16000, rng)
    assert echoes[1:400].std() > 2 * echoes[1200:1600].std() > 100 * echoes[8100:].std()
    faster = at_speed(np.sin(2 * np.pi * 500 * np.arange(11000) / 8000), 1.1)
    assert (len(faster), np.abs(np.fft.rfft(faster)).argmax() * 8000 / 10000) == (10000, pytest.approx(550, abs=1))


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
        [soundfile.read(path)[0].tobytes() for path in sorted(tmp_path.glob(f"{own}/audio/*"))]
        for own in ("out", "again")
    ]
    assert audio[0] == audio[1]
    assert len(set(audio[0])) == 6
    done = run("steps/make_feats.py", "--channel", 2, "--skip-unreadable", "out", "feats", cwd=tmp_path)
    assert "8 utterances" in done.stderr
    assert "b-1 cannot be read" in done.stderr
    assert "the ids of copies" in refusal(
        "steps/augment_data.py", "--config", "a.yaml", "--channel", 2, "out", "no", cwd=tmp_path
    )
