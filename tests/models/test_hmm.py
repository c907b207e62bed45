import numpy as np
import pytest
import scipy.special

from phasevox.features import Mfcc
from phasevox.models.gmm_training import Training
from phasevox.models.trellis import Network, forward_backward, viterbi
from phasevox.simulation.recording import Channel
from phasevox.simulation.voice import SYLLABLES, Voice, speak
from phasevox.system.frontend import extract
from phasevox.system.model_types.base import Background
from phasevox.system.model_types.hmm import HmmConfig, HmmRecogniser
from phasevox.system.model_types.units import Units, spell
from phasevox.system.speech import Speech

LEXICON = {syllable: [[syllable]] for syllable in SYLLABLES}
NETWORKS = {
    "free loop": Network.free_loop(3),
    "one word": Network.of_words([[[1, 2]]], silence=0),
    "two pronunciations": Network.of_words([[[1], [2, 1]], [[2]]], silence=0),
}


def every_path(network, stay, frames):
    """(states, log-probability of the transitions, self-transitions) of each path, by enumeration."""
    states, end = stay.shape[1], network.target.max()

    def enter(junction):
        arcs = np.flatnonzero(network.source == junction)
        return [(arc, -np.log(len(arcs))) for arc in arcs]

    def walk(arc, state, path, total, stays):
        unit = network.unit[arc]
        path, leaving = [*path, unit * states + state], total + np.log(1 - stay[unit, state])
        if len(path) == frames:
            if state == states - 1 and network.target[arc] == end:
                yield path, leaving, stays
            return
        yield from walk(arc, state, path, total + np.log(stay[unit, state]), [*stays, path[-1]])
        if state + 1 < states:
            yield from walk(arc, state + 1, path, leaving, stays)
        else:
            for following, cost in enter(network.target[arc]):
                yield from walk(following, 0, path, leaving + cost, stays)

    return [path for arc, cost in enter(0) for path in walk(arc, 0, [], cost, [])]


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
@pytest.mark.parametrize(("states", "frames"), [(1, 5), (2, 4), (2, 9), (3, 10)])
def test_the_trellis_matches_brute_force(network, states, frames, rng):
    stay, emissions = rng.uniform(0.2, 0.8, (3, states)), rng.normal(-30, 3, (3 * states, frames))
    paths = every_path(network, stay, frames)
    scores = np.array([total + emissions[path, np.arange(frames)].sum() for path, total, _ in paths])
    expected, expected_stays = np.zeros((frames, 3 * states)), np.zeros(3 * states)
    for (path, _, stays), probability in zip(paths, scipy.special.softmax(scores)):
        expected[np.arange(frames), path] += probability
        np.add.at(expected_stays, stays, probability)

    posteriors, stays, total = forward_backward(network, stay, emissions)
    np.testing.assert_allclose(posteriors, expected, atol=1e-9)
    np.testing.assert_allclose(stays, expected_stays, atol=1e-9)
    assert total == pytest.approx(scipy.special.logsumexp(scores))
    best_path, best = viterbi(network, stay, emissions)
    assert best == pytest.approx(scores.max())
    assert list(best_path) == paths[scores.argmax()][0]


def test_a_transcript_that_fits_badly_still_aligns(rng):
    emissions = np.tile(np.repeat([0, -900, -900], 4)[:, None], 3000).astype(np.float32)  # all silence
    posteriors, _, total = forward_backward(Network.of_words([[[1, 2]]] * 300, 0), np.full((3, 4), 0.9), emissions)
    assert np.isfinite(total)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, atol=1e-4)


def spoken(speaker, take):
    rng = np.random.default_rng([speaker, take])
    syllables = list(rng.permutation(SYLLABLES)[:15])
    samples, times = speak(Voice.typical("m").varied(np.random.default_rng(speaker), 1.6), syllables, 1, 16000, rng)
    audio = Channel.random(rng, 16000, ripple_db=0.3, telephone=False).record(samples, rng)
    return Speech(*extract(Mfcc(), audio, 16000), " ".join(syllables)), times


@pytest.fixture(scope="module")
def trained():
    history, utterances = [], [spoken(speaker, take)[0] for speaker in range(10) for take in range(12)]
    training = Training(lambda *entry: history.append(entry))
    return HmmConfig(components=4).train(Background([utterances], lexicon=LEXICON, training=training)), history


def test_a_flat_start_climbs_and_grows_only_where_there_is_data(trained):
    recogniser, history = trained
    flat_start = [objective for _, objective in history[:10]]
    assert flat_start == sorted(flat_start)
    assert history[-1][1] > flat_start[-1]
    sizes = np.reshape([state.size for state in recogniser.prior.states], (-1, 4))
    assert sizes.max() == 4
    assert (sizes[recogniser.units.index["<unseen>"]] == 1).all()


def test_alignments_of_a_new_speaker_find_the_true_boundaries(trained):
    recogniser, errors, recognised = trained[0], [], []
    for take in range(10):
        utterance, times = spoken(50, take)
        frames = utterance.frames(recogniser.config.transform)
        units = recogniser.prior.align(frames, recogniser.units.network(utterance.text))[0] // 4
        starts = [np.argmax(units == recogniser.units.index[syllable]) for syllable in utterance.text.split()]
        errors += list(np.array(starts) * 0.01 + 0.0075 - times[:-1])
        recognised += list(recogniser.prior.align(frames)[0] // 4 == units)
    # Syllables last about 150 ms, and the synthesiser blends neighbours over 30 ms.
    assert np.median(np.abs(errors)) < 0.02
    assert np.mean(np.abs(errors) < 0.05) > 0.9
    assert np.mean(recognised) > 0.6


@pytest.mark.parametrize("transcribed", [True, False])
def test_adapted_speakers_are_identified_by_shared_and_exact_decoding(trained, transcribed):
    shared = trained[0]
    exact = HmmRecogniser(HmmConfig(components=4, decoding="exact"), shared.units, shared.prior)
    enrolment = [[spoken(who, take)[0] for take in range(4)] for who in range(20, 25)]
    speakers = [
        shared.model_of([u if transcribed else u._replace(text="") for u in speaker], Training())
        for speaker in enrolment
    ]
    tests = [spoken(who, 9)[0]._replace(text="") for who in range(20, 25)]
    by_shared, by_exact = shared.score(speakers, tests), exact.score(speakers, tests)
    assert list(by_shared.argmax(axis=1)) == list(by_exact.argmax(axis=1)) == list(range(5))
    np.testing.assert_allclose(np.diag(by_shared), np.diag(by_exact), atol=0.5)
    np.testing.assert_allclose(
        shared.score([shared.prior.means], tests), exact.score([shared.prior.means], tests), atol=1e-3
    )
    np.testing.assert_allclose(shared.score(speakers[2:3], tests[3:4]), by_shared[3, 2], atol=1e-3)


@pytest.mark.parametrize(
    ("word", "units"),
    [
        ("きょうとを", "きょ う と お"),
        ("コーヒー", "こ お ひ い"),
        ("ｼｬｯﾀｰ", "しゃ っ た あ"),
        ("ファンづくり", "ふぁ ん ず く り"),
        ("Don't", "d o n t"),
    ],
)
def test_spelling(word, units):
    assert spell(word) == units.split()


def test_the_lexicon_comes_first_and_new_units_are_unseen():
    units = Units.of(["GO on"], {"go": [["G", "OW"]]})
    assert units.names == ["<sil>", "<unseen>", "G", "OW", "n", "o"]
    assert [units.names[unit] for unit in units.network("Go, ox").unit if unit] == ["G", "OW", "o", "<unseen>"]
