"""A setup on a corpus of genuine and spoofed speech: its data, its raw scores, and stages 1 and 5."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.corpora.rendering import CORPUS_INFO
from phasevox.corpora.spoofing.corpus import TRAIN
from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest, read_json, require_finished, stamp
from phasevox.errors import InputError
from phasevox.experiment.fusion import CalibrationDescription
from phasevox.experiment.launching.shell import Row, as_shell
from phasevox.experiment.leaks import Twins, check_twins, refuse
from phasevox.experiment.plan import Plan
from phasevox.experiment.setup import System
from phasevox.io.protocols import Key, format_detection_scores, read_protocol
from phasevox.io.text import Table, write_files
from phasevox.report.spoofing import SpoofCorpusInfo
from phasevox.scoring.calibration import fit_fusion
from phasevox.scoring.fusion import weighted_sum
from phasevox.scoring.normalisation import NO_EVIDENCE
from phasevox.stages.classify import HELD_OUT
from phasevox.stages.raw_scores import SCORES
from phasevox.store.descriptions import DESCRIPTION, read_description, write_description
from phasevox.system.backend import Combination

RIDGE = 0.003  # spreads the weight over streams that agree, since a new attack may deceive the best of them
MAX_SPEAKERS = 50  # that a fit counts as; without labels, files would stand for them


class SpoofingExperiment(Plan):
    """The training set has scores too: each file's is from classifiers that were trained without its speaker."""

    def __init__(self, setup_path: Path, work: Path) -> None:
        super().__init__(setup_path, work)
        self.corpus = read_json(self.layout.data / CORPUS_INFO, SpoofCorpusInfo, "run this recipe's stage 0")
        self.combinations = self.setup.combinations(self.systems)  # uncalibrated

    def sets(self, system: System) -> list[str]:
        return [TRAIN, *self.corpus.sets]

    def keys(self, name: str) -> dict[str, Key]:
        return read_protocol(self.layout.protocol(name))

    def raw_scores(self, name: str) -> dict[str, Array]:
        """By system, in the protocol's order; NaN for a file without speech."""
        utterances, scores = self.keys(name), {}
        for system, path in self._score_files(name).items():
            require_finished(path.parent)
            table = Table(path, "utterance score")
            scores[system] = np.array([table.get(utterance, "nan") for utterance in utterances], float)
        return scores

    def stamps(self, name: str) -> dict[str, str]:
        return {
            f"the {name} scores": digest(*map(stamp, [self.layout.protocol(name), *self._score_files(name).values()]))
        }

    def fitted(self) -> dict[str, Combination]:
        description = read_description(self.layout.calibration, CalibrationDescription)
        if description.fitted_to != digest(self.combinations, self.stamps(TRAIN)):
            raise InputError(f"{self.layout.calibration}: was fitted to other systems; run train_calibration again")
        return description.combinations

    def _score_files(self, name: str) -> dict[str, Path]:
        return {
            key: self.layout.trained(system) / HELD_OUT if name == TRAIN else self.layout.scores(system, name) / SCORES
            for key, system in self.systems.items()
        }


def fused(raw: dict[str, Array], combination: Combination) -> Array:
    scores = weighted_sum([raw[name] for name in combination.weights], list(combination.weights.values()))
    return np.nan_to_num(combination.calibration.apply(scores) if combination.calibration else scores, nan=NO_EVIDENCE)


def describe(experiment: SpoofingExperiment) -> str:
    def paths() -> Iterator[Row]:
        layout = experiment.layout
        yield f"protocol {TRAIN}", layout.protocol(TRAIN)
        for (name, system), data_set in itertools.product(experiment.systems.items(), [TRAIN, *experiment.corpus.sets]):
            yield f"ubm {name}", layout.ubm(system) if system.ubm else None
            yield f"trained {name}", layout.trained(system)
            yield f"statistics {name} {data_set}", layout.statistics(system, data_set)
            yield (
                f"inputs {name} {data_set}",
                (layout.statistics if system.model.embeds else layout.features)(system, data_set),
            )
            yield f"scores {name} {data_set}", layout.scores(system, data_set)

    lists = {"train": [TRAIN], "conditions": experiment.corpus.sets, "folds": [str(experiment.setup.file.folds)]}
    return as_shell(experiment, dict(lists), paths())


def check_leaks(experiment: SpoofingExperiment, run: Run) -> None:
    def check(twins: Sequence[Twins]) -> None:
        crossing = [(one, other) for one, other in twins if one.set == TRAIN != other.set]
        refuse(crossing, "audio that trains the detector is tested too", "keep each recording in one set")

    check_twins(experiment, run, [], check)


def train_calibration(experiment: SpoofingExperiment, run: Run) -> None:
    settings, inputs = msgspec.to_builtins(experiment.combinations), experiment.stamps(TRAIN)
    with Output(experiment.layout.calibration, "train_calibration", run, settings, inputs, (DESCRIPTION,)) as out:
        out.end_if_current()
        keys, raw, fitted = experiment.keys(TRAIN).values(), experiment.raw_scores(TRAIN), {}
        heard = np.isfinite(list(raw.values())).all(axis=0)
        is_genuine = np.array([key.is_genuine for key in keys])[heard]
        speakers = len({key.speaker for key in keys}) if experiment.corpus.has_speakers else len(keys) // 10 + 4
        for name, combination in experiment.combinations.items():
            weights, calibration = fit_fusion(
                [raw[system][heard] for system in combination.weights], is_genuine, ridge=RIDGE
            )
            moderated = calibration.moderated(min(speakers, MAX_SPEAKERS))
            fitted[name] = Combination(dict(zip(combination.weights, weights)), combination.normalisation, moderated)
        write_description(out.staging, CalibrationDescription(digest(experiment.combinations, inputs), fitted))
        out.summary = f"{len(fitted)} systems, on {heard.sum()} held-out files"


def fuse_scores(experiment: SpoofingExperiment, name: str, run: Run) -> None:
    if name not in experiment.corpus.sets:
        raise InputError(
            f"{experiment.layout.work}: has no set '{name}' to score, only {', '.join(experiment.corpus.sets)}"
        )
    fitted, inputs = experiment.fitted(), experiment.stamps(name)
    with Output(experiment.layout.fused / name, "fuse_scores", run, msgspec.to_builtins(fitted), inputs, fitted) as out:
        out.end_if_current()
        utterances, raw = list(experiment.keys(name)), experiment.raw_scores(name)
        write_files(
            out.staging, {key: format_detection_scores(utterances, fused(raw, one)) for key, one in fitted.items()}
        )
        out.summary = f"{len(fitted)} systems on {len(utterances)} files"
