"""An exported model: enrolling, verifying and identifying, through the installed command and the API."""

import errno
import fcntl
import json
import math
import os
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from helpers import PLAIN, ROOT, make_data, mentions, read_scores, recipe, refusal, run, speech, write_audio

import phasevox as pv
from phasevox.io.datadir import DataDir


def test_who_is_speaking(phasevox, calibrated, voices, tmp_path):
    def ask(*arguments):
        done = subprocess.run([phasevox, *arguments], capture_output=True, text=True, cwd=tmp_path, env=PLAIN)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    model, corpus = shutil.copy(calibrated / "exp/model/final.phasevox", tmp_path), voices[0]
    with zipfile.ZipFile(model) as bundle:
        assert '"/' not in bundle.read("description.json").decode()
    ask("enroll", "--model", model, "team", "Zoë  O'Neil/../x", *corpus.glob("s0/0/*"))
    os.remove(model)  # noqa: PTH107
    (tmp_path / "team").rename(tmp_path / "moved")
    for name in ("s1", "s2"):
        ask("enroll", "moved", name, *corpus.glob(f"{name}/0/*"))
    assert [speaker["name"] for speaker in ask("list_speakers", "--json", "moved")] == ["Zoë O'Neil/../x", "s1", "s2"]

    verified = ask("verify", "--json", "moved", "Zoe\u0308 O'Neil/../x", test := corpus / "s0/1/0.wav")
    assert verified["score"] == pytest.approx(
        read_scores(calibrated / "exp/scores/all/final")["s0", "s0-1_0"], abs=1e-3
    )
    assert verified["likelihood_ratio"] == pytest.approx(math.exp(verified["score"]))
    assert verified["threshold"] == pytest.approx(math.log(9.9))
    assert verified["accepted"] == (verified["score"] >= verified["threshold"])
    assert 1 < verified["test_seconds"] < verified["enrolment_seconds"]
    even = "--p-target", "0.5", "--c-miss", "1"
    assert ask("verify", *even, "moved", "s2", corpus / "s2/0/0.wav").startswith("accepted as s2")
    assert mentions(
        ask("verify", "moved", "s1", test), "rejected as s1", "s of speech", "likelihood ratio", "Ptarget 0.01"
    )
    assert (found := ask("identify", "--json", *even, "moved", corpus / "s2/0/0.wav"))["speaker"] == "s2"
    assert found["candidates"][-1]["threshold"] == pytest.approx(math.log(3))
    ask("remove_speaker", "moved", "Zoë O'Neil/../x")
    assert ask("identify", "moved", test).startswith("none of these")


def assert_scores_as_the_recipe(work, condition="all"):
    enroll, test = (DataDir(work / "data" / name) for name in ("enroll", "test"))
    scores = read_scores(work / f"exp/scores/{condition}/final")
    lists = dict(
        line.split(maxsplit=1) for line in (work / f"data/conditions/{condition}/enroll").read_text().splitlines()
    )
    speakers = pv.Speakers(work / "speakers", work)
    for name, line in lists.items():
        keys = line.split()
        gender = dict(enroll.lists.get("spk2gender", ())).get(enroll.utt2spk[keys[0]])
        texts = [enroll.lists["text"][key] for key in keys] if "text" in enroll.lists else ()
        speakers.enroll(name, [enroll.lists["wav.scp"][key] for key in keys], gender=gender, transcripts=texts)
    compared = 0
    for key in sorted({key for _, key in scores})[::3]:
        for candidate in speakers.identify(test.lists["wav.scp"][key], min_seconds=0).candidates:
            if (candidate.speaker, key) in scores:
                assert candidate.score == pytest.approx(scores[candidate.speaker, key], abs=2e-3, rel=1e-3)
                compared += 1
    assert compared > 5
    return speakers


def test_the_2009_system_scores_as_its_recipe(tmp_path):
    run("run.sh", "ntt", "--speakers", 5, "--work-dir", tmp_path)
    speakers = assert_scores_as_the_recipe(tmp_path, "fast")
    result = speakers.verify("f0000", tmp_path / "data/audio/f0000-1-normal-2.wav")
    assert result.likelihood_ratio is None
    said = run("steps/identify.py", tmp_path / "speakers", tmp_path / "data/audio/f0000-1-normal-1.wav")
    assert mentions(said.stdout + said.stderr, "not calibrated", "trials of other people", "simulated voices")


def test_every_block_in_nist08_by_gender_scores_as_its_recipe(tiny, tmp_path):
    sets = {"train": (range(20, 40), range(3)), "enroll": (range(4), range(2)), "test": (range(4), range(2, 5))}
    options = [word for name in sets for word in (f"--{name}-data", make_data(tmp_path / name, *sets[name]))]
    pairs = [(m, t, take) for m, t, take in np.ndindex(4, 4, 3) if m % 2 == t % 2]
    (tmp_path / "trials").write_text("".join(f"s{m} s{t}-{2 + n} {'non' * (m != t)}target\n" for m, t, n in pairs))
    conf = shutil.copytree(tiny["ntt"].parent, tmp_path / "setup")
    (conf / "split.yaml").write_text("base: blocks_nist08.yaml\nspeakers_to_split_genders: 3\n")
    run(
        "run.sh",
        "nist08",
        "--corpus",
        "kaldi",
        *options,
        "--trials",
        "trials",
        "--setup",
        conf / "split.yaml",
        cwd=tmp_path,
    )
    speakers = assert_scores_as_the_recipe(tmp_path / "work/nist08-kaldi")
    assert speakers.model.is_calibrated
    with pytest.raises(pv.InputError, match="split by gender"):
        speakers.enroll("new", [(speech(9), 16000)])


