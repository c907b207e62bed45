"""Audio on both sides of a line is refused, by its samples."""

import shutil

import numpy as np
import pytest
import soundfile
from helpers import folder, make_data, mentions, recipe, refusal, run, speech, write_audio

from phasevox.dsp.fingerprint import fingerprint


def test_a_fingerprint_survives_a_cut_and_is_no_one_elses():
    whole = speech(syllables=60)
    marks = set(fingerprint(whole, 16000))
    assert set(fingerprint(whole.astype(np.float32), 16000)) == marks
    part = fingerprint(whole[20_123:110_000], 16000)
    assert len(marks.intersection(part)) >= len(part) / 2
    assert marks.isdisjoint(fingerprint(speech(0, 1, syllables=60), 16000))
    assert fingerprint(np.full(50_000, 8), 8000) == []


def recoded(source, target):
    write_audio(target, soundfile.read(source, dtype="int16")[0], subtype="PCM_24")


CASES = {  # what is done to the corpus and the background; and what must be said
    "a copied session": (
        lambda top, _: shutil.copytree(top / "s1/0", top / "s1/2"),
        ["enrolment that it is tried against", "s1/0/0.wav", "s1/2/0.wav"],
    ),
    "a linked session": (lambda top, _: (top / "s1/2").symlink_to("0"), ["s1/0/1.wav", "s1/2/1.wav"]),
    "another format": (lambda top, _: recoded(top / "s2/1/0.wav", top / "s2/0/a.flac"), ["a.flac", "s2/1/0.wav"]),
    "two names": (lambda top, _: shutil.copytree(top / "s0", top / "twin"), ["two speakers", "s0/", "twin/"]),
    "a background of tests": (
        lambda top, others: recoded(top / "s0/1/1.wav", others / "s20/0/b.flac"),
        ["trains or calibrates", "b.flac", "s0/1/1.wav"],
    ),
    "a test within the background": (
        lambda top, others: write_audio(others / "s20/0/c.wav", np.r_[speech(20, 9), speech(0, 3, syllables=20)]),
        ["trains or calibrates", "c.wav", "s0/1/1.wav"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused_with_both_names(tiny, tmp_path, case):
    corpus, others = folder(tmp_path / "corpus", range(3), syllables=20), folder(tmp_path / "others", range(20, 22))
    change, message = CASES[case]
    change(corpus, others)
    said = refusal(*recipe("nist08", tiny["nist08"], corpus, tmp_path / "work"), "--background-dir", others)
    assert mentions(said, *message, "keep each recording once")
    assert not (tmp_path / "work/exp").exists()


def test_a_jingle_in_every_file_is_no_leak(tiny, tmp_path):
    for who, session in np.ndindex(3, 2):
        samples = np.r_[speech(50, syllables=4), speech(who, session, syllables=30)]
        write_audio(tmp_path / f"corpus/s{who}/{session}/a.wav", samples)
    done = run(*recipe("ntt", tiny["ntt"], tmp_path / "corpus", tmp_path / "work"), "--stop-stage", 1)
    assert "no audio is on both sides" in done.stderr


def test_a_test_may_enrol_other_models_but_not_its_own(tiny, data, tmp_path):
    sets = "--enroll-data", data, "--test-data", data, "--train-data", make_data(tmp_path / "train", range(10, 13))
    line = "run.sh", "ntt", "--corpus", "kaldi", *sets, "--trials", "trials", "--setup", tiny["ntt"], "--stop-stage", 1
    (tmp_path / "trials").write_text("s0 s0-1 target\ns0 s1-1 nontarget\n")
    assert mentions(refusal(*line, cwd=tmp_path), "s0-1 is part of the model", "name utterances as the models")
    (tmp_path / "trials").write_text("1 s0-0 s0-1\n1 s0-1 s0-0\n0 s0-1 s1-1\n")
    assert "no audio is on both sides" in run(*line, cwd=tmp_path).stderr
