import itertools

import numpy as np
import pytest
import scipy.special
import scipy.stats
from sklearn.mixture import GaussianMixture

from phasevox.errors import InputError
from phasevox.models.gmm import Gmm, MixtureBank
from phasevox.models.gmm_training import MixtureSettings, Training, adapt_means, reestimate, train_gmm
from phasevox.models.statistics import accumulate
from phasevox.system.speech import sample_frames


def random_gmm(rng, size, dimension=3, spread=2):
    return Gmm(
        rng.dirichlet(np.full(size, 9)),
        rng.normal(0, spread, (size, dimension)),
        rng.uniform(0.5, 2, (size, dimension)),
    )


def draw(gmm, rng, count):
    chosen = rng.choice(gmm.size, count, p=gmm.weights)
    return rng.normal(gmm.means[chosen], np.sqrt(gmm.variances[chosen])).astype(np.float32)


def joint(gmm, frames):
    return np.log(gmm.weights) + scipy.stats.norm.logpdf(frames[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)


def test_a_bank_gives_each_mixtures_log_likelihood(rng):
    mixtures = [random_gmm(rng, size) for size in (1, 5, 300, 2, 400, 700)]
    frames = np.vstack([draw(mixtures[1], rng, 600), [[90, -90, 90]]]).astype(np.float32)
    expected = [scipy.special.logsumexp(joint(gmm, frames), axis=1) for gmm in mixtures]
    np.testing.assert_allclose(MixtureBank.of(mixtures).log_likelihoods(frames), expected, rtol=1e-5, atol=1e-4)


def test_statistics_match_a_literal_version_and_ignore_the_thread_count(rng):
    gmm = random_gmm(rng, 6)
    frames, weights = draw(gmm, rng, 40000), rng.random(40000)
    gamma = scipy.special.softmax(joint(gmm, frames), axis=1) * weights[:, None]
    offsets = frames[:, None] - gmm.means
    ours = accumulate(gmm, frames, weights)
    np.testing.assert_allclose(ours.counts, gamma.sum(0), rtol=1e-5)
    np.testing.assert_allclose(ours.first, np.einsum("tc,tcd->cd", gamma, offsets), atol=0.02)
    np.testing.assert_allclose(ours.second, np.einsum("tc,tcd->cd", gamma, offsets**2), rtol=1e-4)
    np.testing.assert_array_equal(accumulate(gmm, frames, weights, threads=3).second, ours.second)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_follows_scikit_learn(rng):
    frames, gmm = draw(random_gmm(rng, 5), rng, 3000), random_gmm(rng, 5)
    start = {"weights_init": gmm.weights, "means_init": gmm.means, "precisions_init": 1 / gmm.variances}
    theirs = GaussianMixture(5, covariance_type="diag", max_iter=6, tol=0, reg_covar=0, **start).fit(
        frames.astype(float)
    )
    for _ in range(6):
        gmm = reestimate(gmm, accumulate(gmm, frames), np.zeros(3), Training())
    np.testing.assert_allclose(gmm.as_matrix(), np.c_[theirs.weights_, theirs.means_, theirs.covariances_], atol=1e-3)


def test_training_climbs_and_recovers_planted_components(rng):
    corners = np.array(list(itertools.product((-4.0, 4.0), repeat=2)))
    planted, history = Gmm(np.array([0.2, 0.3, 0.25, 0.25]), corners, rng.uniform(0.5, 2, (4, 2))), []
    settings = MixtureSettings(components=4, iterations=60, iterations_per_split=30)
    gmm = train_gmm(draw(planted, rng, 20000), settings, Training(lambda *entry: history.append(entry)))
    order = [np.abs(gmm.means - mean).sum(axis=1).argmin() for mean in corners]
    np.testing.assert_allclose(gmm.as_matrix()[order], planted.as_matrix(), atol=0.12)
    assert all(b >= a - 1e-5 for (size, a), (next_size, b) in itertools.pairwise(history) if size == next_size)


def test_iterations_on_a_sample_do_the_work_of_full_ones(rng):
    frames = draw(Gmm(np.full(8, 1 / 8), rng.normal(0, 3, (8, 2)), np.ones((8, 2))), rng, 40000)
    few, sampled, full = (
        train_gmm(frames, MixtureSettings(8, **settings), Training()).log_likelihoods(frames).mean()
        for settings in ({"iterations": 2}, {"iterations": 2, "sampled_iterations": 18}, {"iterations": 20})
    )
    assert abs(full - sampled) < (full - few) / 4


def test_a_large_offset_in_single_precision_moves_only_the_means(rng):
    frames = np.round(draw(random_gmm(rng, 4, spread=4), rng, 4000) * 64) / 64  # exact with the offset too
    near, far = (train_gmm(frames + np.float32(offset), MixtureSettings(4), Training()) for offset in (0, 1e5))
    np.testing.assert_allclose(far.means - 1e5, near.means, atol=1e-3)
    np.testing.assert_allclose(far.variances, near.variances, rtol=1e-3)


def test_degenerate_data_is_repaired_and_counted(rng):
    frames, training = np.c_[rng.standard_normal(40), np.full(40, 7.0)].astype(np.float32), Training()
    gmm = train_gmm(frames, MixtureSettings(components=64), training)
    assert gmm.size == 10
    assert np.isfinite(gmm.log_likelihoods(frames)).all()
    assert training.repairs["constant dimensions given unit variance"] == 1
    assert training.repairs["components left out for lack of frames"] == 54
    with pytest.raises(InputError, match="9 frames do not vary"):
        train_gmm(np.ones((9, 2), np.float32), MixtureSettings(), Training())


def test_a_starved_component_is_reseeded_and_variances_are_floored(rng):
    frames, training = rng.standard_normal((500, 1)).astype(np.float32), Training()
    gmm = Gmm(np.full(2, 0.5), np.array([[0.0], [500.0]]), np.ones((2, 1)))
    gmm = reestimate(gmm, accumulate(gmm, frames), np.array([3.0]), training)
    assert training.repairs["starved components re-seeded"] == 1
    assert np.abs(gmm.means).max() < 2
    np.testing.assert_array_equal(gmm.variances, [[3.0], [3.0]])


def test_map_moves_halfway_at_the_relevance():
    prior = Gmm(np.ones(1), np.array([[1.0]]), np.ones((1, 1)))
    assert adapt_means(prior, accumulate(prior, np.full((16, 1), 5, np.float32)), 16).means == pytest.approx(3)


def test_frames_are_sampled_evenly_from_a_long_stream():
    stream = (np.arange(start, start + 100.0)[:, None] for start in range(0, 100_000, 100))
    sample = sample_frames(stream, 2000, seed=0)[:, 0]
    assert len(np.unique(sample)) == 2000
    assert scipy.stats.kstest(sample / 100_000, "uniform").pvalue > 0.01
