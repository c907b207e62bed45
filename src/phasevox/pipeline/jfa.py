"""train_jfa: V, U and D from background statistics, with a cohort for score normalisation."""

from functools import cached_property
from pathlib import Path

import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.io.archive import read_archive, write_archive
from phasevox.io.dubm import read_dubm
from phasevox.models.jfa import Jfa
from phasevox.models.jfa_training import require_trainable
from phasevox.models.subspace import Subspace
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
from phasevox.system.jfa import JfaConfig, JfaRecogniser, choose_cohort

COHORT_MODELS, COHORT_TESTS = "cohort_models.ark", "cohort_tests.ark"
BATCH = 64  # speakers or tests that a job should have at once, for efficient products


class JfaDescription(Description, tag="a JFA model"):
    config: JfaConfig
    ubm: str
    cohort_speakers: list[str]  # of each cohort recording


def load_jfa(directory: Path) -> JfaRecogniser:
    matrices = read_archive(directory / MATRICES)
    gaussians = len(matrices["deviations"])
    voices, channels = Subspace(matrices["V"], gaussians), Subspace(matrices["U"], gaussians)
    return JfaRecogniser(Jfa(voices, channels, matrices["D"]), matrices["deviations"])


def load_cohort(directory: Path, side: str) -> Array:
    return read_archive(directory / side)["supervectors"]


class TrainJfa(Task[StoredStats, list[int]]):
    config: JfaConfig
    ubm_directory: Path
    staging: Path
    threads: int

    def run(self, part: int, items: list[StoredStats]) -> list[int]:
        from threadpoolctl import threadpool_limits

        deviations, training = np.sqrt(read_dubm(self.ubm_directory / UBM_FILE).variances), logged_training()
        with threadpool_limits(self.threads):
            jfa = JfaRecogniser.train(self.config, items, deviations, training).jfa
        matrices = {"V": jfa.voices.basis, "U": jfa.channels.basis, "D": jfa.residual, "deviations": deviations}
        write_archive(self.staging / MATRICES, matrices)
        return [jfa.voices.rank, jfa.channels.rank]


class JfaTask(Task[Item, Result]):
    jfa_directory: Path

    @cached_property
    def recogniser(self) -> JfaRecogniser:
        return load_jfa(self.jfa_directory)


class EnrollCohort(JfaTask[StoredStats, tuple[Array, Array]]):
    """Each cohort recording serves both as a model and as a test."""

    def run(self, part: int, items: list[StoredStats]) -> tuple[Array, Array]:
        recordings = [recording for stored in items for recording in stored]
        return self.recogniser.enroll([one] for one in recordings), self.recogniser.embed_tests(recordings)


def train_jfa(config: JfaConfig, ubm_dir: Path, stats_dir: Path, out_dir: Path, run: Run) -> None:
    read_dubm(ubm_dir / UBM_FILE)  # so that an absent or damaged UBM is named as such
    ubm = ubm_identity(ubm_dir)
    stats = StatsData(stats_dir, ubm, ubm_dir)
    with Output(out_dir, "train_jfa", run, {"model": config}, stats.stamps("training"), (MATRICES, DESCRIPTION)) as out:
        if out.is_current:
            return
        names, utterances = zip(*stats.spk2utt.items())
        try:
            require_trainable([len(own) for own in utterances])
        except InputError as error:
            raise InputError(f"{stats_dir}: {error}") from None
        task = TrainJfa(config, ubm_dir, out.staging, training_threads(run))
        ranks = run_training(out, task, [stats.stored(own) for own in utterances])
        cohort = choose_cohort([len(own) for own in utterances], config.cohort_size, config.seed)
        recordings = [stats.stored([utterances[speaker][recording]]) for speaker, recording in cohort]
        sides = zip(*map_parts(out, EnrollCohort(out.staging), recordings, least=BATCH))
        for name, parts in zip((COHORT_MODELS, COHORT_TESTS), sides):
            write_archive(out.staging / name, {"supervectors": np.vstack(parts)})
        write_description(out.staging, JfaDescription(config, ubm, [names[speaker] for speaker, _ in cohort]))
        wanted = [config.speaker_rank, config.channel_rank]
        capped = "" if ranks == wanted else f", capped by the data (from {wanted[0]} and {wanted[1]})"
        out.note(
            f"JFA has speaker rank {ranks[0]} and channel rank {ranks[1]}"
            f"{capped}; it was trained on "
            f"{len(stats.utt2spk)} recordings of {len(names)} speakers, {len(cohort)} of which are the cohort"
        )