def test_jfa_with_zt_norm_and_no_background_scores_as_its_recipe(tiny, voices, tmp_path):
    conf = shutil.copytree(tiny["ntt"].parent, tmp_path / "setup")
    (conf / "zt.yaml").write_text("base: nist08.yaml\nnormalisation: {method: zt}\n")
    run(*recipe("nist08", conf / "zt.yaml", voices[0], tmp_path / "work"))
    assert_scores_as_the_recipe(work := tmp_path / "work")

    (conf / "zt.yaml").write_text("base: nist08.yaml\n")
    run("run.sh", "nist08", "--work-dir", work, "--stage", 5, "--stop-stage", 5)
    enrol = "steps/enroll.py", "--model", work, work / "speakers", "new", voices[0] / "s0/0/0.wav"
    assert "older than the scores" in refusal(*enrol)
    run("run.sh", "nist08", "--work-dir", work, "--stage", 6)
    assert "started with another model" in refusal(*enrol)


def test_changes_at_once_or_cut_short_lose_nobody(calibrated, voices, tmp_path, monkeypatch):
    def enrol(name):
        line = [ROOT / "steps/enroll.py", "--model", calibrated, tmp_path / "set", name, voices[0] / "s0/0/0.wav"]
        return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    assert sorted(job.wait() for job in [enrol(name) for name in "abcdd"]) == [0, 0, 0, 0, 1]
    speakers, test = pv.Speakers(tmp_path / "set"), voices[0] / "s0/1/0.wav"
    before = speakers.identify(test)
    assert [candidate.speaker for candidate in before.candidates] == list("abcd")

    def die(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(np, "save", die)
        with pytest.raises(KeyboardInterrupt):
            speakers.enroll("a", [test], replace=True)
    (tmp_path / "set/.partial").write_bytes(b"as a power cut would leave it")
    assert speakers.identify(test) == before
    speakers.enroll("a", [test], replace=True)
    assert speakers.verify("a", test).score > before.candidates[0].score


def test_what_cannot_be_used_is_refused_by_name(calibrated, voices, tmp_path):
    good, team = voices[0] / "s0/0/0.wav", tmp_path / "team"
    short, silent = (
        write_audio(tmp_path / "short.wav", speech()[4000:8000]),
        write_audio(tmp_path / "0.wav", np.zeros(50000)),
    )
    assert "is not a set" in refusal("steps/verify.py", team, "ana", good)
    assert "name a new directory" in refusal("steps/enroll.py", "--model", calibrated, tmp_path, "ana", good)
    assert "0.wav: it has no speech" in refusal("steps/enroll.py", "--model", calibrated, team, "ana", good, silent)
    assert "nobody is enrolled" in refusal("steps/identify.py", team, good)
    run("steps/enroll.py", team, "Ana", good)
    assert "--replace" in refusal("steps/enroll.py", team, "Ana", good)
    assert "did you mean 'Ana'" in refusal("steps/verify.py", team, "ana", good)
    assert mentions(refusal("steps/verify.py", team, "Ana", short), "short.wav", "only 0.2", "1 s is needed")
    assert "6000 Hz" in refusal("steps/identify.py", team, write_audio(tmp_path / "6k.wav", speech(rate=6000), 6000))
    assert "the name comes first" in refusal("steps/enroll.py", team, good, short)
    assert "given twice" in refusal("steps/enroll.py", team, "ben", good, good)
    assert "printable" in refusal("steps/enroll.py", team, "a\x1b[2J", good)

    (file,) = team.glob("*.speaker")
    shutil.copy(file, team / "x copy.speaker")
    assert "x copy.speaker: is a copy" in refusal("steps/remove_speaker.py", team, "Ana")
    assert "x copy.speaker: is a copy of Ana's" in refusal("steps/identify.py", team, good)
    (team / "x copy.speaker").unlink()

    (team / "model.phasevox").write_bytes(b"")
    assert "model.phasevox: is not a phasevox model, or is damaged" in refusal("steps/verify.py", team, "Ana", good)
    with zipfile.ZipFile(team / "model.phasevox", "w") as bundle:
        bundle.writestr("description.json", '{"format": 3}')
    assert "needs a newer phasevox" in refusal("steps/verify.py", team, "Ana", good)


def test_enrolling_needs_neither_locks_nor_a_compiler(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    stored, test = ROOT / "tests/format1/speakers/model.phasevox", ROOT / "tests/format1/zoe.flac"
    speakers = pv.Speakers(tmp_path / "set", stored)
    speakers.enroll("a", test)
    said = run("steps/verify.py", "--json", tmp_path / "set", "a", test, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert json.loads(said.stdout)["score"] == pytest.approx(speakers.verify("a", test).score, abs=1e-3)
