"""Training one stream in memory, as the steps do on files."""

import numpy as np

from phasevox.features import AnyFeature
from phasevox.models.gmm_training import Training
from phasevox.system.embedders import EmbedderConfig, choose_cohort, train_embedder
from phasevox.system.gmm import GmmConfig, GmmRecogniser
from phasevox.system.hmm import HmmConfig, HmmRecogniser, alignable
from phasevox.system.map import MapConfig, MapRecogniser
from phasevox.system.streams import EmbeddingStream, Likelihoods, LikelihoodStream, People, Stream
from phasevox.system.ubm import Ubm, UbmConfig
from phasevox.system.units import Lexicon

MAX_COHORT_MODELS = 100


def train_stream(
    feature: AnyFeature,
    config: EmbedderConfig | MapConfig | GmmConfig | HmmConfig,
    ubm_config: UbmConfig | None,
    lexicon: Lexicon,
    people: People,
) -> Stream:
    """The people are its cohort too."""
    everyone = [speech for recordings in people.values() for speech in recordings]
    recogniser: Likelihoods
    if isinstance(config, GmmConfig):
        recogniser = GmmRecogniser(config)
    elif isinstance(config, HmmConfig):
        chosen = alignable(everyone, lambda speech: speech, config, lexicon)[0]
        recogniser = HmmRecogniser.train(config, chosen, lexicon, Training())
    else:
        assert ubm_config
        ubm = Ubm.train(ubm_config, everyone, Training())
        if not isinstance(config, MapConfig):
            return _embedding_stream(feature, config, ubm, people)
        recogniser = MapRecogniser(config, ubm)
    return LikelihoodStream(feature, [], recogniser, []).with_cohort(dict(list(people.items())[:MAX_COHORT_MODELS]))


def _embedding_stream(feature: AnyFeature, config: EmbedderConfig, ubm: Ubm, people: People) -> EmbeddingStream:
    names = list(people)
    statistics = [[ubm.statistics(speech) for speech in recordings] for recordings in people.values()]
    embedder = train_embedder(config, statistics, np.sqrt(ubm.gmm.variances), Training())
    cohort = choose_cohort([len(recordings) for recordings in statistics], config.cohort_size, config.seed)
    recordings = [statistics[speaker][recording] for speaker, recording in cohort]
    models, tests = embedder.enroll([recording] for recording in recordings), embedder.embed_tests(recordings)
    return EmbeddingStream(feature, [names[speaker] for speaker, _ in cohort], ubm, embedder, models, tests)
