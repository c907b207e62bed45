"""NIST SRE and Switchboard, on a miniature tree in their layouts."""

import itertools
import json
import shutil

import numpy as np
import pytest
from helpers import assert_kaldi_would_accept, mentions, refusal, results, run, speech, write_audio

from phasevox.io.audio import open_audio
from phasevox.io.datadir import DataDir

SCRIPT = "egs/nist08/local/prepare_sre.py"
KEYS = "LDC2011S08/data/keys/NIST_SRE08_KEYS.v0.1"
TAKES = itertools.count()


def call(path, *speakers):
    sides = [speech(who, next(TAKES), 8000)[:9000] for who in speakers]
    write_audio(path, np.column_stack(sides), 8000, format="NIST", subtype="ULAW")


def add(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(line, file=file)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    top = tmp_path_factory.mktemp("ldc")
    for name, train, test in (("short2-short3", "short2", "short3"), ("10sec-10sec", "10sec", "10sec")):
        add(key := top / KEYS / f"trial-keys/NIST_SRE08_{name}.trial.key", "model_id,segment_id,channel,trial_status")
        for who in range(6):
            call(top / f"LDC2011S05/data/train/data/{train}/q{train}{who}.sph", 99, who)
            add(
                top / f"LDC2011S05/data/train/{('female', 'male')[who % 2]}/{train}.trn",
                f"9000{who} q{train}{who}.sph:B",
            )
            add(
                top / KEYS / f"model-keys/NIST_SRE08_{train}.model.key",
                f"9000{who},{'fm'[who % 2]},q{train}{who}:b,70{who},x",
            )
            for take in range(2):
                call(top / f"LDC2011S08/data/test/data/{test}/r{test}{who}{take}.sph", who, 98)
                for model in range(who % 2, 6, 2):
                    flags = f",N,N,N,N,N,Y,{'YN'[take]},N" * (train == "short2")
                    add(key, f"9000{model},r{test}{who}{take},a,{'non' * (model != who)}target{flags}")
    for who, take in itertools.product(range(10, 16), range(2)):  # both years use the same base names
        call(top / f"LDC2006S44/r93_5_1/sp04-05/test/data/s{who}{take}.sph", who)
        call(top / f"LDC2011S01/data/speech/s{who}{take}.sph", who, 97)
        add(
            top / "speaker_list",
            f"{who} {'fm'[who % 2]} sre2004 s{who}{take} B\n{who} {'fm'[who % 2]} sre2005 s{who}{take} A",
        )
    call(top / "LDC2006S44/r93_5_1/sp04-05/test/data/cut.sph", 10)
    add(top / "LDC2006S44/r93_6_1/sp04-06/train/female/10sec.trn", "8001 cut.sph")
    add(top / "speaker_list", "10 f sre2004 cut A\n10 f sre2005 gone A\n10 f sre2006 later A")
    for phase, number in (("LDC98S75", 90001), ("LDC99S79", 90002), ("LDC2002S06", 90003)):
        call(top / f"{phase}/data/sw_{number}.sph", 20, 21)
    add(top / "LDC98S75/doc/callstat.tbl", "sw_90001.sph,x,9101,9102,x,F,M")
    add(top / "LDC99S79/DISC1/docs/callstat.tbl", "x,x,9201,9202,F,M")
    add(
        top / "LDC99S79/DISC1/docs/callinfo.tbl",
        'sw_90002,970101,9202,B,0,0,0,\nsw_90002.sph,970101,9201,A,0,1,0,"a, b"',
    )
    add(top / "LDC2002S06/docs/callstat.tbl", "90003,x,x,9301,9302,F,M")
    return top


def test_the_layouts_give_the_right_speakers_and_sides(release, tmp_path):
    said = run(SCRIPT, "--corpus-dir", release, tmp_path).stderr
    assert mentions(said, "12 of sre2004, 12 of sre2005, 6 of switchboard", "1 sides of sre2005 whose audio is absent")
    train = DataDir(tmp_path / "train")
    assert train.spk2utt["sre10"] == [
        "sre10-sre2004-s100_B",
        "sre10-sre2004-s101_B",
        "sre10-sre2005-s100_A",
        "sre10-sre2005-s101_A",
    ]
    assert [train.lists["spk2gender"][f"sw{n}.9{n}0{side}"] for n in "123" for side in "12"] == list("fmfmfm")
    assert mentions(train.lists["wav.scp"]["sre10-sre2004-s100_B"], "LDC2006S44", "-c 1")
    assert mentions(train.lists["wav.scp"]["sw2.9202-switchboard-sw_90002_B"], "LDC99S79", "-c 2")
    assert all("sre2004" in line for line in (tmp_path / "ubm_utterances").read_text().splitlines())
    with open_audio(DataDir(tmp_path / "enroll").lists["wav.scp"]["703-qshort23_B"]) as recording:
        assert recording.channel == 2
    for name in ("train", "enroll", "test"):
        assert_kaldi_would_accept(tmp_path / name)


def test_the_whole_recipe_keeps_genders_apart_and_reports_det7_first(release, tiny, tmp_path):
    done = run(
        "run.sh",
        "nist08",
        "--corpus",
        "sre",
        "--corpus-dir",
        release,
        "--setup",
        tiny["nist08"],
        "--work-dir",
        tmp_path,
    )
    assert "from 6 of 15 utterances" in done.stderr  # a gender's UBM, on SRE 2004 alone
    for gender in "fm":
        cohort = json.loads((tmp_path / f"exp/mfdp_jfa/jfa_{gender}/model.json").read_text())["cohort_speakers"]
        assert {DataDir(tmp_path / "data/train").lists["spk2gender"][who] for who in cohort} == {gender}
    short2, ten = results(tmp_path)["conditions"].values()
    assert (short2["label"], ten["label"]) == ("short2-short3 det7", "10sec-10sec")
    assert list(short2["subsets"])[:4] == ["det7", "det7-female", "det7-male", "det6"]
    assert (short2["systems"]["final"]["num_targets"], short2["subsets"]["det6"]["final"]["num_targets"]) == (6, 12)
    assert short2["subsets"]["det6"]["final"]["eer"] < 0.35


@pytest.mark.slow
def test_tuned_runs_on_the_sides_of_calls(release, tmp_path):
    run("run.sh", "nist08", "--corpus", "sre", "--corpus-dir", release, "--setup", "tuned", "--work-dir", tmp_path)
    short2, _ = results(tmp_path)["conditions"].values()
    assert short2["subsets"]["det6"]["final"]["eer"] < 0.35


def test_a_speaker_of_2008_is_left_out_of_the_earlier_years(release, tmp_path):
    top = shutil.copytree(release, tmp_path / "ldc")
    table = top / "speaker_list"
    table.write_text(table.read_text().replace("12 f ", "702 f "))
    assert "1 speakers of the background are in SRE 2008 too" in run(SCRIPT, "--corpus-dir", top, tmp_path).stderr
    assert "s120" not in (tmp_path / "train/wav.scp").read_text()


def test_what_is_missing_or_ambiguous_is_named(release, tmp_path):
    top = shutil.copytree(release, tmp_path / "ldc")
    (top / "LDC2011S08/data/test/data/short3/rshort300.sph").unlink()
    assert mentions(refusal(SCRIPT, "--corpus-dir", top, tmp_path / "data"), "1 SRE 2008 files are absent (rshort300)")
    (top / "LDC2006S44/r93_5_1/sp04-05/test/data").rename(top / "a")
    (top / "LDC2011S01/data/speech").rename(top / "b")
    options = ["--skip-unreadable", "--corpus-dir", top, tmp_path / "data"]
    assert "--locate sre2004=DIR" in refusal(SCRIPT, *options)
    said = run(SCRIPT, "--locate", f"sre2004={top / 'a'}", *options).stderr
    assert mentions(said, "their trials are left out", "of sre2004, 12 of sre2005")
