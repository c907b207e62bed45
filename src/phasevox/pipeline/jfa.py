"""train_jfa: JFA, eigenchannels or i-vectors from background statistics, with a cohort for score normalisation."""

from functools import cached_property
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.archive import read_archive, write_archive
from phasevox.io.dubm import read_dubm
from phasevox.pipeline.command import Run
from phasevox.pipeline.job import Item, Result, Task
from phasevox.pipeline.jobs import map_parts, run_training, training_threads
from phasevox.pipeline.model_files import (
    DESCRIPTION,
    MATRICES,
    Description,
    logged_training,
    write_description,
)
from phasevox.pipeline.provenance import Output
from phasevox.pipeline.stats import StatsData, StoredStats
from phasevox.pipeline.ubm import UBM_FILE, ubm_identity
from phasevox.system.embedders import (
    Embedder,
    EmbedderConfig,
    choose_cohort,
    load_embedder,
    require_trainable,
    train_embedder,
)

COHORT_MODELS, COHORT_TESTS = "cohort_models.ark", "cohort_tests.ark"
BATCH = 64  # speakers or tests that a job should have at once, for efficient products


class JfaDescription(Description, tag="a JFA model"):
    config: EmbedderConfig
    ubm: str
    cohort_speakers: list[str]  # of each cohort recording


def load_cohort(directory: Path, side: str) -> Array:
    return read_archive(directory / side)["supervectors"]


class TrainJfa(Task[StoredStats, dict[str, int]]):
    config: EmbedderConfig
    ubm_directory: Path
    staging: Path
    threads: int

    def run(self, part: int, items: list[StoredStats]) -> dict[str, int]:
        from threadpoolctl import threadpool_limits

        deviations = np.sqrt(read_dubm(self.ubm_directory / UBM_FILE).variances)
        with threadpool_limits(self.threads):
            embedder = train_embedder(self.config, items, deviations, logged_training())
        write_archive(self.staging / MATRICES, embedder.matrices)
        return embedder.ranks


class JfaTask(Task[Item, Result]):
    config: EmbedderConfig
    jfa_directory: Path

    @cached_property
    def recogniser(self) -> Embedder:
        return load_embedder(self.config, read_archive(self.jfa_directory / MATRICES))


class EnrollCohort(JfaTask[StoredStats, tuple[Array, Array]]):
    """Each cohort recording serves both as a model and as a test."""

    def run(self, part: int, items: list[StoredStats]) -> tuple[Array, Array]:
        recordings = [recording for stored in items for recording in stored]
        return self.recogniser.enroll([one] for one in recordings), self.recogniser.embed_tests(recordings)


def train_jfa(config: EmbedderConfig, ubm_dir: Path, stats_dir: Path, out_dir: Path, run: Run) -> None:
    read_dubm(ubm_dir / UBM_FILE)  # so that an absent or damaged UBM is named as such
    ubm = ubm_identity(ubm_dir)
    stats = StatsData(stats_dir, ubm, ubm_dir)
    with Output(out_dir, "train_jfa", run, {"model": config}, stats.stamps("training"), (MATRICES, DESCRIPTION)) as out:
        if out.is_current:
            return
        names, utterances = zip(*stats.spk2utt.items())
        try:
            require_trainable(config, [len(own) for own in utterances])
        except InputError as error:
            raise InputError(f"{stats_dir}: {error}") from None
        task = TrainJfa(config, ubm_dir, out.staging, training_threads(run))
        ranks = run_training(out, task, [stats.stored(own) for own in utterances])
        cohort = choose_cohort([len(own) for own in utterances], config.cohort_size, config.seed)
        recordings = [stats.stored([utterances[speaker][recording]]) for speaker, recording in cohort]
        sides = zip(*map_parts(out, EnrollCohort(config, out.staging), recordings, least=BATCH))
        for name, parts in zip((COHORT_MODELS, COHORT_TESTS), sides):
            write_archive(out.staging / name, {"supervectors": np.vstack(parts)})
        write_description(out.staging, JfaDescription(config, ubm, [names[speaker] for speaker, _ in cohort]))
        sizes = " and ".join(f"{key.replace('_', ' ')} {rank}" for key, rank in ranks.items())
        wanted = [getattr(config, key) for key in ranks]
        capped = (
            "" if list(ranks.values()) == wanted else f", capped by the data (from {' and '.join(map(str, wanted))})"
        )
        out.note(
            f"the model has {sizes}{capped}; it was trained on "
            f"{len(stats.utt2spk)} recordings of {len(names)} speakers, {len(cohort)} of which are the cohort"
        )
