"""train_classifier and score_classifier: genuine against spoofed speech, on features or on statistics."""

from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.corpora.spoofing.corpus import MIN_SPEAKERS
from phasevox.engine.command import Run
from phasevox.engine.dispatch import map_parts
from phasevox.engine.provenance import Output, digest, stamp
from phasevox.engine.task import Task
from phasevox.errors import InputError
from phasevox.io.protocols import UNKNOWN, Key, format_detection_scores, read_protocol
from phasevox.io.text import write_files
from phasevox.stages.feature_data import FeatureData, StoredSpeech
from phasevox.stages.raw_scores import SCORES
from phasevox.stages.statistics import StatsData, StoredStats, Unsummarised
from phasevox.stages.train import BATCH, training_data
from phasevox.stages.ubm import logged_training, read_ubm
from phasevox.store.descriptions import DESCRIPTION, MATRICES, model_stamp, read_description, write_description
from phasevox.store.directories import Trained, TrainedDescription
from phasevox.system.model_types import AnyModel
from phasevox.system.model_types.base import Background
from phasevox.system.model_types.classifier import Classifier

HELD_OUT = "held_out_scores"
Stored = StoredStats | StoredSpeech


class Fold(msgspec.Struct):
    classes: list[Stored]  # the genuine recordings to train on, and the spoofed
    held_out: Stored | None  # None for the classifier that is kept


class TrainClassifier(Task[Fold, list[Array]]):
    description: TrainedDescription
    ubm_directory: Path | None
    staging: Path

    def run(self, part: int, items: list[Fold]) -> list[Array]:
        ubm, scores = read_ubm(self.ubm_directory) if self.ubm_directory else None, []
        for fold in items:
            classifier = self.description.config.train(Background(fold.classes, ubm, training=logged_training()))
            assert isinstance(classifier, Classifier)
            if fold.held_out is None:
                write_description(self.staging, self.description.write(self.staging, classifier.parameters))
            else:
                scores.append(classifier.genuineness(fold.held_out))
        return scores


def train_classifier(
    config: AnyModel, data_dir: Path, protocol: Path, out_dir: Path, run: Run, *, ubm_dir: Path | None, folds: int
) -> None:
    """Also scores each recording by a classifier that was trained without its speaker."""
    if not config.classifies:
        raise InputError("this type of model recognises speakers; give a config of `type: two_gmms` or `linear`")
    data = training_data(config, data_dir, ubm_dir)
    inputs, settings = {**data.stamps("training"), "the protocol": stamp(protocol)}, {"model": config, "folds": folds}
    with Output(out_dir, "train_classifier", run, settings, inputs, (MATRICES, DESCRIPTION, HELD_OUT)) as out:
        out.end_if_current()
        data = data.summarised(out, data.utt2spk) if isinstance(data, Unsummarised) else data
        if isinstance(data, FeatureData):
            description = TrainedDescription(config, data.kind)
        else:
            description = TrainedDescription(config, ubm=data.description.ubm)
        keys = {name: key for name, key in read_protocol(protocol).items() if name in data.utt2spk}
        held_out, items = _folds(keys, folds), []
        for names in ([], *held_out):
            rest = sorted(keys.keys() - set(names))
            classes = [[name for name in rest if keys[name].is_genuine == kind] for kind in (True, False)]
            if not all(classes):
                raise InputError(f"{protocol}: training needs genuine and spoofed speech, each of several speakers")
            items.append(Fold([data.stored(group) for group in classes], data.stored(names) if names else None))
        parts = map_parts(out, TrainClassifier(description, ubm_dir, out.staging), items)
        scores = np.concatenate([fold for part in parts for fold in part])
        write_files(
            out.staging, {HELD_OUT: format_detection_scores([name for fold in held_out for name in fold], scores)}
        )
        out.summary = f"{len(keys)} recordings, and again without each of {len(held_out)} groups"


def _folds(keys: dict[str, Key], count: int) -> list[list[str]]:
    """By speaker where they are named. Those with one class are dealt out in turn, so that every fold has its share."""
    are_named = len({key.speaker for key in keys.values()} - {UNKNOWN}) >= MIN_SPEAKERS
    owner = {name: key.speaker if are_named and key.speaker != UNKNOWN else name for name, key in keys.items()}
    has = {(owner[name], key.is_genuine) for name, key in keys.items()}
    owners = sorted(set(owner.values()), key=lambda who: ((who, True) in has, (who, False) in has, digest(who)))
    fold = {who: number % count for number, who in enumerate(owners)}
    return [[name for name in sorted(keys) if fold[owner[name]] == number] for number in range(min(count, len(owners)))]


class Classify(Task[Stored, Array]):
    directory: Path

    @cached_property
    def trained(self) -> Trained:
        return Trained(self.directory, read_description(self.directory, TrainedDescription))

    def run(self, part: int, items: list[Stored]) -> Array:
        assert isinstance(self.trained.recogniser, Classifier)
        return self.trained.recogniser.genuineness(stored[0] for stored in items)


def score_classifier(trained_dir: Path, data_dir: Path, out_dir: Path, run: Run) -> None:
    description = read_description(trained_dir, TrainedDescription)
    if not description.config.classifies:
        raise InputError(f"{trained_dir}: is not the output of train_classifier")
    data = StatsData(data_dir, description.ubm, trained_dir) if description.config.embeds else FeatureData(data_dir)
    if isinstance(data, FeatureData):
        data.require_kind(description.features, trained_dir)
    inputs = {"the classifier": model_stamp(trained_dir), **data.stamps("test")}
    with Output(out_dir, "score_classifier", run, {}, inputs, (SCORES,)) as out:
        out.end_if_current()
        names = list(data.utt2spk)
        parts = map_parts(out, Classify(trained_dir), [data.stored([name]) for name in names], least=BATCH)
        write_files(out.staging, {SCORES: format_detection_scores(names, np.concatenate(parts))})
        out.summary = f"{len(names)} recordings"
