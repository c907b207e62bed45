"""What every step promises: any job count, no stale result, and nobody else's file touched."""

import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from helpers import (
    ROOT,
    assert_kaldi_would_accept,
    assert_same,
    attempt,
    command,
    make_data,
    mentions,
    read_scores,
    read_scp,
    refusal,
    run,
    snapshot,
    speech,
    write_audio,
    write_lists,
)

import phasevox as pv
from phasevox.io.archive import open_archive
from phasevox.io.datadir import DataDir

SCRIPTS = sorted(
    str(path.relative_to(ROOT))
    for folder in ("steps", "utils", "local", "egs/*/local")
    for path in ROOT.glob(f"{folder}/*.py")
)


@pytest.mark.parametrize(
    "script", [*SCRIPTS, "run.sh", "egs/ntt/run.sh", "egs/nist08/run.sh", "egs/asvspoof/run.sh", "tests/run.sh"]
)
def test_everything_has_help(script, tmp_path):
    assert run(script, "--help", cwd=tmp_path).stdout.startswith("usage:")
    assert not list(tmp_path.iterdir())


def test_features_are_a_complete_data_directory_with_a_log_for_each_job(data, tmp_path):
    done = run("steps/make_feats.py", "--nj", 3, data, tmp_path)
    assert_kaldi_would_accept(tmp_path)
    assert {"feats.scp", "vad.scp", "wav.scp", "spk2utt", "spk2gender"} <= {path.name for path in tmp_path.iterdir()}
    assert len(list(tmp_path.glob("log/*.log"))) == 3
    assert len(done.stderr.splitlines()) == 1


def test_several_features_from_one_reading_are_as_if_made_apart(data, feats, tmp_path):
    configs = "--config", ROOT / "conf/pulse_phase.yaml", "--config", ROOT / "conf/mfcc.yaml"
    run("steps/make_feats.py", *configs[:2], data, tmp_path / "alone")
    run("steps/make_feats.py", *configs, data, tmp_path / "pulse", tmp_path / "mfcc")
    assert_same(read_scp(tmp_path / "pulse/feats.scp"), read_scp(tmp_path / "alone/feats.scp"))
    assert_same(read_scp(tmp_path / "mfcc/feats.scp"), read_scp(feats / "feats.scp"))
    shutil.rmtree(tmp_path / "mfcc")
    assert (
        "pulse is up to date"
        in run("steps/make_feats.py", *configs, data, tmp_path / "pulse", tmp_path / "mfcc").stderr
    )
    assert "for each of the 2" in refusal("steps/make_feats.py", *configs, data, tmp_path / "one")


def test_a_terminal_gets_a_progress_bar(data, tmp_path):
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=theirs, check=True)
    subprocess.run(command("steps/make_feats.py", data, tmp_path), stderr=theirs, check=True)
    assert b"%|" in os.read(ours, 10000)


def test_no_job_count_or_runner_changes_dithered_features(data, tmp_path):
    (config := tmp_path / "dither.yaml").write_text("type: mfcc\ndither: 1\n")
    ways = {"one": ["--nj", 1], "many": ["--nj", 50], "JOB $x 'y\"": ["--nj", 2, "--cmd", ROOT / "utils/run_local.py"]}
    for name, options in ways.items():
        run("steps/make_feats.py", "--config", config, *options, data, tmp_path / name, cwd=tmp_path)
        assert_same(read_scp(tmp_path / name / "feats.scp"), read_scp(tmp_path / "one/feats.scp"))
    assert not list(tmp_path.glob(".phasevox*"))


def test_a_step_is_skipped_only_while_nothing_has_changed(tmp_path):
    data, out, config = make_data(tmp_path / "data", range(2), range(2)), tmp_path / "out", tmp_path / "a.yaml"
    config.write_text("type: mfcc\n")

    def is_redone(*options):
        return "up to date" not in run("steps/make_feats.py", "--config", config, *options, data, out).stderr

    assert is_redone()
    config.write_text("type: mfcc  # only a comment\nnum_ceps: 13\n")
    assert not is_redone("--nj", 1)
    assert is_redone("--force")
    changes = [
        lambda: config.write_text("type: mfcc\nnum_ceps: 9\n"),
        lambda: write_audio(tmp_path / "audio/s0-0.wav", speech(5)),
        lambda: write_lists(data, wav_scp={"s0-0": tmp_path / "audio/s0-0.wav", "s1-1": tmp_path / "audio/s0-1.wav"}),
        lambda: min(out.glob("ark/feats.*")).write_bytes(b""),
        lambda: (out / "vad.scp").unlink(),
    ]
    for change in changes:
        change()
        assert is_redone()
    run("steps/make_feats.py", "--config", config, data, tmp_path / "clean")
    assert_same(read_scp(out / "feats.scp"), read_scp(tmp_path / "clean/feats.scp"))
    assert len(list(out.glob("ark/*"))) == 4


