"""export_model: a recipe's `final` system as one file."""

from pathlib import Path

from phasevox.io.archive import read_archive
from phasevox.pipeline.command import Run
from phasevox.pipeline.experiment import Experiment
from phasevox.pipeline.exported import (
    EXPORTED,
    Arrays,
    ModelDescription,
    StoredEmbeddings,
    StoredLikelihoods,
    write_model,
)
from phasevox.pipeline.fusion import fitted_combinations
from phasevox.pipeline.jfa import COHORT_MODELS, COHORT_TESTS, JfaDescription, load_cohort
from phasevox.pipeline.model_files import MATRICES, model_stamp, read_description
from phasevox.pipeline.provenance import Output, digest
from phasevox.pipeline.setup import FINAL, System
from phasevox.pipeline.speakers import StoredSpeakers
from phasevox.pipeline.ubm import read_ubm
from phasevox.pipeline.validation import validated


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
        final, on_evaluation, validation, warnings = validated(experiment, final, out)
        description = ModelDescription(
            identity="",
            title=f"{experiment.recipe} on {corpus.title}",
            simulated=corpus.simulated,
            streams=streams,
            combination=final,
            on_evaluation=on_evaluation,
            validation=validation,
            cohorts_of_enrolled=[system.name for system in systems if experiment.enrols_its_cohort(system)],
            warnings=[*experiment.warnings, *warnings],
        )
        write_model(out.staging / path.name, description, arrays)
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
