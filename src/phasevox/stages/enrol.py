"""enroll_jfa and train_speakers: a model for each speaker, as a vector or as a matrix."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, stamp
from phasevox.engine.task import Archives, Task
from phasevox.errors import InputError, naming, some
from phasevox.io.archive import write_archive
from phasevox.io.datadir import DataDir
from phasevox.io.text import Table, format_table, write_files
from phasevox.models.gmm_training import Training
from phasevox.stages.feature_data import FeatureData, StoredSpeech, name_silent, with_speech
from phasevox.stages.statistics import StoredStats, open_statistics
from phasevox.stages.train import BATCH, VectorTask
from phasevox.stages.ubm import note_repairs, read_ubm, require_ubm_features, ubm_identity
from phasevox.store.descriptions import DESCRIPTION, model_stamp, write_description
from phasevox.store.directories import (
    COHORT,
    SPEAKERS,
    SpeakerModels,
    SpeakersDescription,
    Trained,
    TrainedDescription,
    VectorsDescription,
)
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import MAX_COHORT_SPEAKERS, Parameters

SUPERVECTORS = "supervectors.scp"
COHORT_SCORES, CLOSENESS = "cohort_scores.ark", "closeness.ark"  # each vector, or each matrix, against the cohort
UTTERANCES_PER_COHORT_SPEAKER = 5

Speaker = tuple[str, StoredSpeech]


def read_models(data: DataDir, path: Path | None) -> dict[str, list[str]]:
    """From a `model utterance...` list, or one model a speaker. A model whose audio is all unusable has none."""
    if path is None:
        return data.spk2utt
    table, models = Table(path, "model utterances..."), {}
    for model, line in table.items():
        utterances = sorted(set(line.split()))
        if missing := [key for key in utterances if key not in data.utt2spk and key not in data.unusable]:
            raise InputError(f"{table.place(model)}: {some(missing)} not found in {data.utt2spk.path}")
        models[model] = [key for key in utterances if key in data.utt2spk]
    if not any(models.values()):
        raise InputError(f"{path}: no model has any usable speech in {data.path}")
    return models


def _speakers_of(models: dict[str, list[str]], data: DataDir) -> dict[str, str]:
    return {model: data.utt2spk[keys[0]] if keys else "" for model, keys in models.items()}


class EnrolVectors(VectorTask[tuple[str, StoredStats], dict[str, tuple[str, Array]]]):
    """Gives where each model's vector is, and its scores against the cohort."""

    archives: Archives
    compress: bool

    def run(self, part: int, items: list[tuple[str, StoredStats]]) -> dict[str, tuple[str, Array]]:
        vectors = self.trained.embedder.enroll(recordings for _, recordings in items)
        with self.archives.open("supervectors", part) as archive:
            rows = zip(items, vectors, self.trained.embedder.against_cohort((), vectors, self.trained.cohort))
            return {
                model: (archive.write(model, vector, compress=self.compress), scores)
                for (model, _), vector, scores in rows
            }


