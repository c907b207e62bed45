"""train_jfa, train_hmm and keep_cohort: whatever a model type learns from background speech."""

from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.command import Run, say
from phasevox.engine.dispatch import map_parts, run_training, training_threads
from phasevox.engine.provenance import Output, stamp
from phasevox.engine.task import Task
from phasevox.errors import InputError, some
from phasevox.io.lexicon import read_lexicon
from phasevox.stages.feature_data import FeatureData, StoredSpeech
from phasevox.stages.statistics import StatsData, StoredStats, Unsummarised, open_statistics
from phasevox.stages.ubm import logged_training, note_repairs, read_ubm, require_ubm_features, ubm_identity
from phasevox.store.descriptions import DESCRIPTION, MATRICES, write_description
from phasevox.store.directories import Trained, TrainedDescription, write_cohort
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import Background

BATCH = 64  # speakers or tests that a job should have at once, for efficient products


class Outcome(msgspec.Struct):
    summary: str
    repairs: dict[str, int]
    left_out: dict[int, str]


class Train(Task[StoredStats | StoredSpeech, Outcome]):
    description: TrainedDescription
    ubm_directory: Path | None
    staging: Path
    threads: int

    def run(self, part: int, items: list[StoredStats | StoredSpeech]) -> Outcome:
        config, training = self.description.config, logged_training()
        ubm = read_ubm(self.ubm_directory) if self.ubm_directory else None
        recogniser = config.train(Background(items, ubm, self.description.lexicon, training, self.threads))
        write_description(self.staging, self.description.write(self.staging, recogniser.parameters))
        return Outcome(recogniser.summary(config), dict(training.repairs), training.left_out)


class VectorTask[Item, Result](Task[Item, Result]):
    directory: Path

    @cached_property
    def trained(self) -> Trained:
        return Trained.of(self.directory, embeds=True)


class EnrolCohort(VectorTask[StoredStats, tuple[Array, Array]]):
    """Each cohort recording serves both as a model and as a test."""

    def run(self, part: int, items: list[StoredStats]) -> tuple[Array, Array]:
        cohort = self.trained.recogniser.cohort_of([("", [stored[0]]) for stored in items])
        return np.asarray(cohort.models), np.asarray(cohort.tests)


def train(
    step: str, config: AnyModel, data_dir: Path, out_dir: Path, run: Run, *, ubm_dir: Path | None, lexicon: Path | None
) -> None:
    """data_dir : of features or, if the type embeds, of their statistics."""
    if config.classifies:
        raise InputError("this type of model is trained by train_classifier")
    if not config.needs_background:
        raise InputError("this type of model has nothing to train; enrol with it by train_speakers")
    data = training_data(config, data_dir, ubm_dir)
    inputs = {**data.stamps("training"), **({"the lexicon": stamp(lexicon)} if config.needs_transcripts else {})}
    if ubm_dir and not config.embeds:
        inputs["the UBM"] = ubm_identity(ubm_dir)
    with Output(out_dir, step, run, {"model": config}, inputs, (MATRICES, DESCRIPTION)) as out:
        out.end_if_current()
        data = data.summarised(out, data.utt2spk) if isinstance(data, Unsummarised) else data
        if isinstance(data, FeatureData):
            description = TrainedDescription(config, data.kind, lexicon=read_lexicon(lexicon) if lexicon else {})
        else:
            members = config.cohort_members(data.spk2utt)
            description = TrainedDescription(
                config, ubm=data.description.ubm, cohort_speakers=[name for name, _ in members]
            )
        words = {word for text in data.lists.get("text", {}).values() for word in text.casefold().split()}
        if description.lexicon and (unknown := sorted(words - description.lexicon.keys())):
            out.note(
                f"{len(unknown)} of {len(words)} words are not in the lexicon and are spelled out: {some(unknown)}"
            )
        threads = 1 if config.embeds else training_threads(run)  # BLAS's own threads would round by their number
        task = Train(description, ubm_dir, out.staging, threads)
        outcome = run_training(out, task, [data.stored(keys) for keys in data.spk2utt.values()], threads)
        utterances = [key for keys in data.spk2utt.values() for key in keys]
        for number, cause in sorted(outcome.left_out.items()):
            say(f"{utterances[number]} is left out, because {cause}")
        note_repairs(out, outcome.repairs)

        source = f"{len(utterances) - len(outcome.left_out)} recordings of {len(data.spk2utt)} speakers"
        if isinstance(data, StatsData):
            parts = map_parts(out, EnrolCohort(out.staging), [data.stored(keys) for _, keys in members], least=BATCH)
            write_cohort(out.staging, *map(np.vstack, zip(*parts)))
            source += f", {len(members)} of which are the cohort"
        out.note(f"{outcome.summary}; its background was {source}")


def training_data(config: AnyModel, data_dir: Path, ubm_dir: Path | None) -> FeatureData | StatsData:
    if config.needs_ubm != bool(ubm_dir):
        raise InputError(f"this type of model {'needs a' if config.needs_ubm else 'takes no'} UBM")
    if config.needs_encoder:
        encoder = config.encoder()
        return StatsData(data_dir, encoder.identity, Path(encoder.name))
    ubm = read_ubm(ubm_dir) if ubm_dir else None
    if ubm_dir and config.embeds:
        return open_statistics(data_dir, ubm_identity(ubm_dir), ubm_dir, ubm_dir)
    data = FeatureData(data_dir)
    if ubm_dir and ubm:
        require_ubm_features(ubm_dir, ubm, data)
    if config.needs_transcripts and not any(data.lists.get("text", {}).values()):
        raise InputError(f"{data_dir}: has no transcripts; HMMs need `utterance words...` lines in its file `text`")
    return data
