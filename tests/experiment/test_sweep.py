"""Choosing a config: a grid, and a picture of a recording."""

import json
import re
import subprocess

import pytest
from helpers import PLAIN, all_scores, mentions, read_scores, recipe, refusal, run, shell, speech, write_audio


@pytest.fixture(scope="module")
def work(phasevox, tiny, voices, tmp_path_factory):
    _, *options = recipe("nist08", tiny["nist08"], voices[0], work := tmp_path_factory.mktemp("sweep"))
    subprocess.run([phasevox, "run", *options], env=PLAIN, check=True)
    return work


def test_a_grid_builds_only_what_is_new_and_scores_as_the_recipe_would(phasevox, work, tiny, voices, tmp_path):
    before, options = all_scores(work), (work / "options.json").read_text()
    axes = "mfdp_jfa.features.window_samples=1024,256 mfdp_jfa.model.channel_rank=3,1"
    said = shell(f"'{phasevox}' sweep {work} {axes} 2>&1", env=PLAIN)
    built = [line.split(":")[0] for line in said.splitlines() if re.search(r"\([0-9.]+ s\)$", line)]
    assert [built.count(step) for step in ("make_feats", "train_ubm", "train_jfa")] == [2, 1, 3]
    assert mentions(said, "mfdp_jfa on the folder", "95% interval", "best, selected on the test")
    (directory,) = work.glob("exp/sweep/mfdp_jfa.*")
    assert (directory / "det.png").read_bytes().startswith(b"\x89PNG")
    points = json.loads((directory / "results.json").read_text())["conditions"]["all"]
    assert [point["values"] for point in points] == [["1024", "3"], ["1024", "1"], ["256", "3"], ["256", "1"]]
    assert (directory / "scores/all/point1").read_text() == before["exp/scores/all/mfdp_jfa"]
    assert (all_scores(work), (work / "options.json").read_text()) == (before, options)

    conf = tiny["nist08"].parent
    (tmp_path / "short.yaml").write_text("base: conf/mfdp.yaml\nwindow_samples: 256\n")
    text = tiny["nist08"].read_text().replace("conf/mfdp.yaml", "short.yaml")
    (tmp_path / "by_hand.yaml").write_text(re.sub(r" (ubm|jfa)\.yaml", rf" {conf}/\1.yaml", text))
    run(*recipe("nist08", tmp_path / "by_hand.yaml", voices[0], tmp_path / "work"), "--stop-stage", 5)
    assert read_scores(directory / "scores/all/point3") == pytest.approx(
        read_scores(tmp_path / "work/exp/scores/all/mfdp_jfa"), abs=0.01
    )


def test_a_grid_over_the_fusion_measures_final(phasevox, work):
    said = shell(f"'{phasevox}' sweep {work} 'final.alpha=0.75, 1' normalisation.method=adaptive_s,none", env=PLAIN)
    (directory,) = work.glob("exp/sweep/final.*")
    assert said.count("all: point") == 4
    for point, system in (("point1", "final"), ("point3", "mfcc")):
        assert (directory / "scores/all" / point).read_text() == (work / "exp/scores/all" / system).read_text()


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        (["mfdp_jfa.features.window_sample=256,512"], "did you mean 'window_samples'"),
        (["mfdp_jfa.features.window=haming,povey"], "did you mean 'hamming'"),
        (["mfdp.features.log=true,false"], "did you mean 'mfdp_jfa'"),
        (["window_samples=256,512"], "SYSTEM.features.KEY"),
        (["mfdp_jfa.features.log"], "expected KEY=VALUE"),
        (["mfdp_jfa.features.log.x=1,2"], "no keys of its own"),
        (["--system", "mfcc_jfa", "mfdp_jfa.features.log=true,false"], "changes nothing in `mfcc_jfa`"),
        ([f"mfdp_jfa.model.{key}={'1,' * 99}1" for key in ("seed", "iterations", "relevance")], "2 to 200 points"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(work, axes, message):
    said = refusal("steps/sweep.py", work, *axes)
    assert message in said
    assert "Stage" not in said


def test_a_point_that_leaves_no_system_is_refused(voices, tmp_path):
    run(*recipe("ntt", "paper", voices[0], tmp_path), "--stop-stage", 0)
    assert "final.beta=0 leaves only mfcc_hmm" in refusal("steps/sweep.py", tmp_path, "final.beta=0,0.5")


def test_a_recording_is_drawn_with_any_feature(phasevox, tmp_path):
    write_audio(tmp_path / "a $x$.wav", speech())
    (tmp_path / "my delay.yaml").write_text("base: conf/group_delay.yaml\ngrid: {shift_ms: 5}\n")
    shell(f"'{phasevox}' plot --config 'my delay.yaml' --start 0.5 'a $x$.wav' a.svg", cwd=tmp_path, env=PLAIN)
    assert mentions((tmp_path / "a.svg").read_text(), "a $x$.wav", "waveform", "VAD", "spectrogram", "my delay")
    run("steps/plot.py", write_audio(tmp_path / "8k.wav", speech(rate=8000), 8000), tmp_path / "b.svg")
    assert "mfdp" in (tmp_path / "b.svg").read_text()
    assert "has no frame from 90" in refusal("steps/plot.py", "--start", 90, "8k.wav", "c.png", cwd=tmp_path)