def test_only_our_own_files_are_ever_replaced(data, tmp_path):
    theirs = shutil.copytree(data, tmp_path / "theirs")
    before = snapshot(theirs)
    assert "never written to" in refusal("steps/make_feats.py", theirs, theirs)
    assert "will not overwrite" in refusal("steps/make_feats.py", data, theirs)
    run("steps/make_feats.py", theirs, out := tmp_path / "out")
    assert snapshot(theirs) == before

    (out / "ark/notes.txt").write_text("mine")
    (out / "spk2gender").write_text("my edit")
    run("steps/make_feats.py", theirs, out)
    assert (out / "ark/notes.txt").read_text() == "mine"
    assert [path.read_text() for path in out.glob(".backup/*/spk2gender")] == ["my edit"]


def test_the_local_runner_keeps_kaldis_contract(tmp_path):
    run(
        "utils/run_local.py",
        "--mem",
        "4G",
        "JOB=1:3",
        "log/a.JOB.log",
        "echo",
        "job JOB",
        "|",
        "tr",
        "j",
        "J",
        cwd=tmp_path,
    )
    assert "Job 2\n" in (tmp_path / "log/a.2.log").read_text()
    assert mentions(
        refusal("utils/run_local.py", "JOB=1:3", "log/b.JOB.log", "test", "JOB", "!=", 2, cwd=tmp_path),
        "1 of 3",
        "b.2.log",
    )
    assert "must contain JOB" in refusal("utils/run_local.py", "JOB=1:3", "log/c.log", "true", cwd=tmp_path)


@pytest.fixture(scope="module")
def chain(feats, tiny, tmp_path_factory):
    """The JFA steps, called one after another as a user would."""
    exp, conf = tmp_path_factory.mktemp("chain"), tiny["nist08"].parent
    (exp / "trials").write_text("".join(f"s{m} s{t}-2 {'non' * (m != t)}target\n" for m in range(4) for t in range(4)))
    run("steps/train_ubm.py", "--config", conf / "ubm.yaml", feats, exp / "ubm")
    run("steps/acc_stats.py", exp / "ubm", feats, exp / "stats")
    run("steps/train_jfa.py", "--config", conf / "jfa.yaml", exp / "ubm", exp / "stats", exp / "jfa")
    run("steps/enroll_jfa.py", exp / "jfa", exp / "stats", exp / "models")
    run("steps/score_jfa.py", exp / "jfa", exp / "models", exp / "stats", exp / "trials", exp / "scores")
    return exp


def test_no_job_count_changes_a_ubm_or_a_subspace(feats, tmp_path):
    for jobs in (1, 2):
        ubm, trained = tmp_path / f"ubm{jobs}", tmp_path / f"trained{jobs}"
        run("steps/train_ubm.py", "--nj", jobs, feats, ubm)
        run("steps/train_jfa.py", "--nj", jobs, "--config", ROOT / "conf/eigenchannel.yaml", ubm, feats, trained)
    assert (tmp_path / "trained1/final.ark").read_bytes() == (tmp_path / "trained2/final.ark").read_bytes()


def test_the_jfa_chain_logs_its_objectives_and_scores_a_trial_alone_as_among_others(chain, tmp_path):
    assert mentions((chain / "jfa/log/train_jfa.1.log").read_text(), "V: objective", "U: objective")
    (tmp_path / "trials").write_text("s1 s3-2 target\n")  # a label that is wrong, too
    run("steps/score_jfa.py", chain / "jfa", chain / "models", chain / "stats", tmp_path / "trials", tmp_path)
    assert read_scores(tmp_path / "scores")["s1", "s3-2"] == pytest.approx(
        read_scores(chain / "scores/scores")["s1", "s3-2"], abs=1e-5
    )
    (tmp_path / "trials").write_text("s1 s3-2 target\ns1 ghost target\n")
    said = refusal(
        "steps/score_jfa.py", chain / "jfa", chain / "models", chain / "stats", tmp_path / "trials", tmp_path
    )
    assert mentions(said, "trials:2", "test ghost not found")


