import json

import numpy as np
import pytest
from helpers import mentions, read_scores, refusal, run
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from phasevox.io.trials import write_scores, write_trials
from phasevox.scoring.calibration import Calibration, fit_fusion, fit_gaussians, logistic_regression
from phasevox.scoring.fusion import weighted_sum
from phasevox.scoring.llr_metrics import calibration_failure, evaluate_llrs, min_cllr
from phasevox.scoring.trials import Trials


def two_systems(rng, count, first=2.0, second=1.0):
    """Unit Gaussians that lie `first` and `second` apart, whose true LLR is Σ d·s − ½·Σ d²."""
    is_target = rng.random(count) < 0.1
    return [rng.standard_normal(count) + apart * is_target for apart in (first, second)], is_target


def test_logistic_regression_is_scikit_learns_with_balanced_classes(rng):
    systems, is_target = two_systems(rng, 5000)
    columns = np.column_stack(systems) * [1e-3, 50] + [7, -900]
    scaled = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    theirs = LogisticRegression(alpha=1e-12, class_weight="balanced", tol=1e-10).fit(scaled, is_target)
    *slopes, offset = logistic_regression(columns, np.ones(5000), is_target, np.zeros(2))
    np.testing.assert_allclose(columns @ slopes + offset, theirs.decision_function(scaled), atol=1e-4)


def test_fusion_finds_the_true_ratio_which_is_then_calibrated(rng):
    weights, calibration = fit_fusion(*two_systems(rng, 200_000))
    np.testing.assert_allclose([*weights, calibration.scale, calibration.offset], [2 / 3, 1 / 3, 3, -2.5], atol=0.05)
    systems, is_target = two_systems(rng, 100_000)
    fitted = evaluate_llrs(calibration.apply(weighted_sum(systems, weights)), is_target)
    assert 0 < fitted.cllr - fitted.min_cllr < 0.01 < evaluate_llrs(systems[0], is_target).cllr - fitted.cllr


def test_short_trials_get_weaker_ratios_and_silent_ones_none(rng):
    q, is_target = rng.uniform(0.2, 1, 200_000), rng.random(200_000) < 0.2
    _, calibration = fit_fusion([rng.standard_normal(len(q)) + 4 * q * is_target], is_target, q)
    q = np.array([0, 0.3, 0.9])
    np.testing.assert_allclose(calibration.apply(np.full(3, 2.0), q), 4 * q * 2 - (4 * q) ** 2 / 2, atol=0.1)


def test_a_duration_that_development_never_showed_does_not_favour_the_claim(rng):
    q, is_target = rng.uniform(0.8, 0.9, 20_000), rng.random(20_000) < 0.2
    _, calibration = fit_fusion([rng.standard_normal(len(q)) + 4 * q * is_target - 8 * (0.85 - q)], is_target, q)
    assert calibration.offset + 0.3 * calibration.offset_by_reliability > 0  # the straight line's answer
    assert calibration.apply(np.zeros(1), 0.3) < 0


def test_ratios_that_are_too_sure_have_failed_but_modest_ones_have_not(rng):
    (scores, _), is_target = two_systems(rng, 20_000)
    true = 2 * scores - 2
    assert [calibration_failure(llrs, is_target) for llrs in (true, true / 2)] == [None, None]
    assert "the actual DCF is" in calibration_failure(true + 2.5, is_target)
    assert "Cllr is" in calibration_failure(true - 5, is_target)


def test_fewer_speakers_vouch_for_less_but_keep_the_order():
    scores = np.array([-40, -0.2, 0, 0.2, 40, 41])
    few, many = (Calibration(1, 0).moderated(speakers).apply(scores) for speakers in (16, 10**6))
    np.testing.assert_allclose(few, [-7.38, -0.2, 0, 0.2, 7.38, 7.43], atol=0.005)
    np.testing.assert_allclose(many, scores, atol=0.05)


def test_gaussians_give_the_true_ratio_and_a_finite_one_without_spread(rng):
    fit = fit_gaussians(rng.normal(7, 2, 50000), rng.normal(1, 2, 50000))
    assert (fit.scale, fit.offset) == pytest.approx((1.5, -6), abs=0.1)
    assert fit_gaussians(np.ones(1), np.zeros(1)).apply(np.array([0.5, 1])).tolist() == [0, 50]
    weak, useless = (fit_gaussians(rng.normal(gap, 1, 50000), rng.normal(0, 1, 50000)) for gap in (1.5, 0.5))
    assert (weak.apply(1.5), useless.apply(0.5)) == pytest.approx((np.log(9.9), 0.125), abs=0.05)


