"""train_speakers: a GMM, an adapted UBM or adapted HMMs for each speaker."""

import itertools
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.errors import InputError
from phasevox.features.transforms import Transform
from phasevox.io.archive import read_archive, write_archive
from phasevox.models.gmm import Gmm
from phasevox.models.gmm_training import Training
from phasevox.pipeline.command import Run
from phasevox.pipeline.enrollment import read_models
from phasevox.pipeline.feature_data import FeatureData, FeatureKind, Utterance, name_silent, with_speech
from phasevox.pipeline.hmm import HmmDescription
from phasevox.pipeline.job import Item, Result, Task
from phasevox.pipeline.jobs import map_parts
from phasevox.pipeline.model_files import (
    DESCRIPTION,
    MATRICES,
    Description,
    model_stamp,
    note_repairs,
    read_description,
    write_description,
)
from phasevox.pipeline.provenance import Output, stamp
from phasevox.pipeline.ubm import read_ubm, require_ubm_features, ubm_identity
from phasevox.system.gmm import GmmConfig, GmmRecogniser
from phasevox.system.map import MapConfig, MapRecogniser
from phasevox.system.streams import Likelihoods
from phasevox.system.ubm import Ubm

SPEAKERS, COHORT, CLOSENESS = "speakers.ark", "cohort.ark", "closeness.ark"
BACKGROUND_COHORT = 100  # speakers at most, when the cohort is not the enrolled speakers
UTTERANCES_PER_COHORT_SPEAKER = 5

Speaker = tuple[str, list[Utterance]]


class GmmDescription(Description, tag="GMMs"):
    config: GmmConfig
    features: FeatureKind

    def load(self, matrices: Mapping[str, Array]) -> GmmRecogniser:
        return GmmRecogniser(self.config)


class MapDescription(Description, tag="a GMM-UBM"):
    config: MapConfig
    features: FeatureKind
    transform: Transform

    def load(self, matrices: Mapping[str, Array]) -> MapRecogniser:
        return MapRecogniser(self.config, Ubm(self.transform, Gmm.from_matrix(matrices["ubm"])))


Origin: TypeAlias = GmmDescription | MapDescription | HmmDescription


class SpeakersDescription(Description, tag="speaker models"):
    source: Origin
    models: list[str]  # those without speech too, which have no matrix
    background_cohort: bool
    speakers: dict[str, str] = {}  # noqa: RUF012 of each model, which is left out of its own cohort


class StoredSpeakers:
    """A speakers directory, read as far as a job needs it."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.description = directory, read_description(directory, SpeakersDescription)

    @cached_property
    def matrices(self) -> dict[str, Array]:
        """Of what the speakers were adapted from."""
        return {} if isinstance(self.description.source, GmmDescription) else read_archive(self.directory / MATRICES)

    @cached_property
    def recogniser(self) -> Likelihoods:
        return self.description.source.load(self.matrices)

    @cached_property
    def models(self) -> dict[str, Array]:
        return read_archive(self.directory / SPEAKERS)

    @cached_property
    def cohort(self) -> dict[str, Array]:
        return read_archive(self.directory / COHORT) if self.description.background_cohort else self.models


class SpeakersTask(Task[Item, Result]):
    directory: Path

    @cached_property
    def stored(self) -> StoredSpeakers:
        return StoredSpeakers(self.directory)


class Enrolled(msgspec.Struct):
    models: dict[str, Array]
    silent: list[str]
    repairs: dict[str, int]


class TrainSpeakers(SpeakersTask[Speaker, Enrolled]):
    def run(self, part: int, items: list[Speaker]) -> Enrolled:
        training, models, silent = Training(), {}, list[str]()
        for name, utterances in items:
            if speech := list(with_speech(utterances, silent)):
                try:
                    models[name] = self.stored.recogniser.enroll(speech, training).astype(np.float32)
                except InputError as error:
                    raise InputError(f"cannot enrol {name}: {error}") from None
        return Enrolled(models, silent, dict(training.repairs))


class TrainCohort(TrainSpeakers):
    """The same work on background speakers; its own name keeps its parts and logs apart."""


class MeasureCloseness(SpeakersTask[Speaker, dict[str, Array]]):
    """How well each cohort model fits each speaker's enrolment speech."""

    def run(self, part: int, items: list[Speaker]) -> dict[str, Array]:
        speech = [list(with_speech(utterances, [])) for _, utterances in items]
        scores = self.stored.recogniser.score(list(self.stored.cohort.values()), list(itertools.chain(*speech)))
        by_speaker = np.split(scores, np.cumsum([len(own) for own in speech]))
        return {name: own.mean(axis=0) for (name, _), own in zip(items, by_speaker)}


