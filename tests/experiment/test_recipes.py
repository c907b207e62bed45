"""The recipes, through run.sh."""

import json
import re
import shutil

import numpy as np
import pytest
from helpers import (
    ROOT,
    all_scores,
    folder,
    make_data,
    mentions,
    read_scores,
    recipe,
    refusal,
    results,
    run,
    shell,
    speech,
    write_audio,
)

import phasevox as pv
from phasevox.io.datadir import DataDir

TABLE_1 = {
    "mfcc_gmm",
    "theta_gmm",
    "phase_gmm",
    "mfcc_gmm+theta_gmm",
    "mfcc_gmm+phase_gmm",
    "mfcc",
    "mfcc_gmm+mfcc_hmm+theta_gmm",
    "final",
}


def test_the_default_run_builds_both_papers_on_simulated_voices(tmp_path):
    done = run("run.sh", "--work-dir", "my work", cwd=tmp_path)
    ntt, nist08 = (results(tmp_path / "my work" / recipe) for recipe in ("ntt", "nist08"))
    assert list(ntt["conditions"]) == ["normal", "fast", "slow"]
    assert ntt["systems"].keys() >= TABLE_1
    finals = [condition["systems"]["final"] for condition in ntt["conditions"].values()]
    assert (sum(system["num_targets"] for system in finals), sum(system["num_nontargets"] for system in finals)) == (
        2100,
        71400,
    )
    for condition in (*ntt["conditions"].values(), *nist08["conditions"].values()):
        assert all(
            0 < system["eer"] < 0.35 and system["identification_error"] > 0 for system in condition["systems"].values()
        )
    assert done.stdout.count("These are simulated voices") == 2
    files = "data/conditions/fast/trials", "exp/scores/fast/final"
    assert "simulated voices" in run("steps/compute_metrics.py", *files, cwd=tmp_path / "my work/ntt").stderr
    assert all("simulated" in path.read_text() for path in tmp_path.glob("*/*/exp/report/re*"))


@pytest.mark.slow
def test_an4(shared, tmp_path):
    run(
        "run.sh",
        "ntt",
        "--corpus",
        "an4",
        "--corpus-dir",
        shared / "corpora/an4",
        "--setup",
        "paper",
        "--work-dir",
        tmp_path,
    )
    systems = results(tmp_path)["conditions"]["all"]["systems"]
    assert systems.keys() >= TABLE_1
    assert systems["final"]["identification_error"] < systems["mfcc_gmm+phase_gmm"]["identification_error"] < 0.22
    scores = read_scores(tmp_path / "exp/scores/all/final")
    best = {test: model for (model, test), _ in sorted(scores.items(), key=lambda item: item[1])}
    assert (
        np.mean([not test.startswith(f"{model}-") for test, model in best.items()])
        == systems["final"]["identification_error"]
    )


@pytest.mark.parametrize(("recipe", "conditions"), [("ntt", ["sessions"]), ("nist08", ["10sec"])])
def test_the_librispeech_excerpt(shared, tmp_path, recipe, conditions):
    run(
        "run.sh",
        recipe,
        "--corpus",
        "librispeech",
        "--corpus-dir",
        shared / "corpora/LibriSpeech",
        "--work-dir",
        tmp_path,
    )
    report = results(tmp_path)
    assert list(report["conditions"]) == conditions
    assert all(condition["systems"]["final"]["eer"] < 0.25 for condition in report["conditions"].values())
    assert mentions(
        report["notes"],
        "MP3",
        *["Condition long is left out", "Genders are pooled", "capped by the data"] * (recipe == "nist08"),
    )


