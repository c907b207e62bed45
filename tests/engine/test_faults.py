"""Whatever goes wrong, a rerun gives a clean run's scores."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from helpers import all_scores, assert_same, command, mentions, read_scp, refusal, require, run, write_lists

from phasevox.engine.provenance import records_in, stamp


def recipe(name, tiny, work):
    return "run.sh", name, "--speakers", 5, "--setup", tiny[name], "--work-dir", work


def start(*arguments):
    return subprocess.Popen(
        command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )


@pytest.mark.parametrize(
    ("name", "kills"),
    [
        ("ntt", 2),
        pytest.param("nist08", 20, marks=pytest.mark.slow),
        pytest.param("ntt", 20, marks=pytest.mark.slow),
    ],
)
def test_a_run_killed_at_random_moments(tiny, tmp_path, rng, name, kills):
    began = time.monotonic()
    run(*recipe(name, tiny, tmp_path / "clean"))
    for moment in rng.uniform(0, time.monotonic() - began, kills):
        with (
            start(*recipe(name, tiny, work := tmp_path / "killed")) as process,
            contextlib.suppress(ProcessLookupError),
        ):
            time.sleep(moment)
            os.killpg(process.pid, signal.SIGKILL)
        for directory in (path.parent for path in work.rglob(".provenance")):
            for record in (record for record in records_in(directory) if record.finished):
                assert all(stamp(directory / output) == then for output, then in record.outputs.items())
        run(*recipe(name, tiny, work))
        assert all_scores(work) == all_scores(tmp_path / "clean")
        shutil.rmtree(work)


def test_two_runs_in_one_work_directory_take_turns(tiny, tmp_path):
    run(*recipe("ntt", tiny, tmp_path / "clean"))
    with start(*recipe("ntt", tiny, tmp_path / "both")) as first:
        while not (tmp_path / "both/commands.log").exists() and first.poll() is None:
            time.sleep(0.02)
        assert "waiting for another run" in run(*recipe("ntt", tiny, tmp_path / "both"), "--stage", 4, "--force").stderr
    assert first.returncode == 0
    assert all_scores(tmp_path / "both") == all_scores(tmp_path / "clean")


def test_a_killed_job_is_named_and_only_its_work_is_done_again(data, feats, tmp_path):
    audio = data.with_name("audio")
    entries = {path.stem: f"echo {path.stem} >>calls; cat {path} |" for path in sorted(audio.iterdir())}
    entries["s3-2"] = f"[ -d mended ] || kill -9 $PPID; {entries['s3-2']}"
    step = ("steps/make_feats.py", "--nj", 2, write_lists(tmp_path / "data", wav_scp=entries), tmp_path / "out")
    assert mentions(refusal(*step, cwd=tmp_path), "1 of 2 jobs failed", "make_feats.2.log", "status -9")
    assert "utt2spk" in refusal("steps/train_ubm.py", tmp_path / "out", tmp_path / "ubm")
    (tmp_path / "mended").mkdir()
    run(*step, cwd=tmp_path)
    assert (tmp_path / "calls").read_text().count("s0-0") == 1
    assert_same(read_scp(tmp_path / "out/feats.scp"), read_scp(feats / "feats.scp"))


def test_a_failed_write_keeps_the_earlier_result(data, feats, tmp_path):
    run("steps/make_feats.py", data, tmp_path)

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    assert mentions(
        refusal("steps/make_feats.py", "--force", data, tmp_path, preexec_fn=small_files), "File too large", ".log"
    )
    assert_same(read_scp(tmp_path / "feats.scp"), read_scp(feats / "feats.scp"))


@pytest.mark.parametrize("fills", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_a_disk_that_fills(tiny, tmp_path, fills):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "tmpfs", disk, "-o"]
    require(
        not subprocess.run([*mount, "size=200m"], capture_output=True).returncode, "mounting a small disk needs root"
    )
    try:
        run(*recipe("ntt", tiny, disk / "work"))
        clean, needed = all_scores(disk / "work"), shutil.disk_usage(disk).used
        for share in np.linspace(0.5, 0.97, fills):
            shutil.rmtree(disk / "work")
            subprocess.run([*mount, f"remount,size={int(share * needed)}"], check=True)
            assert "No space left" in refusal(*recipe("ntt", tiny, disk / "work"))
            subprocess.run([*mount, "remount,size=200m"], check=True)
            run(*recipe("ntt", tiny, disk / "work"))
            assert all_scores(disk / "work") == clean
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_corpus_too_large_for_the_disk_is_refused_before_stage_1(tiny, tmp_path):
    days = {f"s{who}-{n}": "r 0 1e12" for who in range(2) for n in range(2)}
    data = write_lists(tmp_path / "theirs", wav_scp={"r": "a.wav"}, segments=days)
    test = write_lists(tmp_path / "test", wav_scp={"t": "b.wav"})
    (tmp_path / "trials").write_text("s0 t target\ns1 t nontarget\n")
    lists = ["--enroll-data", data, "--test-data", test, "--trials", tmp_path / "trials", "--setup", tiny["ntt"]]
    said = refusal("run.sh", "ntt", "--corpus", "kaldi", *lists, "--work-dir", tmp_path / "work")
    assert mentions(said, "need about 6.08e+07 GB", "--compress")  # 4e12 s × 100 frames × (13 + 25) floats
