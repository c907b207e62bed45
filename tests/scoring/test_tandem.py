"""ASVspoof's metrics, against their definitions, and its files in each edition's form."""

import json

import numpy as np
import pytest
from helpers import mentions, refusal, run

from phasevox.io.protocols import Key, is_protocol, read_protocol
from phasevox.scoring.tandem import VerifierErrors, evaluate_detection


def test_the_costs_are_the_least_over_every_threshold(rng):
    is_genuine = np.arange(300) < 100
    scores, asv = (
        np.round(rng.normal(2.0 * is_genuine), 1),
        VerifierErrors(miss=0.03, false_alarm=0.02, spoofs_accepted=0.6),
    )
    cuts = np.append(np.unique(scores), np.inf)
    miss, passed = (scores[is_genuine, None] < cuts).mean(axis=0), (scores[~is_genuine, None] >= cuts).mean(axis=0)
    # The tandem's four errors: a target stopped by either, a non-target let through by both, and a spoof.
    tandem = 0.9405 * (miss + (1 - miss) * 0.03) + 10 * 0.0095 * (1 - miss) * 0.02 + 10 * 0.05 * passed * 0.6
    floor, useless = 0.9405 * 0.03 + 10 * 0.0095 * 0.02, min(tandem[0], tandem[-1])
    metrics = evaluate_detection(scores, is_genuine, asv)
    assert metrics.min_tdcf_revised == pytest.approx(tandem.min() / useless)
    assert metrics.min_tdcf == pytest.approx((tandem.min() - floor) / (useless - floor))
    assert metrics.min_dcf == pytest.approx((1.9 * miss + passed).min())
    threshold = -np.log(1.9)
    assert metrics.actual_dcf == pytest.approx(
        1.9 * np.mean(scores[:100] < threshold) + np.mean(scores[100:] >= threshold)
    )


def test_the_verifier_works_at_its_eer():
    errors = VerifierErrors.of(np.array([2.0, 5, 6, 7]), np.array([0.0, 1, 3, 4]), np.array([1.0, 3.5]))
    assert errors == VerifierErrors(miss=0.25, false_alarm=0.5, spoofs_accepted=0.5)


@pytest.mark.parametrize(
    ("genuine", "spoofed"),
    [
        ("S1 a - - bonafide", "S1 b - A06 spoof"),
        ("S1 a human human", "S1 b A06 spoof"),
        ("S1 a alaw ita_tx bonafide bonafide notrim eval", "S1 b alaw ita_tx A06 spoof notrim eval"),
        ("S1 a F - - - - bonafide bonafide -", "S1 b F - - - AC3 A06 spoof -"),
    ],
    ids=["2019", "2015", "2021", "5"],
)
def test_each_editions_protocol(tmp_path, genuine, spoofed):
    (tmp_path / "key").write_text(f"{genuine}\n{spoofed}\n")
    assert is_protocol(tmp_path / "key")
    assert read_protocol(tmp_path / "key") == {"a": Key("S1", "-", True), "b": Key("S1", "A06", False)}


def test_compute_metrics_takes_a_protocol(tmp_path):
    (tmp_path / "key").write_text("filename\tcm-label\na\tbonafide\nb\tbonafide\nc\tspoof\nd\tspoof\n")
    (tmp_path / "scores").write_text("filename\tcm-score\nd\t-2\nc\t1\nb\t0\na\t3\n")
    (tmp_path / "asv").write_text("bonafide target 5\nbonafide nontarget 0\nA01 spoof 4\n")
    measured = json.loads(
        run("steps/compute_metrics.py", "--json", "--asv-scores", "asv", "key", "scores", cwd=tmp_path).stdout
    )
    assert (measured["eer"], measured["min_dcf"], measured["min_tdcf"]) == (0.5, 0.5, pytest.approx(0.5))
    (tmp_path / "scores").write_text("a 1\nb high\n")
    assert mentions(refusal("steps/compute_metrics.py", "key", "scores", cwd=tmp_path), "scores:2", "finite score")
