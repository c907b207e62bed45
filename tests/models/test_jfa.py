import itertools

import numpy as np
import pytest
import scipy.linalg

from phasevox.errors import InputError
from phasevox.models import jfa as jfa_module
from phasevox.models.gmm_training import Training
from phasevox.models.jfa import Jfa, Recordings
from phasevox.models.jfa_training import JfaTraining, train_jfa
from phasevox.models.subspace import Subspace
from phasevox.system.model_types.base import Background
from phasevox.system.model_types.jfa import JfaConfig, JfaRecogniser

C, D = 8, 3
DEVIATIONS = np.linspace(0.5, 2, C * D).reshape(C, D)


def planted(rng, speaker_rank=3, channel_rank=2, residual=0.2):
    v, u = (Subspace(rng.normal(0, 0.5, (rank, C * D)).astype(np.float32), C) for rank in (speaker_rank, channel_rank))
    return Jfa(v, u, np.full(C * D, residual, np.float32))


def speaker(model, rng, recordings):
    """[N | F] of recordings drawn from the model, in the units of the features."""
    offset = rng.standard_normal(model.voices.rank) @ model.voices.basis + model.residual * rng.standard_normal(C * D)
    drawn = []
    for _ in range(recordings):
        counts = rng.uniform(0, 60, (C, 1))
        mean = (offset + rng.standard_normal(model.channels.rank) @ model.channels.basis).reshape(C, D)
        drawn.append(np.c_[counts, DEVIATIONS * (counts * mean + np.sqrt(counts) * rng.standard_normal((C, D)))])
    return drawn


def dense_posterior(loadings, recordings):
    """The mean of w ~ N(0, I), when the recordings' stacked supervectors are loadings·w; in feature units."""
    precision = np.concatenate([(recording[:, :1] / DEVIATIONS**2).ravel() for recording in recordings])
    first = np.concatenate([(recording[:, 1:] / DEVIATIONS**2).ravel() for recording in recordings])
    return np.linalg.solve(np.eye(loadings.shape[1]) + loadings.T @ (precision[:, None] * loadings), loadings.T @ first)


def in_feature_units(model):
    scale = DEVIATIONS.ravel()[:, None]
    return scale * model.voices.basis.T, scale * np.diag(model.residual), scale * model.channels.basis.T


def dense_factors(model, recordings):
    v, d, u = in_feature_units(model)
    loadings = np.c_[np.tile(np.c_[v, d], (len(recordings), 1)), scipy.linalg.block_diag(*[u] * len(recordings))]
    return np.split(dense_posterior(loadings, recordings), [v.shape[1], v.shape[1] + C * D])


def test_joint_posteriors_match_a_dense_version(rng, monkeypatch):
    monkeypatch.setattr(jfa_module, "TOLERANCE", 1e-6)
    model = planted(rng)
    speakers = [speaker(model, rng, recordings) for recordings in (1, 4, 2)]
    y, x, z = model.factors(Recordings.of(speakers, DEVIATIONS))
    dense_y, dense_z, dense_x = zip(*(dense_factors(model, enrolment) for enrolment in speakers))
    np.testing.assert_allclose(y, dense_y, atol=1e-4)
    np.testing.assert_allclose(z, dense_z, atol=1e-4)
    np.testing.assert_allclose(x.ravel(), np.concatenate(dense_x), atol=1e-4)


def test_enrolment_settles_in_a_few_steps_however_many_recordings(rng, monkeypatch):
    model = planted(rng)
    recordings = Recordings.of([speaker(model, rng, count) for count in (1, 4, 50)], DEVIATIONS)
    settled = model.speaker_offsets(recordings)
    monkeypatch.setattr(jfa_module, "MAX_SOLVER_STEPS", 4)
    np.testing.assert_allclose(model.speaker_offsets(recordings), settled, atol=0.01)