def enrol_vectors(
    trained_dir: Path,
    data_dir: Path,
    out_dir: Path,
    run: Run,
    *,
    models: Path | None,
    ubm_dir: Path | None,
    compress: bool,
) -> None:
    trained = Trained.of(trained_dir, embeds=True)
    data = open_statistics(data_dir, trained.description.ubm, trained_dir, ubm_dir)
    inputs = {"the JFA model": model_stamp(trained_dir), "the list of models": stamp(models)}
    inputs |= data.stamps("enrolment")
    with Output(out_dir, "enroll_jfa", run, {"compress": compress or None}, inputs, (SUPERVECTORS, DESCRIPTION)) as out:
        out.end_if_current()
        stats = data.summarised(out, itertools.chain(*read_models(data, models).values()))
        lists = read_models(stats, models)
        items = [(model, stats.stored(keys)) for model, keys in lists.items() if keys]
        recordings_a_model = max(1, sum(map(len, lists.values())) // len(items))
        task = EnrolVectors(trained_dir, Archives.of(out), compress)
        parts = map_parts(out, task, items, least=-(-BATCH // recordings_a_model))
        enrolled = [(model, *found) for part in parts for model, found in part.items()]
        write_files(out.staging, {SUPERVECTORS: format_table({model: place for model, place, _ in enrolled})})
        write_archive(out.staging / COHORT_SCORES, {model: scores for model, _, scores in enrolled})
        write_description(out.staging, VectorsDescription(trained.identity, _speakers_of(lists, stats)))
        out.summary = f"{len(enrolled)} models, {len(lists) - len(enrolled)} without speech"


class MatrixTask[Item, Result](Task[Item, Result]):
    directory: Path

    @cached_property
    def stored(self) -> SpeakerModels:
        return SpeakerModels(self.directory)


class Enrolled(msgspec.Struct):
    models: dict[str, Array]
    silent: list[str]
    repairs: dict[str, int]


class EnrolMatrices(MatrixTask[Speaker, Enrolled]):
    def run(self, part: int, items: list[Speaker]) -> Enrolled:
        training, models, silent = Training(), {}, list[str]()
        for name, recordings in items:
            if speech := list(with_speech(recordings.utterances, silent)):
                with naming(f"cannot enrol {name}"):
                    models[name] = self.stored.recogniser.model_of(speech, training).astype(np.float32)
        return Enrolled(models, silent, dict(training.repairs))


class TrainCohort(EnrolMatrices):
    """The same work on background speakers; its own name keeps its parts and logs apart."""


class MeasureCloseness(MatrixTask[Speaker, dict[str, Array]]):
    """How well each cohort model fits each speaker's enrolment speech."""

    def run(self, part: int, items: list[Speaker]) -> dict[str, Array]:
        speech = [list(with_speech(recordings.utterances, [])) for _, recordings in items]
        scores = self.stored.recogniser.score(list(self.stored.cohort.models), list(itertools.chain(*speech)))
        by_speaker = np.split(scores, np.cumsum(list(map(len, speech))))
        return {name: rows.mean(axis=0) for (name, _), rows in zip(items, by_speaker)}


def enrol_matrices(
    config: AnyModel,
    data_dir: Path,
    out_dir: Path,
    run: Run,
    *,
    adapt: Path | None,
    models: Path | None,
    cohort_dir: Path | None,
) -> None:
    """adapt : the directory of a UBM, or of a trained model, whose own config then applies."""
    data, cohort_data = FeatureData(data_dir), FeatureData(cohort_dir) if cohort_dir else None
    source, parameters, inputs = _source(config, adapt, data)
    inputs |= {**data.stamps("enrolment"), "the list of models": stamp(models)}
    data.require_kind(source.features, adapt or data_dir)
    if cohort_data:
        cohort_data.require_kind(source.features, adapt or data_dir)
        inputs |= cohort_data.stamps("cohort")
    with Output(out_dir, "train_speakers", run, {"model": source.config}, inputs, (SPEAKERS, DESCRIPTION)) as out:
        out.end_if_current()
        lists, source = read_models(data, models), source.write(out.staging, parameters)
        write_description(
            out.staging, SpeakersDescription(source, [*lists], bool(cohort_dir), _speakers_of(lists, data))
        )
        speakers = [(name, data.stored(keys)) for name, keys in lists.items()]
        enrolled = _enrol(out, EnrolMatrices(out.staging), speakers, SPEAKERS)
        if cohort_data:
            everyone = list(cohort_data.spk2utt.items())
            spread = everyone[:: -(-len(everyone) // MAX_COHORT_SPEAKERS)]
            cohort = [(name, cohort_data.stored(keys[:UTTERANCES_PER_COHORT_SPEAKER])) for name, keys in spread]
            _enrol(out, TrainCohort(out.staging), cohort, COHORT)
        with_models = [speaker for speaker in speakers if speaker[0] in enrolled]
        parts = map_parts(out, MeasureCloseness(out.staging), with_models, least=8)
        write_archive(out.staging / CLOSENESS, {name: row for part in parts for name, row in part.items()})
        out.summary = f"{len(enrolled)} speakers, {len(speakers) - len(enrolled)} without speech"


def _source(
    config: AnyModel, adapt: Path | None, data: FeatureData
) -> tuple[TrainedDescription, Parameters, dict[str, str]]:
    """What the speakers start from, and its stamp."""
    if config.embeds:
        raise InputError("this type of model is trained by train_jfa, and enrolled with by enroll_jfa")
    if not adapt:
        if config.needs_ubm or config.needs_background:
            raise InputError("this type of model needs --adapt, with the directory of its UBM or of its training")
        return TrainedDescription(config, data.kind), Parameters(), {}
    if config.needs_ubm and not config.needs_background:
        require_ubm_features(adapt, ubm := read_ubm(adapt), data)
        return TrainedDescription(config, data.kind), Parameters(ubm=ubm), {"the UBM": ubm_identity(adapt)}
    trained = Trained.of(adapt, embeds=False)
    return trained.description, trained.parameters, {"the HMMs": model_stamp(adapt)}


def _enrol(out: Output, task: EnrolMatrices, speakers: Sequence[Speaker], archive: str) -> set[str]:
    parts = map_parts(out, task, speakers)
    name_silent({key for part in parts for key in part.silent})
    note_repairs(out, *(part.repairs for part in parts))
    if not (models := {name: model for part in parts for name, model in part.models.items()}):
        raise InputError(f"none of the {len(speakers)} speakers has a frame of speech")
    write_archive(out.staging / archive, models)
    return set(models)
