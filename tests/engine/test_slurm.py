import os
import shutil
import signal
import subprocess
import time

import pytest
from helpers import all_scores, command, mentions, refusal, require, run, shell, write_lists

from phasevox.engine.runner import JobArray
from phasevox.engine.slurm import run_on_slurm, sbatch_command
from phasevox.errors import InputError


@pytest.fixture(scope="module")
def slurm():
    # Never a real cluster, whose queue is other people's.
    ours = shutil.which("scontrol") and "SLURM_CONF" in os.environ and "= phasevox\n" in shell("scontrol show config")
    require(ours, "there is no test cluster; run the tests under .ci/with-slurm")


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_options_are_translated_as_in_kaldi(tmp_path):
    (config := tmp_path / "slurm.conf").write_text(
        "command sbatch -A lab  # ours\noption mem=* --mem-per-cpu $0\noption mem=0\n"
        "default gpu=0\noption gpu=0 -p 'cpu nodes'\n"
    )

    def translated(*options):
        return sbatch_command(JobArray.parse(["--config", str(config), *options, "JOB=2:9", "JOB.log", "true"]))

    assert translated("--mem", "4G") == ["sbatch", "-A", "lab", "-p", "cpu nodes", "--mem-per-cpu", "4G", "--array=2-9"]
    assert translated("--mem", "0", "--max-jobs-run", "3") == [
        "sbatch",
        "-A",
        "lab",
        "-p",
        "cpu nodes",
        "--array=2-9%3",
    ]
    with pytest.raises(InputError, match="does not describe --num-threads"):
        translated("--num-threads", "2")


def test_jobs_get_their_resources_and_keep_to_the_cap(slurm, tmp_path):
    (tmp_path / "path.sh").write_text("export FROM_PATH_SH=yes\n")
    words = [
        "mkdir",
        "busy",
        "&&",
        "echo",
        "JOB $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $FROM_PATH_SH",
        "&&",
        "sleep",
        0.5,
        "&&",
        "rmdir",
        "busy",
    ]
    run(
        "utils/run_slurm.py",
        "--mem",
        "300M",
        "--num-threads",
        2,
        "--max-jobs-run",
        1,
        "JOB=1:3",
        "log/JOB.log",
        *words,
        cwd=tmp_path,
    )
    assert "\n3 2 300 yes\n" in (tmp_path / "log/3.log").read_text()


def test_failed_and_cancelled_tasks_are_named_with_their_logs(slurm, tmp_path):
    (tmp_path / "job.sh").write_text("case $1 in 2) exit 5 ;; 3) scancel $SLURM_ARRAY_JOB_ID'_3'; sleep 60 ;; esac")
    said = refusal("utils/run_slurm.py", "JOB=1:4", "log/JOB.log", "bash", "job.sh", "JOB", cwd=tmp_path)
    assert mentions(said, "2 of 4 jobs failed", "log/2.log, log/3.log")
    assert "status 5" in (tmp_path / "log/2.log").read_text()
    assert "CANCELLED" in (tmp_path / "log/3.log").read_text()
    assert "invalid partition" in refusal(
        "utils/run_slurm.py", "--partition", "none", "log/a.log", "true", cwd=tmp_path
    )


def test_more_jobs_than_an_array_holds_are_all_run(slurm, tmp_path):
    assert "MaxArraySize            = 6" in shell("scontrol show config")
    said = refusal("utils/run_slurm.py", "JOB=2:9", "log/JOB.log", "echo", "is JOB", "&&", "((JOB!=8))", cwd=tmp_path)
    assert "1 of 8 jobs failed; see log/8.log" in said
    assert len(list(tmp_path.glob("log/*.log"))) == 8
    assert "\nis 9\n" in (tmp_path / "log/9.log").read_text()


def test_an_array_on_another_cluster_is_followed_whatever_squeues_defaults(tmp_path, monkeypatch):
    programs = {  # as their manuals describe them
        "sbatch": 'echo "${*: -1}" >script; echo "7;other"',
        "scontrol": "echo MaxArraySize = 1001",
        "squeue": """echo "CLUSTER: other"; echo >>asked
            [[ $* == *--clusters=other* && -z $SQUEUE_STATES ]] && echo 7_1 PD
            [[ $(wc -l <asked) != 9 ]] || SLURM_ARRAY_TASK_ID=1 bash "$(<script)" """,
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    monkeypatch.setenv("SQUEUE_STATES", "RUNNING")
    for name in ("QUEUE_SECONDS", "GRACE_SECONDS"):
        monkeypatch.setattr(f"phasevox.engine.slurm.{name}", 0)
    run_on_slurm(JobArray.parse(["--clusters=other", "log/a.log", "echo", "done"]))
    assert "\ndone\n" in (tmp_path / "log/a.log").read_text()


@pytest.mark.parametrize("options", ["-V", "-pe smp 2", "--mem=4G", "-sync y -tc 1", "-l arch=*64 --max-jobs-run 2"])
def test_options_take_as_many_words_as_in_run_pl(options, tmp_path):
    run("utils/run_local.py", *options.split(), "JOB=1:2", "log.JOB", "echo", "is", "JOB", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.1", "log.2"]
    assert "\nis 2\n" in (tmp_path / "log.2").read_text()


def test_ctrl_c_cancels_a_steps_jobs(slurm, tmp_path):
    data = write_lists(tmp_path / "data", wav_scp={"a": "echo $SLURM_JOB_ID >started; sleep 300 |"})
    step = command("steps/make_feats.py", "--cmd", "slurm", data, tmp_path / "out")

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(step, cwd=tmp_path, start_new_session=True, preexec_fn=as_in_a_terminal) as process:
        eventually(lambda: (tmp_path / "started").exists() and (tmp_path / "started").read_text())
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == 130
    eventually(
        lambda: "CANCELLED" in shell("squeue --states=all --noheader --format=%T --jobs=$(cat started)", cwd=tmp_path)
    )


@pytest.mark.parametrize("setup", ["tiny", pytest.param("tuned", marks=pytest.mark.slow)])
def test_a_whole_recipe_gives_the_scores_of_a_local_run(slurm, tiny, tmp_path, setup):
    options = "--speakers", 5, "--setup", tiny["ntt"] if setup == "tiny" else setup, "--nj", 2
    for cmd in ("local", "slurm"):
        run("run.sh", "ntt", *options, "--cmd", cmd, "--work-dir", f"{cmd} JOB", cwd=tmp_path)
    logs = list(tmp_path.glob("slurm JOB/exp/*/*/log/*.log"))
    assert logs
    assert all("as Slurm job" in log.read_text() for log in logs)
    assert all_scores(tmp_path / "slurm JOB") == all_scores(tmp_path / "local JOB")
