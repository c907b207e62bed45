"""Eigenchannels, i-vectors, PLDA and MAP, against literal versions and planted parameters."""

import numpy as np
import pytest
import scipy.linalg
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

from phasevox.compute import unit_rows
from phasevox.features.transforms import Transform
from phasevox.models.gmm import Gmm
from phasevox.models.gmm_training import Training
from phasevox.models.plda import Plda, two_covariances
from phasevox.scoring.metrics import det_curve, equal_error_rate
from phasevox.system.model_types.eigenchannel import EigenchannelConfig
from phasevox.system.model_types.ivector import IvectorConfig
from phasevox.system.model_types.map import MapConfig, MapRecogniser
from phasevox.system.speech import Speech
from phasevox.system.ubm import Ubm

GAUSSIANS, DIMENSION = 12, 5
ONES = np.ones((GAUSSIANS, DIMENSION))


def planted(rng, speakers, recordings):
    """[N | F] of voices in a subspace of rank 6, under much larger channels of rank 3; and those channels."""
    voices, channels = np.split(np.random.default_rng(7).standard_normal((9, ONES.size)), [6])
    offsets = 0.1 * rng.standard_normal((speakers, 1, 6)) @ voices
    offsets = offsets + 0.4 * rng.standard_normal((speakers, recordings, 3)) @ channels
    counts = rng.gamma(20, 5, (speakers, recordings, GAUSSIANS, 1))
    noise = np.sqrt(counts) * rng.standard_normal((speakers, recordings, *ONES.shape))
    return np.concatenate([counts, counts * offsets.reshape(noise.shape) + noise], axis=3, dtype=np.float32), channels


def eer(embedder, speakers):
    scores = embedder.enroll(speakers[:, :1]) @ embedder.embed_tests(speakers[:, 1]).T
    return equal_error_rate(*det_curve(scores.ravel(), np.eye(len(speakers), dtype=bool).ravel()))


def test_eigenchannels_are_the_within_speaker_eigenvectors_and_find_planted_channels(rng):
    speakers, channels = planted(rng, 120, 5)  # several batches
    config = EigenchannelConfig(channel_rank=4, iterations=6, relevance=3)
    embedder = config.fit(speakers, ONES, Training())

    counts, first = speakers[..., :1].astype(float), speakers[..., 1:].astype(float)
    centres, weights = first.sum(axis=(0, 1)) / counts.sum(axis=(0, 1)), counts.sum(axis=(0, 1)) / counts.sum()
    vectors = unit_rows((np.sqrt(weights) * (first - counts * centres) / (counts + 3)).reshape(120, 5, -1))
    values, directions = np.linalg.eigh(np.cov((vectors - vectors.mean(axis=1, keepdims=True)).reshape(600, -1).T))
    compensation = directions @ np.diag(np.minimum(1, values[-4] / values)) @ directions.T
    literal = unit_rows((vectors[:, 0] - vectors.mean(axis=(0, 1))) @ compensation)
    assert np.vecdot(embedder.embed_tests(speakers[:, 0]), literal).min() > 0.998  # the directions have eight bits
    assert scipy.linalg.subspace_angles(embedder.channels.directions[:3].T, channels.T).max() < 0.1


@pytest.mark.parametrize("config", [EigenchannelConfig(channel_rank=8), IvectorConfig(rank=12, lda_rank=6)])
def test_new_speakers_are_told_apart_through_channels_that_hide_them(rng, config):
    (background, _), (others, _) = planted(rng, 80, 6), planted(rng, 100, 2)
    embedder = config.fit(background, ONES, Training())
    uncompensated = EigenchannelConfig().fit(background[:, :1], ONES, Training())
    assert uncompensated.ranks == {"channel_rank": 0}
    assert eer(embedder, others) < 0.12 < 0.3 < eer(uncompensated, others)
    np.testing.assert_array_equal(config.load(embedder.parameters).enroll(others), embedder.enroll(others))


def test_an_ivector_is_the_posterior_mean(rng):
    speakers, _ = planted(rng, 20, 3)
    embedder = IvectorConfig(rank=7, posterior_scale=0.3).fit(speakers, 2 * ONES, Training())
    t, stats = embedder.total.basis.astype(float), 0.3 * speakers[0, 0]
    precision = np.eye(7) + t @ np.diag(np.repeat(stats[:, 0], DIMENSION)) @ t.T
    np.testing.assert_allclose(
        embedder.ivectors(speakers[0])[0], np.linalg.solve(precision, t @ stats[:, 1:].ravel() / 2), atol=1e-3
    )


