"""Development speakers, calibration, device labels and the tuned setups, through the recipes."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from helpers import (
    all_scores,
    folder,
    make_data,
    mentions,
    read_scores,
    read_scp,
    recipe,
    refusal,
    results,
    run,
    speech,
    write_audio,
    write_lists,
)

import phasevox as pv
from phasevox.io.datadir import DataDir
from phasevox.io.trials import read_trials


def speakers(work, name):
    return set(DataDir(work / "data" / name).spk2utt)


def test_development_speakers_train_nothing_else_and_the_report_has_every_part(calibrated):
    dev, train = speakers(calibrated, "dev"), speakers(calibrated, "train_augmented")
    assert (len(dev), len(train), len(dev | train | speakers(calibrated, "test"))) == (8, 12, 29)
    for model, test, label in map(str.split, (calibrated / "data/dev/trials").read_text().splitlines()):
        assert (label == "target") == (model.split("-")[0] == test.split("-")[0])
        assert model.split("_")[0] != test.split("_")[0]  # never one session
    assert not (calibrated / "exp/ivectors/ubm").exists()  # it shares that of `channels`

    condition = results(calibrated)["conditions"]["all"]
    files = calibrated / "data/conditions/all/trials", calibrated / "exp/scores/all/final"
    measured = json.loads(run("steps/compute_metrics.py", "--json", "--llr", *files).stdout)
    assert condition["llrs"]["final"]["cllr"] == measured["cllr"] < 0.7
    assert all(system["eer"] < 0.35 for system in condition["systems"].values())
    assert list(condition["without_stream"]) == ["channels", "ivectors", "phase_map"]
    assert sum(third["final"]["num_targets"] for third in condition["by_duration"].values()) == 18
    assert {name: who["targets"] for name, who in condition["by_speaker"].items()} == {f"s{n}": 2 for n in range(9)}
    misses = np.mean([who["systems"]["final"]["miss"] for who in condition["by_speaker"].values()])
    assert misses == pytest.approx(measured["eer"], abs=1 / 18)
    assert mentions((calibrated / "exp/report/report.html").read_text(), "Tippett", "minCllr", "the equipment")


def test_i_vectors_are_written_for_kaldi_and_scored_there_as_in_the_recipe(calibrated, tmp_path):
    for name in ("train_augmented", "test"):
        stats = calibrated / f"exp/channels/stats_{name}"
        run("steps/extract_ivectors.py", calibrated / "exp/ivectors/jfa", stats, tmp_path / name)
    assert {len(vector) for vector in read_scp(tmp_path / "test/ivector.scp", 1).values()} == {10}
    (tmp_path / "trials").write_text("s0-1_0 s0-1_1 target\ns0-1_0 s1-1_1 nontarget\n")
    (tmp_path / "models").write_text("s0-1_0 s0-1_0\n")
    jfa, scp, utt2spk = (
        calibrated / "exp/ivectors/jfa",
        "test/ivector.scp",
        stats.with_name("stats_train_augmented") / "utt2spk",
    )
    run(
        "steps/score_vectors.py",
        "--background",
        "train_augmented/ivector.scp",
        "--plda",
        utt2spk,
        scp,
        scp,
        "trials",
        "a",
        cwd=tmp_path,
    )
    run("steps/enroll_jfa.py", "--models", "models", jfa, stats, "enrolled", cwd=tmp_path)
    run("steps/score_jfa.py", jfa, "enrolled", stats, "trials", "b", cwd=tmp_path)
    assert read_scores(tmp_path / "a/scores") == pytest.approx(read_scores(tmp_path / "b/scores"), rel=1e-3)
    assert "no i-vector model" in refusal("steps/extract_ivectors.py", calibrated / "exp/channels/jfa", stats, tmp_path)


def test_no_evaluation_label_and_no_polarity_changes_a_calibrated_score(tiny, voices, calibrated, tmp_path):
    corpus, work = shutil.copytree(voices[0], tmp_path / "corpus"), tmp_path / "work"
    for path in corpus.glob("s[0-4]/1/*.wav"):
        write_audio(path, -soundfile.read(path, dtype="int16")[0])
    setup = tiny["ntt"].with_name("blocks_ntt.yaml")
    run(*recipe("ntt", setup, corpus, work), "--background-dir", voices[1], "--stop-stage", 0)
    trials = work / "data/conditions/all/trials"
    trials.write_text(
        trials.read_text().replace(" target", " nontarget", 5).replace("s8-1_1 nontarget", "s8-1_1 target")
    )
    run("run.sh", "ntt", "--work-dir", work, "--stage", 1, "--stop-stage", 3, "--force")
    run("run.sh", "ntt", "--work-dir", work, "--stage", 4, "--stop-stage", 5)
    assert all_scores(work) == all_scores(calibrated)


def test_a_calibration_that_fails_on_the_evaluation_is_said_and_not_exported(tiny, voices, tmp_path):
    corpus, work = tmp_path / "corpus", tmp_path / "work"
    for who, session, take in np.ndindex(6, 2, 2):  # unlike the development speakers, these are two sets of triplets
        samples = speech(who % 2, 4 * who + 2 * session + take, syllables=24)
        write_audio(corpus / f"s{who}/{session}/{take}.wav", samples)
    done = run(*recipe("ntt", tiny["ntt"].with_name("blocks_ntt.yaml"), corpus, work), "--background-dir", voices[1])
    assert "Calibration failed on all" in done.stdout
    model = pv.Model(work)
    result = model.compare(corpus / "s0/0/0.wav", corpus / "s2/1/0.wav")
    assert (model.is_calibrated, result.likelihood_ratio, result.accepted) == (False, None, False)
    assert mentions(result.warnings, "Calibration failed")


@pytest.mark.parametrize("name", ["ntt", "nist08"])
def test_tuned_is_the_default_for_a_folder_and_says_when_it_cannot_calibrate(tmp_path, name):
    corpus = folder(tmp_path / "corpus", range(4), syllables=16)
    done = run("run.sh", name, "--corpus", "folder", "--corpus-dir", corpus, cwd=tmp_path)
    notes = results(tmp_path / f"work/{name}-folder")["notes"]
    assert "tuned.yaml" in done.stdout
    assert mentions(notes, "Scores are not calibrated", "not normalised", "trained on enrolment speech")
    assert "likelihood ratio" not in done.stdout
    assert not [path for pattern in ("stats*.ark", "*.wav") for path in (tmp_path / "work").rglob(pattern)]
    assert (
        results(tmp_path / f"work/{name}-folder")["conditions"]["all"]["systems"]["final"]["identification_error"] == 0
    )


@pytest.mark.slow
def test_tuned_on_an4(shared, tmp_path):
    run("run.sh", "ntt", "--corpus", "an4", "--corpus-dir", shared / "corpora/an4", "--setup", "tuned", cwd=tmp_path)
    assert results(tmp_path / "work/ntt-an4")["conditions"]["all"]["systems"]["final"]["identification_error"] <= 0.025


def test_the_equipment_is_ruled_out_only_where_every_target_changes_session_and_device(tiny, tmp_path):
    corpus, work = folder(tmp_path / "corpus", range(3)), tmp_path / "work"
    rows = [f"s{who}/{session};{device}" for who in range(3) for session, device in enumerate(("desk mic", "phone"))]
    (table := corpus / "devices.csv").write_text("\n".join(["Folder;Microphone", *rows]))
    run(*recipe("ntt", tiny["ntt"], corpus, work))
    assert "equipment's" not in (work / "exp/report/results.md").read_text()
    table.write_text(f"{table.read_text()}\ns0\\1\\0.wav;Desk Mic")
    run("run.sh", "ntt", "--work-dir", work)
    assert "the equipment's" in (work / "exp/report/results.md").read_text()
    assert results(work)["conditions"]["all"]["subsets"]["other_device"]["final"]["num_targets"] == 5
    table.write_text("path,device\ns9,phone\n")
    assert mentions(refusal("run.sh", "ntt", "--work-dir", work), "devices.csv:2", "no audio is at `s9`")


def test_development_speakers_can_be_named_and_a_background_may_not_hold_evaluation_speakers(data, tmp_path):
    train, dev = make_data(tmp_path / "train", range(10, 16)), make_data(tmp_path / "dev", range(20, 23))
    (tmp_path / "trials").write_text("s0-0 s0-1 target\ns0-0 s1-1 nontarget\n")
    given = "local/prepare_kaldi.py", "--enroll-data", data, "--test-data", data, "--trials", "trials", "--train-data"

    def prepared(*options):
        said = run(*given, train, *options, "data", cwd=tmp_path).stderr
        return said, speakers(tmp_path, "train"), speakers(tmp_path, "dev")

    said, trained, developed = prepared("--dev-data", dev)
    assert (len(trained), developed) == (6, {"s20", "s21", "s22"})
    assert "not known to cross recording sessions" in said
    assert prepared("--dev-data", make_data(tmp_path / "part", range(10, 13)))[1] == {"s13", "s14", "s15"}
    read_trials(tmp_path / "data/dev/trials")  # which refuses repeats
    (tmp_path / "list").write_text("s10\r\ns12\r\n\r\ns15\r\n")
    assert prepared("--dev-speakers", "list")[1:] == ({"s11", "s13", "s14"}, {"s10", "s12", "s15"})
    (tmp_path / "list").write_text("s10-0 s10-1 target\ns11 s12-0 nontarget\n")
    assert prepared("--dev-trials", "list")[2] == {"s10", "s11", "s12"}
    assert len(read_trials(tmp_path / "data/dev/trials")) == 2

    (tmp_path / "list").write_text("s10 f\ns11 s11-0 s11-1\ns12 Lee\n")
    assert "s12 Lee not found among" in refusal(*given, train, "--dev-speakers", "list", "no", cwd=tmp_path)
    (tmp_path / "list").write_text("s10\ns0\n")
    assert "s0 not found among" in refusal(*given, train, "--dev-speakers", "list", "no", cwd=tmp_path)
    (tmp_path / "list").write_text("s10\n")
    assert "3 or more speakers" in refusal(*given, train, "--dev-speakers", "list", "no", cwd=tmp_path)
    renamed = write_lists(tmp_path / "renamed", wav_scp={"new-0": data.with_name("audio") / "s0-0.wav"})
    assert "evaluation speakers too (new)" in refusal(*given, renamed, "no", cwd=tmp_path)
    again = make_data(tmp_path / "other/data", range(1, 3), range(5, 7))
    assert "evaluation speakers too (s1)" in refusal(*given, again, "no", cwd=tmp_path)


def test_a_development_speaker_is_named_as_their_folder_is(voices, tmp_path):
    background = folder(tmp_path / "background", range(20, 25))
    for number, name in enumerate(["Ara", "Ara Lee", "O'Neil"], 20):
        (background / f"s{number}").rename(background / name)
    (tmp_path / "list").write_text("Ara Lee\nO'Neil\ns23\n")
    options = "--corpus-dir", voices[0], "--background-dir", background, "--dev-speakers", "list"
    run("local/prepare_folder.py", *options, "data", cwd=tmp_path)
    assert speakers(tmp_path, "dev") == {"Ara_Lee", "O_Neil", "s23"}
