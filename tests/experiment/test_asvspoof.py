"""The spoofing recipe: each way in, its report, and the detector that it exports."""

import csv
import json
import shutil

import numpy as np
import pytest
import scipy.signal
from helpers import ROOT, attempt, mentions, refusal, results, run, speech, write_audio
from sklearn.linear_model import Ridge

import phasevox as pv
from phasevox.io.protocols import read_protocol
from phasevox.system.model_types.base import Background
from phasevox.system.model_types.linear import LinearConfig
from phasevox.system.ubm import Ubm

SMALL = {
    "gmms.yaml": "base: conf/spoofing/gmms_static.yaml\ncomponents: 8\n",
    "ubm.yaml": "type: ubm\ncomponents: 8\niterations: 2\n",
    "setup.yaml": """
recipe: asvspoof
folds: 2
systems:
  lfcc: {features: conf/spoofing/lfcc20.yaml, ubm: ubm.yaml, model: conf/spoofing/linear.yaml}
  pulse: {features: conf/tuned/pulse_phase_8k.yaml, model: gmms.yaml}
fusions:
  final: {systems: [lfcc, pulse], weights: [1, 1]}
""",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    top = tmp_path_factory.mktemp("spoofing")
    run("run.sh", "asvspoof", "--speakers", 8, "--work-dir", top)
    return top


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    top = tmp_path_factory.mktemp("small")
    for name, text in SMALL.items():
        (top / name).write_text(text)
    return top / "setup.yaml"


def scores_in(work, name="test", system="final"):
    return {
        key: float(score)
        for key, score in map(str.split, (work / "exp/scores" / name / system).read_text().splitlines())
    }


def test_the_default_run_sets_an_unseen_attack_apart_and_shows_the_shortcuts(work):
    found = results(work)["conditions"]["test"]
    assert [attack for attack, row in found["by_attack"].items() if row["is_unseen"]] == ["replay_near"]
    assert found["by_attack"]["all seen"]["eers"]["final"] < 0.1
    assert {"mfcc", "phase", "final", "speech_frames"} <= found["systems"].keys()
    assert found["shortcuts"]["duration"] > 0.35
    measured = run(
        "steps/compute_metrics.py", "--json", work / "data/test/protocol", work / "exp/scores/test/final"
    ).stdout
    assert json.loads(measured)["eer"] == found["systems"]["final"]["eer"]


def test_detect_scores_as_the_recipe_and_gives_an_unusable_file_a_row(work, tmp_path):
    audio = sorted((work / "data/audio").glob("v0008-*.wav"))
    shutil.copy(audio[0], tmp_path / "=genuine.wav")
    write_audio(tmp_path / "silent.wav", np.zeros(32000))
    rows = json.loads(run("steps/detect.py", "--json", "--model", work, *audio).stdout)
    recipes = scores_in(work)
    assert [row["score"] for row in rows] == pytest.approx([recipes[path.stem] for path in audio], abs=1e-3)
    assert sum(row["verdict"] == "genuine" for row in rows[:8]) >= 5
    assert not any(row["verdict"] == "genuine" for row in rows[8:10])

    done = attempt("steps/detect.py", "--csv", "--model", work, "=genuine.wav", "silent.wav", cwd=tmp_path)
    first, second = csv.DictReader(done.stdout.splitlines())
    assert (first["file"], second["note"], done.returncode) == ("'=genuine.wav", "it has no speech", 1)


def test_an_unfamiliar_recording_gets_no_finding_and_no_ratio(work):
    telephone = scipy.signal.resample_poly(speech(3, syllables=12) / 32768, 1, 2)
    found = pv.Detector(work).detect((telephone, 8000))
    assert (found.verdict, found.likelihood_ratio) == ("cannot tell", None)
    assert "telephone" in found.doubts[0]


def test_verify_refuses_what_the_detector_flags(work, tmp_path):
    speakers = pv.Speakers(shutil.copytree(ROOT / "tests/format2/trained", tmp_path / "set"))
    fake = work / "data/audio/v0008-08.wav"
    speakers.enroll("fake", fake)
    assert speakers.verify("fake", fake).accepted
    guarded = speakers.verify("fake", fake, detector=work)
    assert not guarded.accepted
    assert "detector" in guarded.doubts[0]
    said = run("steps/identify.py", "--json", "--detector", work, tmp_path / "set", fake).stdout
    assert json.loads(said)["speaker"] is None
    assert "a spoofing detector, where" in refusal("steps/enroll.py", "--model", work, tmp_path / "new", "a", fake)


def test_a_folder_of_ones_own_and_no_test_label_moves_a_score(work, small, tmp_path):
    for name in ("train", "test"):
        for utterance, key in read_protocol(work / f"data/{name}/protocol").items():
            folder = (
                tmp_path / "corpus" / name / ("bonafide" if key.is_genuine else f"spoof/{key.attack}") / key.speaker
            )
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(work / f"data/audio/{utterance}.wav", folder)
    options = "run.sh", "asvspoof", "--corpus", "folder", "--corpus-dir", tmp_path / "corpus", "--setup", small
    run(*options, "--work-dir", tmp_path / "work")
    scores = scores_in(tmp_path / "work")
    assert all(key.rpartition("_")[2] in scores_in(work) for key in scores)
    assert results(tmp_path / "work")["conditions"]["test"]["by_attack"]["replay_near"]["is_unseen"]

    protocol = tmp_path / "work/data/test/protocol"
    protocol.write_text(protocol.read_text().replace("- bonafide", "x spoof", 5))
    run(*options, "--work-dir", tmp_path / "work", "--stage", 5, "--stop-stage", 5)
    assert scores_in(tmp_path / "work") == scores

    shutil.copy(work / "data/audio/v0000-00.wav", tmp_path / "corpus/test/bonafide/copy.wav")
    assert "is tested too" in refusal(*options, "--work-dir", tmp_path / "work")


def test_a_manifest_names_a_wrong_row(work, tmp_path):
    rows = [
        f"{work}/data/audio/v000{who}-{take:02}.wav,{'train' if who < 2 else 'test'},{'real' if take < 8 else 'fake'}"
        for who in range(3)
        for take in range(14)
    ]
    (tmp_path / "m.csv").write_text("\n".join(["File,Split,Label", *rows]))
    command = "local/prepare_manifest.py", "--recipe", "asvspoof", "--manifest", tmp_path / "m.csv", tmp_path / "data"
    assert mentions(run(*command).stderr, "16 genuine and 12 spoofed", "too few speaker labels")
    (tmp_path / "m.csv").write_text("\n".join(["File,Split,Label", *rows]).replace("fake", "fak", 1))
    assert mentions(refusal(*command), "m.csv:10", "did you mean 'fake'")


@pytest.mark.parametrize(
    "protocols",
    [
        {"train": "LA/p/ASVspoof2019.LA.cm.train.trn.txt", "eval2021": "keys/LA/CM/trial_metadata.txt"},
        {"train": "CM_protocol/cm_train.trn", "dev": "CM_protocol/cm_develop.ndx"},
        {"train": "ASVspoof5.train.tsv", "eval": "ASVspoof5.eval.track_1.tsv"},
    ],
    ids=["2021", "2015", "5"],
)
def test_each_edition_is_found_and_a_partial_one_only_when_asked(tmp_path, protocols):
    for name, path in protocols.items():
        (tmp_path / "corpus" / path).parent.mkdir(parents=True, exist_ok=True)
        lines = [f"{name}{n % 5} {name}_{n} - {('A01 spoof', '- bonafide')[n % 2]}\n" for n in range(21)]
        (tmp_path / "corpus" / path).write_text("".join(lines))
        for n in range(20):
            write_audio(tmp_path / f"corpus/flac/{name}_{n}.flac", np.zeros(100))
    command = "egs/asvspoof/local/prepare_asvspoof.py", "--corpus-dir", tmp_path / "corpus", tmp_path / "data"
    assert mentions(refusal(*command), "1 of its 21", "--partial")
    assert "Only 20 of the 21" in run(*command, "--partial").stderr
    assert all(len(read_protocol(tmp_path / "data" / name / "protocol")) == 20 for name in protocols)


def test_real_replays_with_a_verifiers_scores(shared, small, tmp_path):
    corpus = shutil.copytree(shared / "corpora/ASVspoof2019", tmp_path / "corpus", copy_function=shutil.copyfile)
    (corpus / "PA").chmod(0o755)
    (corpus / "PA/ASVspoof2019.PA.asv.dev.gi.trl.scores.txt").write_text(
        "bonafide target 5\nbonafide nontarget 0\nAA spoof 4\n"
    )
    run(
        "run.sh",
        "asvspoof",
        "--corpus",
        "asvspoof",
        "--corpus-dir",
        corpus,
        "--setup",
        small,
        "--work-dir",
        tmp_path / "work",
    )
    final = results(tmp_path / "work")["conditions"]["dev"]["systems"]["final"]
    assert final["eer"] < 0.4
    assert 0 < final["min_tdcf"] <= 1
    assert all(key.startswith("PA_D_") for key in scores_in(tmp_path / "work", "dev"))


def test_the_linear_classifier_is_weighted_ridge_regression(rng):
    ubm = Ubm(pv.Transform(), pv.Gmm(np.full(4, 0.25), np.zeros((4, 3)), np.ones((4, 3))))
    statistics = np.concatenate([np.full((30, 4, 1), 6), rng.standard_normal((30, 4, 3))], axis=2).astype(np.float32)
    ours = LinearConfig(relevance=4, ridge=0.5).train(Background([statistics[:10], statistics[10:]], ubm))
    vectors, labels = statistics[:, :, 1:].reshape(30, -1) / 10 * 0.5, np.repeat([1, -1], [10, 20])
    weights = np.repeat([1.5, 0.75], [10, 20])
    alpha = 0.5 * np.mean(np.sum((vectors - np.average(vectors, 0, weights)) ** 2, axis=1))
    theirs = Ridge(alpha).fit(vectors, labels, weights).predict(vectors)
    np.testing.assert_allclose(ours.genuineness(statistics), theirs, atol=1e-4)
