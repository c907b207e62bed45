"""The toys of docs/extending.md, added to a copy of the checkout just as that page says."""

import os
import re
import shutil
import sys

import pytest
from helpers import ROOT, refusal, results, run, shell, speech, write_audio

PAGE = (ROOT / "docs/extending.md").read_text()
ENVIRONMENT = os.environ | {"PHASEVOX_PYTHON": sys.executable}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    top = tmp_path_factory.mktemp("checkout")
    for name in ("src", "steps", "utils", "local", "conf", "egs", "run.sh", "path.sh", "pyproject.toml"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy2)(ROOT / name, top / name)
    for commands in re.findall(r"```bash\n(.*?)```", PAGE, re.DOTALL):
        shell(commands, cwd=top)
    for name, text in re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (top / name).write_text(text)
    register(top / "src/phasevox/features/__init__.py", "zero_crossings", "AnyFeature |= new.ZeroCrossings")
    register(top / "src/phasevox/system/model_types/__init__.py", "mean", "AnyModel |= new.MeanConfig")
    register(top / "src/phasevox/corpora/readers/__init__.py", "flat", "READERS['flat'] = new.READER")
    return top


def register(package, module, line):
    package.write_text(f"{package.read_text()}from . import {module} as new\n{line}\n")


@pytest.fixture(scope="module")
def work(checkout):
    for who in range(4):
        for take in range(3):
            write_audio(checkout / f"flat/s{who}_{take}.wav", speech(who, take, syllables=12))
    run(checkout / "run.sh", "mine", "--corpus", "flat", "--corpus-dir", "flat", cwd=checkout, env=ENVIRONMENT)
    return checkout / "work/mine-flat"


def test_a_new_corpus_is_read(work):
    assert results(work)["corpus"]["title"] == "a flat folder"
    assert (work / "data/conditions/all/enroll").read_text().startswith("s0 s0_0\n")


def test_a_new_model_type_and_feature_are_trained_and_scored(work):
    assert results(work)["settings"]["crossings"]["features"]["type"] == "zero_crossings"
    assert results(work)["settings"]["means"]["model"]["type"] == "mean"
    assert results(work)["conditions"]["all"]["systems"]["means"]["eer"] < 0.3


def test_a_new_model_type_is_exported(checkout, work):
    options = {"cwd": checkout, "env": ENVIRONMENT}
    for who in ("s0", "s1"):
        run(checkout / "steps/enroll.py", "--model", work, "set", who, f"flat/{who}_0.wav", **options)
    said = run(checkout / "steps/identify.py", "--json", "set", "flat/s1_1.wav", **options).stdout
    assert '"candidates": [{"speaker": "s1"' in said


def test_a_new_recipe_has_the_tables_that_it_declares(work):
    report = (work / "exp/report/results.md").read_text()
    assert report.startswith("# mine on a flat folder")
    assert "## Systems" in report
    assert "Table 1" not in report


def test_a_recipe_gets_no_trait_unasked(checkout, tmp_path):
    copy = shutil.copytree(checkout / "egs/mine", checkout / "egs/terse")
    (copy / "recipe.yaml").write_text("name: terse\n")
    said = refusal(checkout / "run.sh", "terse", cwd=tmp_path, env=ENVIRONMENT)
    shutil.rmtree(copy)
    assert "`protocol` is missing" in said
