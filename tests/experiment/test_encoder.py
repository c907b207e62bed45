"""ONNX speaker encoders, on tiny networks that are built here."""

import json

import numpy as np
import onnx
import pytest
from helpers import ROOT, mentions, read_scores, read_scp, recipe, refusal, results, run, shell
from onnx import TensorProto, helper, numpy_helper

import phasevox as pv
from phasevox.system.encoder import Encoder

WEIGHTS = np.random.default_rng(0).standard_normal((80, 24)).astype(np.float32)


def network(names=("feats", "embs"), shape=("batch", "frames", 80), pooled=True):
    """The log mean square of some mixtures of the bins, about its mean."""
    nodes = [
        helper.make_node("MatMul", [names[0], "weights"], ["mixed"]),
        helper.make_node("Mul", ["mixed", "mixed"], ["squares"]),
        helper.make_node("ReduceMean", ["squares"], ["powers"], axes=[1 if pooled else 2], keepdims=0),
        helper.make_node("Log", ["powers"], ["logs"]),
        helper.make_node("ReduceMean", ["logs"], ["mean"], axes=[1]),
        helper.make_node("Sub", ["logs", "mean"], [names[1]]),
    ]
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, axes)] for name, axes in zip(names, (shape, None))]
    graph = helper.make_graph(nodes, "tiny", *ends, [numpy_helper.from_array(WEIGHTS[: shape[-1]], "weights")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)


def literal(frames):
    logs = np.log(((frames @ WEIGHTS) ** 2).mean(axis=0))
    return logs - logs.mean()


@pytest.fixture
def encoder(tmp_path):
    onnx.save(network(), path := tmp_path / "my net.onnx")
    return path


def test_the_filter_bank_is_kaldis(kaldi, data, tmp_path):
    run("steps/make_feats.py", "--config", ROOT / "conf/fbank.yaml", data, tmp_path / "ours")
    shell(f"compute-fbank-feats --dither=0 --num-mel-bins=80 scp:{data}/wav.scp ark:theirs.ark", cwd=tmp_path)
    theirs = pv.read_ark(tmp_path / "theirs.ark")
    ours = read_scp(tmp_path / "ours/feats.scp")
    assert ours.keys() == theirs.keys()
    for key, frames in ours.items():
        np.testing.assert_allclose(frames, theirs[key], atol=0.01)


@pytest.mark.parametrize("names", [("feats", "embs"), ("feature", "embedding")])
def test_speech_goes_in_less_its_mean_and_in_chunks(rng, names):
    encoder = Encoder(network(names).SerializeToString(), "tiny")
    static, is_speech = rng.normal(9, np.linspace(1, 3, 6000)[:, None], (6000, 80)), np.arange(6000) % 4 > 0
    frames = static[is_speech] - static[is_speech].mean(axis=0)
    expected = np.mean([literal(chunk) for chunk in np.split(frames, 3)], axis=0)
    np.testing.assert_allclose(encoder.statistics(pv.Speech(static, is_speech)), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (network(shape=("batch", "frames", 40)), "takes 40 bins"),
        (network(shape=("batch", 200, 80)), "any frames"),
        (network(pooled=False), "grows with the number of frames"),
        (None, "cannot load it"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_before_any_work(tmp_path, model, words):
    (path := tmp_path / "a.onnx").write_bytes(model.SerializeToString() if model else b"PK\3\4 a checkpoint")
    assert mentions(refusal("run.sh", "ntt", "--encoder", path, cwd=tmp_path), path, words)
    assert not (tmp_path / "work/ntt-simulated/data").exists()


def test_one_that_refers_to_other_files_is_refused(tmp_path, voices):
    onnx.save(network(), tmp_path / "a.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    assert "refers to other files" in refusal("steps/adapt.py", "--encoder", "a.onnx", voices[1], "out", cwd=tmp_path)


@pytest.mark.parametrize("name", ["ntt", "nist08"])
def test_it_is_a_stream_like_any_other(tiny, voices, encoder, tmp_path, name):
    work, setup = tmp_path / "work", tiny["ntt"].with_name(f"blocks_{name}.yaml")
    said = run(*recipe(name, setup, voices[0], work), "--background-dir", voices[1], "--encoder", encoder).stdout
    assert "adding phase to encoder" in " ".join(said.lower().split())
    systems = results(work)["systems"]
    assert "encoder" in systems["mfcc"]["weights"].keys() & systems["final"]["weights"].keys()
    assert list(systems["encoder+phase"]["weights"]) == ["encoder", "phase_map"]

    enrolment, test = sorted(voices[0].glob("s3/0/*")), voices[0] / "s3/1/0.wav"
    speech = pv.extract(pv.load_feature("conf/fbank.yaml"), *pv.read_audio(test))
    embedding = read_scp(work / "exp/encoder/embeddings_test/embeddings.scp", 1)["s3-1_0"]
    np.testing.assert_allclose(embedding, literal(speech.frames(Encoder.transform)), atol=1e-3)

    onnx.save(network(("a", "b")), encoder)
    assert "the encoder changed" in refusal("run.sh", name, "--work-dir", work, "--stage", 4)
    encoder.unlink()  # the model has its own copy, and does not say where it was
    model = pv.Model(work)
    assert str(tmp_path).encode() not in model.path.read_bytes()
    expected = read_scores(work / "exp/scores/all/final")["s3", "s3-1_0"]
    assert model.compare(enrolment, test).score == pytest.approx(expected, abs=0.02)


def test_adapt_adds_one_with_no_recipe(voices, encoder, tmp_path):
    for name, options in {"plain": [], "neural": ["--encoder", encoder]}.items():
        run("steps/adapt.py", *options, voices[1], tmp_path / name)
    files = voices[0] / "s0/0/0.wav", voices[0] / "s0/1/0.wav"
    neural = json.loads(run("steps/compare.py", "--json", "--model", tmp_path / "neural", *files).stdout)
    assert encoder.read_bytes() in (tmp_path / "neural").read_bytes()
    assert neural["score"] != pytest.approx(pv.Model(tmp_path / "plain").compare(*files).score, abs=0.01)
