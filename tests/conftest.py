import os
import shutil
import subprocess
import sys
import sysconfig

import numpy as np
import pytest
from helpers import PLAIN, ROOT, SHARED, TINY_SETUP, folder, make_data, recipe, require, run
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the long fault, fuzz and whole-corpus tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        items[:] = [item for item in items if "slow" not in item.keywords]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def shared():
    require((SHARED / "corpora").is_dir(), f"the real-speech corpora are not in {SHARED} (set PHASEVOX_SHARED)")
    return SHARED


@pytest.fixture(scope="session")
def kaldi():
    require(shutil.which("compute-mfcc-feats"), "Kaldi's programs are not on PATH")


@pytest.fixture(scope="session")
def ffmpeg():
    require(shutil.which("ffmpeg"), "ffmpeg is not on PATH")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A data directory of 4 speakers × 3 utterances, which no test may change."""
    return make_data(tmp_path_factory.mktemp("speech") / "data")


@pytest.fixture(scope="session")
def feats(data):
    run("steps/make_feats.py", data, data.with_name("feats"))
    return data.with_name("feats")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """For each recipe, the path of a setup small enough to run in a few seconds."""
    directory = tmp_path_factory.mktemp("tiny")
    for name, text in TINY_SETUP.items():
        (directory / name).write_text(text)
    return {recipe: directory / f"{recipe}.yaml" for recipe in ("ntt", "nist08")}


@pytest.fixture(scope="session")
def librispeech():
    if "PHASEVOX_LIBRISPEECH" not in os.environ:
        pytest.skip("PHASEVOX_LIBRISPEECH does not name a copy of LibriSpeech with all of dev-clean")
    return os.environ["PHASEVOX_LIBRISPEECH"]


@pytest.fixture(scope="session")
def phasevox(tmp_path_factory):
    """The command, in an environment that borrows this one's dependencies and so needs no network."""
    top = tmp_path_factory.mktemp("an install")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", top], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", top / "my env"], check=True)
    pip = [top / "my env/bin/python", "-m", "pip", "install", "--no-index", "--no-deps", *top.glob("*.whl")]
    subprocess.run(pip, check=True, env=PLAIN)
    (packages,) = top.glob("my env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return top / "my env/bin/phasevox"


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """Folders of 9 speakers to evaluate and of 20 others, which no test may change."""
    top = tmp_path_factory.mktemp("voices")
    return folder(top / "corpus", range(9), syllables=12), folder(top / "background", range(20, 40), syllables=12)


@pytest.fixture(scope="session")
def calibrated(tiny, voices, tmp_path_factory):
    """The work directory of a recipe with development speakers, which no test may change."""
    work = tmp_path_factory.mktemp("calibrated")
    run(*recipe("ntt", tiny["ntt"].with_name("blocks_ntt.yaml"), voices[0], work), "--background-dir", voices[1])
    return work
