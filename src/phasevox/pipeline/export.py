"""export_model: a recipe's `final` system as one file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from phasevox.compute import Array
from phasevox.io.archive import read_archive
from phasevox.io.bundle import write_bundle
from phasevox.pipeline.command import Run
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.exported import EXPORTED, ModelDescription, StoredEmbeddings, StoredLikelihoods
from phasevox.pipeline.fusion import fitted_combinations
from phasevox.pipeline.jfa import COHORT_MODELS, COHORT_TESTS, JfaDescription, load_cohort
from phasevox.pipeline.model_files import MATRICES, model_stamp, read_description
from phasevox.pipeline.provenance import Output, digest
from phasevox.pipeline.setup import FINAL, System
from phasevox.pipeline.speakers import StoredSpeakers
from phasevox.pipeline.ubm import read_ubm
from phasevox.scoring.calibration import Calibration, fit_gaussians
from phasevox.system.backend import Combination
from phasevox.system.diagnostics import OPEN_SET, cohort_variants


class Arrays(dict[str, Array]):
    """The bundle's arrays, by a hash of their contents, so that none is stored twice or in more bits than it needs."""

    def number(self, array: Array) -> int:
        key = digest(
            array.shape, array.dtype, hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data).hexdigest()
        )
        with np.errstate(over="ignore"):
            halved = array.astype(np.float16) if array.dtype == np.float32 else array
        self.setdefault(key, halved if np.array_equal(halved, array) else array)
        return list(self).index(key)

    def numbers(self, arrays: Mapping[str, Array]) -> dict[str, int]:
        return {name: self.number(array) for name, array in arrays.items()}


def export_model(experiment: Experiment, run: Run) -> None:
    final, corpus, path = fitted_combinations(experiment)[FINAL], experiment.corpus, experiment.work / EXPORTED
    systems = [experiment.systems[name] for name in final.weights]
    directories = {
        g: {system.name: _directory(experiment, system, g) for system in systems} for g in experiment.genders
    }
    stamps = (model_stamp(own) for by_system in directories.values() for own in by_system.values())
    inputs = {"the models": digest(*stamps), "the corpus": digest(corpus)}
    for condition in corpus.conditions:
        inputs |= experiment.stamps(condition)
    with Output(path.parent, "export_model", run, {FINAL: final}, inputs, (path.name,)) as out:
        if out.is_current:
            return
        arrays = Arrays()
        streams = {
            gender: {system.name: _stored(experiment, system, gender, own[system.name], arrays) for system in systems}
            for gender, own in directories.items()
        }
        on_evaluation = None if final.calibration else _on_evaluation(experiment, final)
        identity, title = digest(streams, list(arrays), final, on_evaluation), f"{experiment.recipe} on {corpus.title}"
        description = ModelDescription(identity, title, corpus.simulated, streams, final, on_evaluation)
        write_bundle(out.staging / path.name, msgspec.json.format(msgspec.json.encode(description)), [*arrays.values()])
        out.summary = f"{path.name}, {sum(own.nbytes for own in arrays.values()) / 1e6:.1f} MB"


def _directory(experiment: Experiment, system: System, gender: str) -> Path:
    """Where a system's trained model and cohort are."""
    if system.embeds or experiment.recipe == "ntt":
        return experiment.directory(system.name, "jfa" if system.embeds else "speakers", gender)
    conditions = (name for name in experiment.scored if experiment.trials(name, gender).exists())
    return experiment.directory(system.name, f"models_{next(conditions)}", gender)


def _stored(
    experiment: Experiment, system: System, gender: str, directory: Path, arrays: Arrays
) -> StoredEmbeddings | StoredLikelihoods:
    if not system.embeds:
        speakers = StoredSpeakers(directory)
        source = speakers.description.source
        return StoredLikelihoods(
            system.feature, source, arrays.numbers(speakers.matrices), arrays.numbers(speakers.cohort)
        )
    jfa = read_description(directory, JfaDescription)
    ubm = read_ubm(experiment.directory(experiment.ubm_owner(system), "ubm", gender))
    return StoredEmbeddings(
        system.feature,
        ubm.transform,
        jfa.config,
        jfa.cohort_speakers,
        arrays.number(ubm.gmm.as_matrix()),
        arrays.numbers(read_archive(directory / MATRICES)),
        *(arrays.number(load_cohort(directory, side)) for side in (COHORT_MODELS, COHORT_TESTS)),
    )


def _on_evaluation(experiment: Experiment, final: Combination) -> Calibration:
    """How the evaluation's target scores lay against those that strangers would get."""
    targets, strangers = [], []
    for condition in experiment.corpus.conditions:
        trials, backend = experiment.backend(condition)
        is_closed = final.normalisation.method == "cohort" and not experiment.cohort_set
        scores = cohort_variants(backend, final, trials)[OPEN_SET] if is_closed else backend.scores(final)
        own, others = (scores[backend.has_speech & (trials.is_target == kind)] for kind in (True, False))
        if own.size and others.size and experiment.corpus.training_set == "enroll" and not is_closed:
            # Training on these speakers set them apart. A stranger scores as they do on average, themselves included.
            others += (own.mean() - others.mean()) / experiment.training_speakers
        targets.append(own)
        strangers.append(others)
    return fit_gaussians(np.concatenate(targets), np.concatenate(strangers))