def test_scores_match_glembeks_formula_whoever_shares_the_batch(rng):
    model = planted(rng)
    speakers, tests = [speaker(model, rng, n) for n in (1, 3, 5)], speaker(model, rng, 2)
    recogniser, (v, d, u) = JfaRecogniser(model, DEVIATIONS), in_feature_units(model)
    scores = recogniser.enroll(speakers) @ recogniser.embed_tests(tests).T
    for (row, enrolment), (column, test) in itertools.product(enumerate(speakers), enumerate(tests)):
        y, z, _ = dense_factors(model, enrolment)
        left = test[:, 1:].ravel() - np.repeat(test[:, 0], D) * (u @ dense_posterior(u, [test]))
        expected = (v @ y + d @ z) / DEVIATIONS.ravel() ** 2 @ left / test[:, 0].sum()
        assert scores[row, column] == pytest.approx(expected, abs=5e-3)
        alone = recogniser.enroll([enrolment]) @ recogniser.embed_tests([test]).T
        assert alone.item() == pytest.approx(scores[row, column], abs=1e-4)


@pytest.mark.parametrize("rank", [3, 4])  # LAPACK packs odd and even sizes differently
def test_one_iteration_matches_a_dense_version(rank, rng):
    start = planted(rng, speaker_rank=rank).voices
    counts, first = rng.uniform(1, 30, (20, C)).astype(np.float32), rng.normal(0, 5, (20, C * D)).astype(np.float32)
    w, moments, cross, objective = start.basis.astype(float), [], 0, 0
    for n, f in zip(counts, first):
        covariance = np.linalg.inv(np.eye(rank) + w @ np.diag(np.repeat(n, D)) @ w.T)
        mean = covariance @ w @ f
        moments.append(covariance + np.outer(mean, mean))
        cross += np.outer(mean, f)
        objective += (mean @ w @ f + np.linalg.slogdet(covariance)[1]) / 2
    blocks = [np.linalg.solve(np.tensordot(counts[:, c], moments, 1), cross[:, c * D : (c + 1) * D]) for c in range(C)]
    improved, ours = start.improved([(counts[:7], first[:7]), (counts[7:], first[7:])])
    np.testing.assert_allclose(improved.basis, np.linalg.cholesky(np.mean(moments, 0)).T @ np.hstack(blocks), atol=1e-3)
    assert ours == pytest.approx(objective / counts.sum(), rel=1e-4)


def test_training_climbs_and_recovers_the_planted_model(rng):
    truth, history = planted(rng), []
    speakers = [speaker(truth, rng, 20) for _ in range(500)]
    settings = JfaTraining(3, 2, iterations=15, residual_iterations=10, residual_prior_speakers=0)
    model = train_jfa(speakers, DEVIATIONS, settings, Training(lambda *entry: history.append(entry)))
    for ours, theirs in ((model.voices, truth.voices), (model.channels, truth.channels)):
        assert np.degrees(scipy.linalg.subspace_angles(ours.basis.T, theirs.basis.T)).max() < 8
        np.testing.assert_allclose(scipy.linalg.svdvals(ours.basis), scipy.linalg.svdvals(theirs.basis), rtol=0.15)
    assert np.median(model.residual) == pytest.approx(0.2, rel=0.15)
    assert [phase for phase, _ in history] == ["V"] * 15 + ["U, on a sample"] * 13 + ["U"] * 2 + ["D"] * 10
    assert all(b >= a - 1e-4 for (phase, a), (following, b) in itertools.pairwise(history) if phase == following)
    assert history[-1][1] > history[30][1]


def test_ranks_are_capped_and_an_unvisited_gaussian_does_no_harm(rng):
    speakers = [
        [recording * (np.arange(C) > 0)[:, None] for recording in speaker(planted(rng), rng, n)]
        for n in (2, 1, 3, 1, 2, 1)
    ]
    model = train_jfa(speakers, DEVIATIONS, JfaTraining(), Training())
    assert (model.voices.rank, model.channels.rank) == (4, 4)
    assert np.isfinite(JfaRecogniser(model, DEVIATIONS).enroll(speakers)).all()
    with pytest.raises(InputError, match="6 recordings of 6 speakers"):
        JfaConfig().train(Background([recordings[:1] for recordings in speakers]))


def test_the_cohort_is_spread_over_speakers():
    cohort = JfaConfig(cohort_size=10).cohort_members({"a": range(100), "b": range(2), "c": range(5)})
    assert len({(who, *recordings) for who, recordings in cohort}) == 10
    assert [who for who, _ in cohort] == list("aaaabbcccc")
