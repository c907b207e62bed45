"""The fuzzer, briefly and seeded."""

import importlib.util
import subprocess
import sys

import pytest
from helpers import ROOT, require

TEXTS = ["archive", "dubm", "location", "manifest", "trials", "scores", "lexicon", "config"]


@pytest.mark.parametrize("runs", [2000, pytest.param(200_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("parser", [*TEXTS, "audio", "speaker", "model"])
def test_no_input_crashes_a_parser(parser, runs, tmp_path):
    require(importlib.util.find_spec("atheris"), "atheris is not installed")
    fuzz = [sys.executable, ROOT / "tests/fuzz.py", parser, f"-runs={runs}", "-seed=1", "-timeout=60"]
    fuzz += ["-max_len=300"] * (parser in TEXTS)
    done = subprocess.run(fuzz, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
