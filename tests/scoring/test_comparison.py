import json

import numpy as np
import pytest
from helpers import mentions, run

from phasevox.io.trials import write_scores, write_trials
from phasevox.report.verdict import verdict
from phasevox.scoring import comparison
from phasevox.scoring.comparison import Change, Comparison, compare, speakers_of
from phasevox.scoring.metrics import evaluate
from phasevox.scoring.trials import Trials


def experiment(rng, speakers, gain):
    """Two systems whose errors cluster by speaker, as does what the second gains."""
    model, test = np.indices((speakers, 6 * speakers)).reshape(2, -1)
    who = test // 6
    names = [[f"{side}{n:04}" for n in range(count)] for side, count in (("m", speakers), ("t", 6 * speakers))]
    trials = Trials(*names, model, test, model == who)
    alike = rng.normal(0, 0.6, (speakers, speakers))[model, who]
    before = rng.standard_normal(len(model)) + np.where(trials.is_target, rng.normal(2.5, 0.8, speakers)[who], alike)
    return (
        trials,
        before,
        before + rng.normal(0, 0.3, len(model)) + trials.is_target * rng.normal(gain, 0.5, speakers)[who],
    )


def test_target_trials_tell_who_is_who():
    model, test = np.array([[0, 0, 1, 1, 2, 3, 3], [0, 3, 0, 1, 1, 2, 3]])
    trials = Trials(list("abcd"), list("wxyz"), model, test, np.array([1, 0, 1, 1, 1, 1, 0], bool))
    assert [side.tolist() for side in speakers_of(trials)] == [[0, 0, 0, 1], [0, 0, 1, 2]]
    assert [side.tolist() for side in speakers_of(trials, list("pqrq"))] == [[0, 0, 0, 0], [0, 0, 0, 1]]


def test_the_interval_covers_the_true_change_about_95_times_in_100(rng, monkeypatch):
    monkeypatch.setattr(comparison, "RESAMPLES", 200)
    populations = [experiment(rng, 400, 0.3) for _ in range(6)]
    truth = np.mean(
        [evaluate(trials, after).eer - evaluate(trials, before).eer for trials, before, after in populations]
    )
    low, high = np.transpose([compare(*experiment(rng, 30, 0.3)).changes["eer"].interval for _ in range(150)])
    assert 0.9 <= np.mean((low <= truth) & (truth <= high)) < 1


@pytest.mark.parametrize("separation", [4.5, 5.5])
def test_it_covers_at_low_error_rates_too(rng, monkeypatch, separation):
    """About six errors in an experiment, or two."""
    monkeypatch.setattr(comparison, "RESAMPLES", 200)

    def easy(speakers):
        trials, before, after = experiment(rng, speakers, 0.3)
        return trials, *(scores + (separation - 2.5) * trials.is_target for scores in (before, after))

    truth = np.mean(
        [[evaluate(trials, scores).eer for scores in both] for trials, *both in map(easy, [400] * 8)], axis=0
    )
    changes = [compare(*easy(30)).changes["eer"] for _ in range(120)]
    assert np.mean([change.interval[0] <= truth[1] - truth[0] <= change.interval[1] for change in changes]) >= 0.93
    assert np.mean([change.after_interval[0] <= truth[1] <= change.after_interval[1] for change in changes]) >= 0.9


@pytest.mark.parametrize(
    ("interval", "errors", "words"),
    [
        (
            (-0.03, -0.01),
            50,
            ["Phase helped", "10.00% to 8.00%", "3.00 points better and 1.00 points better", "equipment"],
        ),
        ((0.01, 0.03), 50, ["Phase hurt"]),
        ((-0.05, 0.01), 50, ["cannot tell", "5.00 points better and 1.00 points worse", "About 50 speakers"]),
        ((-0.03, -0.01), 1, ["too few errors to tell", "900 speakers"]),
        (None, 50, ["9 speakers cannot tell"]),
    ],
)
def test_the_sentence(interval, errors, words):
    compared = Comparison(9, {"eer": Change(0.1, 0.08, interval, None, errors)})
    sentence = verdict("phase", compared, "identification_error", caveat=" equipment")
    assert mentions(sentence, *words)
    assert ("equipment" in sentence) == ("Phase helped" in words)


def test_any_two_score_files_are_compared(rng, tmp_path):
    trials, before, after = experiment(rng, 40, 1.5)
    write_trials(tmp_path / "trials", trials)
    write_scores(tmp_path / "before", trials, before)
    write_scores(tmp_path / "after", trials, after)
    assert (
        "The second system helped" in run("steps/compare_scores.py", "trials", "before", "after", cwd=tmp_path).stdout
    )
    assert "The second system hurt" in run("steps/compare_scores.py", "trials", "after", "before", cwd=tmp_path).stdout
    same = json.loads(run("steps/compare_scores.py", "--json", "trials", "after", "after", cwd=tmp_path).stdout)
    assert same["changes"]["identification_error"]["interval"] == [0, 0]


def test_any_score_files_are_drawn(rng, tmp_path):
    trials, before, after = experiment(rng, 10, 1.5)
    write_trials(tmp_path / "trials", trials)
    write_scores(tmp_path / "_before", trials, before)
    write_scores(tmp_path / "$after^$", trials, after)
    run("steps/plot_det.py", "trials", "_before", "$after^$", "det.svg", cwd=tmp_path)
    assert mentions((tmp_path / "det.svg").read_text(), f"_before (EER {evaluate(trials, before).eer:.2%})", "after^")