def train_speakers(
    config: GmmConfig | MapConfig,
    data_dir: Path,
    out_dir: Path,
    run: Run,
    *,
    adapt: Path | None,
    models: Path | None,
    cohort_dir: Path | None,
) -> None:
    """adapt : the directory of the UBM for a `map` config, or else of HMMs, whose own config then applies."""
    data, cohort_data = FeatureData(data_dir), FeatureData(cohort_dir) if cohort_dir else None
    inputs = {**data.stamps("enrolment"), "the list of models": stamp(models)}
    origin: Origin
    if isinstance(config, MapConfig):
        if not adapt:
            raise InputError("a config of `type: map` needs --adapt, with the directory of a UBM")
        require_ubm_features(adapt, ubm := read_ubm(adapt), data)
        origin, inputs["the UBM"] = MapDescription(config, data.kind, ubm.transform), ubm_identity(adapt)
    elif adapt:
        origin, inputs["the HMMs"] = read_description(adapt, HmmDescription), model_stamp(adapt)
    else:
        origin = GmmDescription(config, data.kind)
    for own in filter(None, (data, cohort_data)):
        own.require_kind(origin.features, adapt or data_dir)
    inputs |= cohort_data.stamps("cohort") if cohort_data else {}
    with Output(out_dir, "train_speakers", run, {"model": origin.config}, inputs, (SPEAKERS, DESCRIPTION)) as out:
        if out.is_current:
            return
        enrolment = read_models(data, models)
        speakers = _speakers(data, enrolment)
        whose = {name: data.utt2spk[keys[0]] for name, keys in enrolment.items() if keys}
        write_description(out.staging, SpeakersDescription(origin, list(enrolment), bool(cohort_data), whose))
        if isinstance(config, MapConfig):
            write_archive(out.staging / MATRICES, {"ubm": ubm.gmm.as_matrix()})
        elif adapt:
            shutil.copyfile(adapt / MATRICES, out.staging / MATRICES)
        enrolled = _enroll(out, TrainSpeakers(out.staging), speakers, SPEAKERS)
        if cohort_data:
            groups = list(cohort_data.spk2utt.items())
            spread = groups[:: -(-len(groups) // BACKGROUND_COHORT)]
            lists = {name: own[:UTTERANCES_PER_COHORT_SPEAKER] for name, own in spread}
            _enroll(out, TrainCohort(out.staging), _speakers(cohort_data, lists), COHORT)
        with_models = [speaker for speaker in speakers if speaker[0] in enrolled]
        parts = map_parts(out, MeasureCloseness(out.staging), with_models, least=8)
        write_archive(out.staging / CLOSENESS, {name: row for part in parts for name, row in part.items()})
        out.summary = f"{len(enrolled)} speakers, {len(speakers) - len(enrolled)} without speech"


def _speakers(data: FeatureData, lists: dict[str, list[str]]) -> list[Speaker]:
    return [(name, [data.utterance(key) for key in keys]) for name, keys in lists.items()]


def _enroll(out: Output, task: TrainSpeakers, speakers: Sequence[Speaker], archive: str) -> set[str]:
    parts = map_parts(out, task, speakers)
    name_silent({key for part in parts for key in part.silent})
    note_repairs(out, *(part.repairs for part in parts))
    if not (models := {name: model for part in parts for name, model in part.models.items()}):
        raise InputError(f"none of the {len(speakers)} speakers has a frame of speech")
    write_archive(out.staging / archive, models)
    return set(models)