def test_em_recovers_planted_covariances_where_the_moments_are_biased(rng):
    within, between = np.array([[2, 0.5], [0.5, 1]]), np.array([[0.5, -0.3], [-0.3, 1]])
    means = rng.multivariate_normal([3, -1], between, 6000)
    speakers = [
        mean + rng.standard_normal((2 + n % 3, 2)) @ np.linalg.cholesky(within).T for n, mean in enumerate(means)
    ]
    for found, truth in zip(two_covariances(speakers), ([3, -1], within, between)):
        np.testing.assert_allclose(found, truth, atol=0.08)


def test_plda_scores_are_ratios_of_joint_gaussians_and_lda_is_scikit_learns(rng):
    mixing = rng.standard_normal((6, 6))
    speakers = unit_rows(
        (rng.standard_normal((50, 1, 6)) * [3, 2, 1, 0, 0, 0] + rng.standard_normal((50, 8, 6))) @ mixing
    )
    plda = Plda.train(speakers, 3)
    theirs = LinearDiscriminantAnalysis().fit(speakers.reshape(-1, 6), np.repeat(np.arange(50), 8)).scalings_
    assert scipy.linalg.subspace_angles(plda.lda, theirs[:, :3]).max() < 1e-6

    def log_likelihood(vectors):
        covariance = np.kron(np.ones((len(vectors),) * 2), np.diag(plda.between)) + np.eye(3 * len(vectors))
        return multivariate_normal(cov=covariance).logpdf(plda.projected(vectors).ravel())

    for enrolment, test in ((speakers[0, :1], speakers[0, 5:6]), (speakers[1, :4], speakers[2, :1])):
        literal = log_likelihood(np.vstack([enrolment, test])) - log_likelihood(enrolment) - log_likelihood(test)
        assert plda.embed_tests(test)[0] @ plda.enroll(enrolment) == pytest.approx(literal)


def test_plda_stays_modest_on_fewer_vectors_than_dimensions(rng):
    people = rng.standard_normal((24, 1, 64)) + rng.standard_normal((24, 3, 64))
    plda = Plda.train(list(people[:4]), 150)
    scores = plda.embed_tests(people[4:, 0]) @ np.array([plda.enroll(person[1:]) for person in people[4:]]).T
    assert -100 < scores.min() < scores.mean() < np.diag(scores).mean() < 20


def random_gmm(rng):
    return Gmm(rng.dirichlet(np.full(16, 5)), 2 * rng.standard_normal((16, 4)), rng.uniform(0.5, 2, (16, 4)))


def reference(gmm):
    mixture = GaussianMixture(gmm.size, covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = gmm.weights, gmm.means, gmm.variances**-0.5
    return mixture


@pytest.mark.parametrize(("top", "tolerance"), [(16, 1e-4), (5, 0.03)])
def test_map_scores_are_the_likelihood_ratios_of_adapted_mixtures(rng, top, tolerance, monkeypatch):
    monkeypatch.setattr("phasevox.system.model_types.map.VALUES_AT_ONCE", 1000)
    gmm, frames = random_gmm(rng), 2 * rng.standard_normal((5, 150, 4)).astype(np.float32)
    recogniser = MapRecogniser(MapConfig(relevance=8, top_gaussians=top), Ubm(Transform(), gmm))
    speech = [Speech(static, np.ones(150, bool)) for static in frames]
    scores = recogniser.score([recogniser.model_of([utterance], Training()) for utterance in speech[:2]], speech[1:])
    for speaker in range(2):
        posteriors = reference(gmm).predict_proba(frames[speaker])
        means = (posteriors.T @ frames[speaker] + 8 * gmm.means) / (posteriors.sum(axis=0)[:, None] + 8)
        adapted = reference(Gmm(gmm.weights, means, gmm.variances))
        literal = [adapted.score(test) - reference(gmm).score(test) for test in frames[1:]]
        np.testing.assert_allclose(scores[:, speaker], literal, atol=tolerance)


def test_a_tempered_mixture_has_the_posteriors_raised_to_a_power(rng):
    gmm, frames = random_gmm(rng), rng.standard_normal((50, 4))
    raised = reference(gmm).predict_proba(frames) ** (1 / 3)
    expected = raised / raised.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(reference(gmm.tempered(3)).predict_proba(frames), expected, atol=1e-9)
