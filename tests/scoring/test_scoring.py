import dataclasses
import json
import resource

import numpy as np
import pytest
from helpers import mentions, refusal, run
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from phasevox.scoring.fusion import paper_weights
from phasevox.scoring.metrics import Cost, evaluate
from phasevox.scoring.normalisation import Normalisation, RawScores
from phasevox.scoring.trials import Trials
from phasevox.system.backend import Backend, Combination, Group
from phasevox.system.diagnostics import cohort_variants

TRIALS = "a x target\na y nontarget\nb x nontarget\nb y target\n"
SCORES = "a x 3\na y 1\nb x 2\nb y 1.5\n"


def grid_trials(models, tests):
    model, test = np.indices((models, tests)).reshape(2, -1)
    return Trials(list(map(str, range(models))), list(map(str, range(tests))), model, test, model == test % models)


@given(st.lists(st.integers(0, 6), min_size=1), st.lists(st.integers(0, 6), min_size=1))
def test_error_rates_match_scikit_learns_curve_with_any_ties(targets, nontargets):
    scores, is_target = np.array(targets + nontargets, float), np.arange(len(targets + nontargets)) < len(targets)
    false_alarm, hit, _ = roc_curve(is_target, scores, drop_intermediate=False)
    metrics = evaluate(dataclasses.replace(grid_trials(1, len(scores)), is_target=is_target), scores)
    assert metrics.eer == pytest.approx(np.interp(0, false_alarm - (1 - hit), false_alarm))
    assert metrics.min_dcf_raw == pytest.approx(np.min(0.1 * (1 - hit) + 0.99 * false_alarm))
    assert metrics.min_dcf == pytest.approx(10 * metrics.min_dcf_raw)


def test_ties_are_chance_and_identification_errors():
    metrics = evaluate(grid_trials(3, 6), np.zeros(18), Cost(0.5, 3, 1))
    assert (metrics.eer, metrics.min_dcf, metrics.identification_error) == (0.5, 1, 1)