def test_stages_build_what_is_missing_and_refuse_what_is_stale(tiny, tmp_path):
    conf, work = shutil.copytree(tiny["ntt"].parent, tmp_path / "setup"), tmp_path / "work"
    (conf / "conf").mkdir()
    (config := conf / "conf/mfcc12.yaml").write_text("type: mfcc\n")
    first, again = (
        recipe("ntt", conf / "ntt.yaml", folder(tmp_path / "corpus"), work),
        ("run.sh", "ntt", "--work-dir", work),
    )
    done = run(*first, "--stage", 3, "--stop-stage", 4)
    assert mentions(done.stdout.split("\n\n")[0], tmp_path / "corpus", work, config)
    assert "stage 1 has not finished" in done.stderr
    assert not (work / "exp/scores").exists()
    run(*again, "--stage", 5)
    clean = all_scores(work)
    assert [line for line in run(*again).stderr.splitlines() if not re.search("up to date|^prepare_", line)] == []

    shutil.rmtree(work / "data/mfcc12")
    assert mentions(run(*again, "--stage", 4, "--nj", 7).stderr, "stage 1 has not finished", "stage 3 has not finished")
    assert all_scores(work) == clean
    for path in work.rglob(".provenance/*.json"):  # as after an upgrade
        record = json.loads(path.read_text()) | {"code": "older"}
        record["settings"].get("features", {}).pop("root", None)
        path.write_text(json.dumps(record))
    said = run(*again, "--stage", 4).stderr
    assert "make_feats" not in said
    assert "up to date" not in said

    config.write_text("type: mfcc\nnum_ceps: 20\n")
    assert mentions(refusal(*again, "--stage", 3), "`features.num_ceps` was 13 and is now 20", "--stage 1")
    run(*again, "--stage", 1, "--stop-stage", 1)
    assert "--stage 3" in refusal(*again, "--stage", 5)
    run(*again, "--stage", 3)
    assert all_scores(work) != clean
    (earlier,) = work.glob("exp/report/earlier/*/results.json")
    assert json.loads(earlier.read_text())["settings"]["mfcc_gmm"]["features"]["num_ceps"] == 13

    assert "holds --corpus folder" in refusal(*again, "--corpus", "simulated")
    assert "holds the ntt recipe" in refusal("run.sh", "nist08", "--work-dir", work)
    moved, changed = work.rename(tmp_path / "moved"), all_scores(tmp_path / "moved")
    assert mentions(refusal("run.sh", "ntt", "--work-dir", moved, "--stage", 5), "was moved", "--stage 0")
    run("run.sh", "ntt", "--work-dir", moved)
    assert all_scores(moved) == changed


@pytest.mark.parametrize("name", ["ntt", "nist08"])
def test_no_test_influences_another_and_silence_is_no_evidence(tiny, tmp_path, name):
    corpus, work = folder(tmp_path / "<b>a&b$(touch hit)"), tmp_path / "w 'o\"$rk;"
    write_audio(corpus / "mute/0/0.wav", np.zeros(9000))
    run(*recipe(name, tiny[name], corpus, work), cwd=tmp_path)
    before = read_scores(work / "exp/scores/all/final")
    write_audio(corpus / "s0/1/0.wav", np.zeros(9000))
    write_audio(corpus / "s1/1/0.wav", speech(9))
    assert "s0-1_0 has no frame of speech" in run("run.sh", name, "--work-dir", work, cwd=tmp_path).stderr
    after = read_scores(work / "exp/scores/all/final")
    assert after.keys() == before.keys()
    for (model, test), score in after.items():
        if test == "s0-1_0" or model == "mute":
            assert score == 0
        elif test != "s1-1_0":
            assert score == pytest.approx(before[model, test], abs=1e-4)
    report = results(work)["conditions"]["all"]
    assert report["trials_without_speech"] == 6 + 10 - 1
    assert report["systems"]["final"]["identification_error"] >= 0.1
    page = (work / "exp/report/report.html").read_text()
    assert "&lt;b&gt;a&amp;b" in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert not list(tmp_path.rglob("hit"))
    shell(f"{(work / 'commands.log').read_text().splitlines()[-1]} --force", cwd=tmp_path)


def test_without_transcripts_the_hmms_are_left_out_and_said_to_be(tmp_path):
    run(*recipe("ntt", "paper", folder(tmp_path / "corpus"), tmp_path / "work"))
    assert mentions(results(tmp_path / "work")["notes"], "There are no transcripts")
    assert results(tmp_path / "work")["systems"]["final"]["weights"] == {"mfcc_gmm": 0.8, "phase_gmm": 0.2}


def test_a_background_folder_trains_the_models_and_tables_follow_the_setup(tiny, tmp_path):
    (setup := tmp_path / "tables.yaml").write_text(
        tiny["nist08"]
        .read_text()
        .replace(" ubm.yaml", f" {tiny['nist08'].with_name('ubm.yaml')}")
        .replace(" jfa.yaml", f" {tiny['nist08'].with_name('jfa.yaml')}")
        + "tables:\n  My table: {long window: mfdp_jfa}\n"
    )
    background, work = folder(tmp_path / "background", range(10, 16)), tmp_path / "work"
    run(
        *recipe("nist08", setup, folder(tmp_path / "corpus"), work),
        "--background-dir",
        background,
        "--max-per-speaker",
        3,
        "--compress",
    )
    assert set(DataDir(work / "exp/mfcc_jfa/stats_train").spk2utt) == {f"s{who}" for who in range(10, 16)}
    assert b"\0BCM " in min(work.glob("data/mfdp/train/ark/feats.*")).read_bytes()
    report = (work / "exp/report/results.md").read_text()
    assert mentions(report, "18 of 24 background", "My table", "long window", "Table 3", "Tuned on the test")


