"""The Python API, and the pages whose examples are run as they are written."""

import re
import sys

import numpy as np
import pytest
from helpers import PLAIN, ROOT, read_scp, shell, speech, write_audio

import phasevox as pv

FEATURES = [pv.Mfcc(), pv.RelativePhase(), pv.DeltaPhase(sample_rate=8000), pv.GroupDelay()]


def examples(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))


def test_the_tutorial_and_then_the_python_page_work_as_written(phasevox, shared, tmp_path):
    readers = sorted((shared / "corpora/LibriSpeech/dev-clean").iterdir())
    for name, reader in zip(["ana", "ben", "cleo", "dev", "eva", "finn"], readers):
        for day, chapter in zip(("02", "09"), sorted(reader.iterdir())):
            for take, path in zip("123456", sorted(chapter.glob("*.flac"))):
                write_audio(tmp_path / f"recordings/{name}/2026-03-{day}/{take}.wav", pv.read_audio(path)[0])
    environment = PLAIN | {"PATH": f"{phasevox.parent}:{PLAIN['PATH']}"}
    said = shell(examples("tutorial.md", "bash"), cwd=tmp_path, env=environment)
    assert re.search(
        "cannot tell whether phase helped.*selected on the test.*accepted as ana.*\nben, from", said, re.DOTALL
    )
    (tmp_path / "page.py").write_text(examples("python.md", "python"))
    assert shell("python -W error page.py 2>&1", cwd=tmp_path, env=environment) == ""


def test_every_name_is_documented_and_a_type_checker_sees_it(tmp_path):
    documented = set(re.findall(r"\w+", (ROOT / "docs/python.md").read_text()))
    assert set(dir(pv)) <= documented
    (tmp_path / "use.py").write_text(
        "import phasevox as pv\nreveal_type(pv.evaluate([0.5], [True]).eer)\npv.Mfcc(nope=1)"
    )
    said = shell(
        f"! '{sys.executable}' -m mypy --cache-dir '{tmp_path}/cache' --follow-imports silent '{tmp_path}/use.py'",
        cwd=ROOT,
    )
    assert re.search(r'Revealed type is "(builtins\.)?float".*Unexpected keyword argument "nope"', said, re.DOTALL)


def test_using_it_prints_nothing_and_changes_nothing(tmp_path):
    state = "(dict(os.environ), list(sys.path), gc.get_threshold(), signal.getsignal(15), np.geterr())"
    use = "pv.write_ark('a', {'a': pv.extract(pv.DeltaPhase(), np.ones(9000), 16000).static})"
    code = f"import gc, os, signal, sys, numpy as np; a = {state}; import phasevox as pv; {use}; assert a == {state}"
    assert (
        shell(f"'{sys.executable}' -c \"{code}\" 2>&1", cwd=tmp_path, env=PLAIN | {"PYTHONPATH": str(ROOT / "src")})
        == ""
    )


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: type(feature).__name__)
def test_integers_and_floats_give_the_same_features(feature):
    samples = speech() // 256 * 256
    wide = samples.astype(np.int32)
    forms = (
        samples / 32768,
        np.float32(samples / 32768)[:, None],
        wide,
        wide << 16,
        samples.tolist(),
        np.uint8(wide // 256 + 128),
    )
    for form in forms:
        np.testing.assert_array_equal(
            pv.extract(feature, form, 16000).static, pv.extract(feature, samples, 16000.0).static
        )


def test_features_are_those_of_make_feats(data, feats):
    written = read_scp(feats / "feats.scp")
    read = {
        key: pv.extract(pv.load_feature("conf/mfcc.yaml"), *audio).static for key, *audio in pv.read_utterances(data)
    }
    assert read.keys() == written.keys()
    for key in written:
        np.testing.assert_allclose(read[key], written[key], atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pv.extract(pv.Mfcc(), np.zeros((9000, 2)), 16000), "one channel"),
        (lambda: pv.extract(pv.Mfcc(), speech().astype(float), 16000), "from −1 to 1"),
        (lambda: pv.extract(pv.Mfcc(), np.full(9000, np.nan), 16000), "finite"),
        (lambda: pv.extract(pv.Mfcc(), speech(), 16), "whole number of Hz"),
        (lambda: pv.extract(pv.Mfcc(), speech(), 8000), "below the 16000 Hz"),
        (lambda: pv.extract(pv.Mfcc(window="haming"), speech(), 16000), "did you mean 'hamming'"),
        (lambda: pv.extract(speech(), 16000, pv.Mfcc()), "such as Mfcc"),
        (lambda: pv.extract(pv.Mfcc(), speech(), "16000"), "whole number of Hz"),
        (lambda: pv.Transform(normalise="warped"), "did you mean 'warp'"),
        (lambda: pv.train_gmm([np.eye(3), np.eye(3)[:2]]), "different lengths"),
        (lambda: pv.train_gmm(np.eye(9), components=np.int64(2)).log_likelihoods(np.eye(8)), "any, 9"),
        (lambda: pv.train_embedder(pv.train_gmm(np.eye(9)), [[np.eye(9)] * 2] * 2, type="jfa"), "statistics of shape"),
        (lambda: pv.write_ark("/dev/null", {"a": [1j]}), "complex"),
        (lambda: pv.train_gmm(np.eye(9), component=2), "did you mean 'components'"),
        (lambda: pv.evaluate([1, 2], ["target", "nontarget"]), "True or False"),
        (lambda: pv.evaluate([1, 2], [True]), "a label for each"),
        (lambda: pv.write_ark("/dev/null", {"a b": [1.0]}), "without spaces"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(pv.InputError, match=message):
        call()


def test_a_matrix_of_scores_also_gives_the_identification_error():
    scores, is_target = [[3, 1, 2], [0, 2, 1]], [[1, 0, 0], [0, 1, 1]]
    assert pv.evaluate(scores, is_target).identification_error == pytest.approx(1 / 3)
    assert pv.evaluate(np.ravel(scores), np.ravel(is_target)).identification_error is None