def test_a_model_named_for_an_utterance_is_left_out_of_its_speakers_cohort(feats, tiny, tmp_path):
    (tmp_path / "models").write_text("s1-0 s1-0\ns3-2 s3-2\n")
    (tmp_path / "trials").write_text("s1-0 s1-1 target\ns3-2 s1-1 nontarget\n")
    run("steps/train_ubm.py", "--config", tiny["ntt"].with_name("ubm.yaml"), feats, "ubm", cwd=tmp_path)
    options = "--config", ROOT / "conf/map.yaml", "--adapt", "ubm", "--models", "models", "--cohort-data", feats
    run("steps/train_speakers.py", *options, feats, "speakers", cwd=tmp_path)
    run("steps/score_speakers.py", "speakers", feats, "trials", "out", cwd=tmp_path)
    assert pv.read_ark(tmp_path / "out/cohort.ark")["model_speaker"].tolist() == [1, 3]


def test_models_stored_before_a_config_key_was_added_still_serve(chain, feats, tmp_path):
    description = json.loads(
        (ubm := shutil.copytree(chain / "ubm", tmp_path / "ubm")).joinpath("model.json").read_text()
    )
    del description["config"]["temperature"], description["features"]["settings"]["root"]
    (ubm / "model.json").write_text(json.dumps(description))
    run("steps/acc_stats.py", ubm, feats, tmp_path / "stats")
    run("steps/enroll_jfa.py", chain / "jfa", tmp_path / "stats", tmp_path / "models")
    assert_same(*(read_scp(top / "models/supervectors.scp", 1) for top in (tmp_path, chain)))


def test_mismatched_features_statistics_and_models_are_refused(chain, data, feats, tiny, tmp_path):
    (tmp_path / "a.yaml").write_text("type: mfcc\nwindow: hamming\n")
    run("steps/make_feats.py", "--config", tmp_path / "a.yaml", data, other := tmp_path / "feats")
    assert mentions(
        refusal("steps/acc_stats.py", chain / "ubm", other, tmp_path / "no"), other, chain / "ubm", "`window` was povey"
    )
    run("steps/train_ubm.py", "--config", tiny["nist08"].with_name("ubm.yaml"), other, tmp_path / "ubm")
    assert mentions(
        refusal("steps/train_jfa.py", tmp_path / "ubm", chain / "stats", tmp_path / "no"),
        tmp_path / "ubm",
        chain / "stats",
    )
    run("steps/train_jfa.py", chain / "ubm", chain / "stats", tmp_path / "jfa")
    said = refusal(
        "steps/score_jfa.py", tmp_path / "jfa", chain / "models", chain / "stats", chain / "trials", tmp_path / "no"
    )
    assert "another model" in said
    assert "holds a UBM" in refusal("steps/score_speakers.py", chain / "ubm", feats, chain / "trials", tmp_path / "no")


def test_features_stand_for_their_statistics_and_leave_none_behind(chain, feats, tiny, tmp_path):
    ubm = "--ubm", chain / "ubm"
    run("steps/train_jfa.py", "--config", tiny["nist08"].with_name("jfa.yaml"), ubm[1], feats, "jfa", cwd=tmp_path)
    assert "V: objective" in (tmp_path / "jfa/log/train_jfa.1.log").read_text()
    assert "add --ubm" in refusal("steps/enroll_jfa.py", "jfa", feats, "models", cwd=tmp_path)
    run("steps/enroll_jfa.py", *ubm, "--compress", "jfa", feats, "models", cwd=tmp_path)
    run("steps/score_jfa.py", *ubm, "jfa", "models", feats, chain / "trials", "scores", cwd=tmp_path)
    assert read_scores(tmp_path / "scores/scores") == pytest.approx(read_scores(chain / "scores/scores"), abs=1e-4)
    assert not list(tmp_path.rglob("stats*"))

    run("steps/train_ubm.py", "--config", ROOT / "conf/tuned/ubm_small.yaml", feats, "other", cwd=tmp_path)
    assert "is not the UBM" in refusal("steps/enroll_jfa.py", "--ubm", "other", "jfa", feats, "no", cwd=tmp_path)