def test_weights_leave_the_configured_ones_as_speakers_are_added(rng):
    systems, is_target = two_systems(rng, 50_000, 2, 0)
    few, many = (fit_fusion(systems, is_target, configured=[0.5, 0.5], speakers=n)[0][0] for n in (3, 3000))
    assert 0.5 < few < 0.65 < 0.9 < many


def test_scores_without_errors_or_without_variation_give_finite_ratios():
    is_target = np.arange(20) < 5
    weights, calibration = fit_fusion([1.0 * is_target, np.full(20, 3.0), np.zeros(20)], is_target)
    assert weights == [1, 0, 0]
    assert 3 < calibration.apply(np.ones(1)) < 15


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), max_size=40))
def test_min_cllr_is_that_of_isotonic_regression(trials):
    scores, is_target = map(np.array, zip((0.5, True), (-1, False), *trials))
    shares = np.where(is_target, 1 / is_target.sum(), 1 / (~is_target).sum())
    posteriors = IsotonicRegression().fit_transform(scores, 1.0 * is_target, sample_weight=shares)
    literal = -shares @ np.log2(np.where(is_target, posteriors, 1 - posteriors)) / 2
    assert min_cllr(scores, is_target) == pytest.approx(literal, abs=1e-9)


def test_cllr_and_actual_dcf_by_hand():
    metrics = evaluate_llrs(np.log([9.95, 3, 1 / 7, 10]), np.array([True, True, False, False]))  # the threshold is 9.9
    assert metrics.cllr == pytest.approx(np.log2([1 + 1 / 9.95, 4 / 3, 8 / 7, 11]).mean())
    assert metrics.actual_dcf == pytest.approx(0.5 + 9.9 * 0.5)


def test_score_files_are_fused_on_development_trials_or_by_weights(rng, tmp_path):
    for name in ("dev", "eval"):
        systems, is_target = two_systems(rng, 20000)
        trials = Trials([name], [f"t{n:05}" for n in range(20000)], np.zeros(20000, int), np.arange(20000), is_target)
        write_trials(tmp_path / f"{name}.trials", trials)
        for system, scores in zip("ab", systems):
            write_scores(tmp_path / f"{name}.{system}", trials, 100 * scores)
    step, dev = "steps/fuse_score_files.py", ["--dev-trials", "dev.trials", "--dev-scores", "dev.a"]
    run(step, *dev, "--dev-scores", "dev.b", "eval.a", "eval.b", "fused", cwd=tmp_path)
    done = run("steps/compute_metrics.py", "--json", "--llr", "eval.trials", "fused/scores", cwd=tmp_path)
    metrics = json.loads(done.stdout)
    assert metrics["cllr"] - metrics["min_cllr"] < 0.02
    assert metrics["eer"] == pytest.approx(0.132, abs=0.012)  # Φ(−√5/2)

    run(step, "--weight", 2, "--weight", -1, "eval.a", "eval.b", "fused", cwd=tmp_path)
    assert read_scores(tmp_path / "fused/scores")["eval", "t00007"] == pytest.approx(
        200 * systems[0][7] - 100 * systems[1][7], abs=1e-3
    )
    assert "tuned on the test" in run(step, "--dev-trials", "eval.trials", "eval.a", "fused", cwd=tmp_path).stderr
    write_scores(tmp_path / "eval.c", trials, systems[0])
    assert "another scale than dev.a" in refusal(step, *dev, "eval.c", "no", cwd=tmp_path)
    assert "the last argument is a directory" in refusal(step, "--weight", 1, "fused/scores", "fused", cwd=tmp_path)
    assert "--dev-trials" in refusal(step, "eval.a", "eval.b", "no", cwd=tmp_path)
    assert "but 1 of --dev-scores" in refusal(step, *dev, "eval.a", "eval.b", "no", cwd=tmp_path)
    assert mentions(refusal(step, *dev[:2], "eval.a", "no", cwd=tmp_path), "eval.a", "has no score", "dev.trials:1")