@pytest.mark.parametrize("name", ["ntt", "nist08"])
def test_trials_of_utterance_against_utterance_across_genders(tiny, tmp_path, name):
    train, data = make_data(tmp_path / "train", range(10, 18)), make_data(tmp_path / "data")
    pairs = [
        (a, b) for a in DataDir(data).utt2spk for b in DataDir(data).utt2spk if a < b and (a[-1] != "1" or a[1] == b[1])
    ]
    (tmp_path / "trials").write_text("".join(f"{a} {b} {'non' * (a[1] != b[1])}target\n" for a, b in pairs))
    lists = ["--train-data", train, "--enroll-data", data, "--test-data", data, "--trials", tmp_path / "trials"]
    run("run.sh", name, "--corpus", "kaldi", *lists, "--setup", tiny[name], "--work-dir", tmp_path / "work")
    assert set(read_scores(tmp_path / "work/exp/scores/all/final")) == set(pairs)
    assert results(tmp_path / "work")["conditions"]["all"]["systems"]["final"]["eer"] < 0.35
    assert mentions(results(tmp_path / "work")["notes"], "trials cross them") == (name == "nist08")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["ntt", "--corpus", "an4"], "needs --corpus-dir"),
        (["ntt", "--corpus-dir", "."], "need --corpus"),
        (["ntt", "--eval-part", "dev-other"], "does not go with --corpus simulated"),
        (["ntt", "--setup", "papre"], "did you mean 'paper'"),
        (["ntt", "--setup", ROOT / "egs/nist08/paper.yaml"], "for the nist08 recipe"),
        (["ntt", "--stage", "4", "--stop-stage", "2"], "comes after"),
        (["nist08", "--corpus", "ntt"], "invalid choice"),
        (["nist"], "choose one of: asvspoof nist08 ntt"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(tmp_path, options, message):
    assert message in refusal("run.sh", *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_remembered_options_are_shown_and_can_be_forgotten(tmp_path):
    first = *recipe("ntt", "paper", folder(tmp_path / "corpus", range(2)), tmp_path / "work"), "--stop-stage", 0
    assert "does not exist" in refusal(*first, "--background-dir", "typo")
    run(*first, "--channel", 2)
    assert "remembered:     --channel=2" in run(*first).stdout
    assert "remembered:" not in run(*first, "--forget", "channel").stdout
    assert "remix" not in (tmp_path / "work/data/test/wav.scp").read_text()


def test_each_condition_enrols_from_its_own_list(tiny, tmp_path):
    run("run.sh", "ntt", "--speakers", 5, "--setup", tiny["ntt"], "--work-dir", tmp_path, "--stop-stage", 0)
    enroll = tmp_path / "data/conditions/slow/enroll"
    first, second, *rest = map(str.split, enroll.read_text().splitlines())
    first[0], second[0] = second[0], first[0]
    enroll.write_text("".join(" ".join(line) + "\n" for line in (first, second, *rest)))
    run("run.sh", "ntt", "--work-dir", tmp_path, "--stage", 1, "--stop-stage", 4)
    for condition, wanted in {"normal": first[0], "slow": second[0]}.items():
        scores = read_scores(tmp_path / f"exp/mfcc_gmm/scores_{condition}/scores")
        theirs = {pair: score for pair, score in scores.items() if pair[1].startswith(first[0])}
        assert max(theirs, key=theirs.get)[0] == wanted


def test_a_work_directory_whose_scores_predate_a_setting_gives_its_model(calibrated, tmp_path):
    work = shutil.copytree(calibrated / "exp", tmp_path / "exp").parent
    record = work / "exp/scores/all/.provenance/fuse_scores.json"
    stored = json.loads(record.read_text())
    stored["settings"]["final"]["since_added"] = None
    record.write_text(json.dumps(stored))
    assert pv.Model(work).is_calibrated