def test_a_ubm_reads_only_a_sample_of_very_many_utterances(feats, tmp_path):
    location, keys = DataDir(feats).lists["feats.scp"]["s0-0"], [f"a-{number}" for number in range(2400)]
    lists = {"feats_scp": dict.fromkeys(keys, f"{location}[0:49]"), "utt2num_frames": dict.fromkeys(keys, 50)}
    write_lists(tmp_path / "data", **lists)
    for most, used in ((1000, 2000), (27_500, 2200), (100_000, 2400)):
        (tmp_path / "a.yaml").write_text(f"components: 2\nmax_frames: {most}\n")
        assert f"{used} of 2400" in run("steps/train_ubm.py", "--config", "a.yaml", "data", "ubm", cwd=tmp_path).stderr


def test_foreign_features_may_be_silent_but_must_fit_their_vad(chain, feats, tmp_path):
    frames = read_scp(feats / "feats.scp")["s0-0"]
    with open_archive(tmp_path / "a.ark") as archive:
        static = dict.fromkeys(("a-1", "a-2"), archive.write("x", frames))
        loud, silent, short = (
            archive.write("x", decisions) for decisions in (np.ones(len(frames)), np.zeros(len(frames)), np.ones(9))
        )
    data = write_lists(tmp_path / "data", feats_scp=static, vad_scp={"a-1": loud, "a-2": silent})
    assert mentions(
        run("steps/acc_stats.py", chain / "ubm", data, tmp_path / "stats").stderr,
        "a-2 has no frame of speech",
        "1 left out",
    )
    assert read_scp(tmp_path / "stats/stats.scp")["a-1"][:, 0].sum() == pytest.approx(len(frames), rel=1e-4)
    assert "1 recordings of 1 speakers" in refusal(
        "steps/train_jfa.py", chain / "ubm", tmp_path / "stats", tmp_path / "jfa"
    )
    (tmp_path / "trials").write_text("a a-1 target\na a-2 target\n")
    ubm, jfa = ("--ubm", chain / "ubm"), chain / "jfa"
    assert "a-2 has no frame" in run("steps/enroll_jfa.py", *ubm, jfa, data, "models", cwd=tmp_path).stderr
    said = run("steps/score_jfa.py", *ubm, jfa, "models", data, "trials", "scores", cwd=tmp_path).stderr
    assert "2 trials, 1 without speech" in said
    write_lists(data, feats_scp=static, vad_scp={"a-1": loud, "a-2": short})
    said = refusal("steps/acc_stats.py", chain / "ubm", data, tmp_path / "stats")
    assert mentions(said, "a-2", "feats.scp:2", "vad.scp:2", f"{len(frames)} frames", "but 9", ".log")


def test_both_figures_are_drawn_and_no_picture_is_replaced_unasked(data, tmp_path):
    run("steps/plot_relative_phase.py", tmp_path / "a.png")
    run("steps/plot_delta_phase.py", data.with_name("audio") / "s0-0.wav", tmp_path / "b.svg")
    assert mentions((tmp_path / "b.svg").read_text(), "hamming, 1024 samples", "rectangular, 256 samples")
    assert attempt("steps/plot_relative_phase.py", tmp_path / "a.png").returncode == 1


def test_a_subset_never_reads_features_that_were_made_again(data, tmp_path):
    run("steps/make_feats.py", data, "feats", cwd=tmp_path)
    run("utils/subset_data.py", "--gender", "f", "feats", "subset", cwd=tmp_path)
    (tmp_path / "a.yaml").write_text("type: mfcc\npreemphasis: 0\n")
    run("steps/make_feats.py", "--config", "a.yaml", data, "feats", cwd=tmp_path)
    assert "made anew" in refusal("steps/train_ubm.py", "subset", "ubm", cwd=tmp_path)


def test_audio_behind_a_pipe_is_watched_and_skipped_audio_is_tried_again(tmp_path):
    write_audio(tmp_path / "a.wav", speech(0))
    write_lists(tmp_path / "data", wav_scp={"a": "sh -c 'cat <a.wav|cat'|cat |", "b": "test -d mended && cat a.wav |"})

    def said():
        return run("steps/make_feats.py", "--skip-unreadable", "data", "feats", cwd=tmp_path).stderr

    assert "1 left out" in said()
    assert "up to date" in said()
    (tmp_path / "mended").mkdir()
    assert "0 left out" in said()
    write_lists(tmp_path / "data", wav_scp={"a": "sh -c 'cat <a.wav|cat'|cat |"})
    said()
    write_audio(tmp_path / "a.wav", speech(1))
    assert "up to date" not in said()
    assert "line break" in refusal("steps/make_feats.py", "data", "two\nlines", cwd=tmp_path)