def random_raw(rng, enrolled_cohort):
    trials, cohort = grid_trials(6, 9), 6 if enrolled_cohort else 8
    test_cohort = rng.standard_normal((9, cohort))
    scores = test_cohort[trials.test, trials.model] if enrolled_cohort else rng.standard_normal(54)
    speakers = (np.arange(6), np.arange(6)) if enrolled_cohort else (np.array([-1, -1, 0, 1, -1, 3]), np.arange(8) // 2)
    others = rng.standard_normal((6, cohort)), rng.standard_normal((cohort, cohort))
    return RawScores(trials, scores, test_cohort, *others, *speakers, np.ones(54, bool))


@pytest.mark.parametrize("method", ["none", "z", "t", "zt", "s", "adaptive_s", "cohort", "fixed_cohort"])
def test_normalisation_matches_a_literal_version(method, rng):
    raw = random_raw(rng, enrolled_cohort="cohort" in method)

    def norm(score, cohort):
        return (score - np.mean(cohort)) / np.std(cohort)

    def literal(model, test, score):
        others = raw.cohort_speaker != raw.model_speaker[model]
        enrolled, against = raw.model_cohort[model, others], raw.test_cohort[test]
        z_cohort = [
            norm(s, row[raw.cohort_speaker != who])
            for s, row, who in zip(against, raw.cohort_cohort, raw.cohort_speaker)
        ]
        return {
            "none": score,
            "z": norm(score, enrolled),
            "t": norm(score, against),
            "zt": norm(norm(score, enrolled), z_cohort),
            "s": (norm(score, enrolled) + norm(score, against)) / 2,
            "adaptive_s": (norm(score, sorted(enrolled)[-3:]) + norm(score, sorted(against)[-3:])) / 2,
            "cohort": score - np.mean(sorted(against[others])[-3:]),
            "fixed_cohort": score - against[others][np.argsort(enrolled)[-3:]].mean(),
        }[method]

    expected = list(map(literal, raw.pairs.model, raw.pairs.test, raw.scores))
    np.testing.assert_allclose(Normalisation(method, 3).apply(raw), expected)
    silent = dataclasses.replace(raw, has_speech=raw.pairs.test != 4)
    np.testing.assert_allclose(Normalisation(method, 3).apply(silent), np.where(silent.has_speech, expected, 0))


def test_the_2009_system_fuses_by_equation_8_and_then_subtracts_the_cohort(rng):
    raw = {name: random_raw(rng, enrolled_cohort=True) for name in "abc"}
    backend, trials = Backend([Group(raw, np.arange(54))]), raw["a"].pairs
    combination = Combination(dict(zip("abc", paper_weights(0.3, 0.6))), Normalisation("cohort", 3))
    fused = 0.4 * raw["a"].test_cohort + 0.6 * (0.7 * raw["b"].test_cohort + 0.3 * raw["c"].test_cohort)

    def expected(without):
        return [
            fused[t, m] - np.sort(np.delete(fused[t], without(m, t)))[-3:].mean()
            for m, t in zip(trials.model, trials.test)
        ]

    np.testing.assert_allclose(backend.scores(combination), expected(lambda model, test: [model]))
    open_set = cohort_variants(backend, combination, trials)["impostor's model left out"]
    np.testing.assert_allclose(open_set, expected(lambda model, test: [model, test % 6]))


def files(tmp_path, trials=TRIALS, scores=SCORES):
    (tmp_path / "trials").write_text(trials, newline="")
    (tmp_path / "scores").write_text(scores, newline="")
    return tmp_path / "trials", tmp_path / "scores"


def metrics_of(*paths, **options):
    return json.loads(run("steps/compute_metrics.py", "--json", *paths, **options).stdout)


def test_scores_join_trials_by_key_however_the_files_were_saved(tmp_path):
    clean = metrics_of(*files(tmp_path))
    assert (clean["eer"], clean["min_dcf"], clean["min_dcf_raw"], clean["num_targets"]) == (0.5, 0.5, 0.05, 2)
    trials = "\ufeffab c nontarget Y N\r\n\r\nab\tbc\tTarget\r\n  a c target\r\na bc nontarget"
    assert metrics_of(*files(tmp_path, trials, "a bc 1e0\nother pair 9\nab bc 1.5\nab c +2\n\na c 3.\n\n")) == clean
    assert mentions(run("steps/compute_metrics.py", *files(tmp_path)).stdout, "normalised", "Ptarget 0.01", "Cmiss 10")


@pytest.mark.parametrize(
    ("trials", "scores", "message"),
    [
        (TRIALS, "a x 3\nb y 1\n", ["scores: has no score for 2 of the 4", "trials:2"]),
        (TRIALS, SCORES + "\na y 1\n", ["scores:6", "already on line 2", "1 of 5"]),
        (TRIALS, SCORES.replace("2", "nan").replace("1.5", "1,5"), ["scores:3", "'nan'", "2 of 4"]),
        (TRIALS, SCORES.replace("b x 2", "b 2"), ["scores:3", "model test score"]),
        (TRIALS.replace("b y target", "b y targt"), SCORES, ["trials:4", "'targt'", "1 of 4"]),
        (TRIALS.replace("non", ""), SCORES, ["trials:", "4 target and 0 non-target"]),
        ("\n", SCORES, ["trials: is empty"]),
    ],
)
def test_bad_lists_are_refused(tmp_path, trials, scores, message):
    assert mentions(refusal("steps/compute_metrics.py", *files(tmp_path, trials, scores)), *message)


def test_reversed_labels_are_suspected_but_not_flipped(tmp_path):
    done = run("steps/compute_metrics.py", "--json", *files(tmp_path, scores="a x 0\na y 1\nb x 1\nb y 0\n"))
    assert json.loads(done.stdout)["eer"] == 1
    assert "reversed" in done.stderr


def test_four_million_trials_fit_in_a_gigabyte(tmp_path):
    with (tmp_path / "trials").open("w") as trials, (tmp_path / "scores").open("w") as scores:
        for m in range(2000):
            trials.write("".join(f"model{m} test{t} {'target' if m == t else 'nontarget'}\n" for t in range(2000)))
            scores.write("".join(f"model{t} test{m} {(m + t) % 2 + 2 * (m == t)}\n" for t in range(2000)))

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    metrics = metrics_of(tmp_path / "trials", tmp_path / "scores", preexec_fn=cap)
    assert (metrics["eer"], metrics["num_nontargets"]) == (0, 3_998_000)
