"""export_model: a recipe's `final` system as one file."""

from pathlib import Path

from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest
from phasevox.errors import InputError
from phasevox.experiment.experiment import Experiment
from phasevox.experiment.fusion import fitted_combinations
from phasevox.experiment.layout import FINAL
from phasevox.experiment.setup import System
from phasevox.experiment.validation import validate
from phasevox.stages.ubm import read_ubm
from phasevox.store.descriptions import model_stamp
from phasevox.store.directories import SpeakerModels, Trained
from phasevox.store.model_file import ModelDescription, write_model
from phasevox.system.stream import Stream


def export_model(experiment: Experiment, run: Run) -> None:
    corpus, path = experiment.corpus, experiment.layout.model
    final = fitted_combinations(experiment)[FINAL]
    systems = [experiment.systems[name] for name in final.weights]
    directories = (_directory(experiment, system, gender) for gender in experiment.genders for system in systems)
    inputs = {"the models": digest(*map(model_stamp, directories)), "the corpus": digest(corpus)}
    for condition in corpus.conditions:
        inputs |= experiment.stamps(condition)
    with Output(path.parent, "export_model", run, {FINAL: final}, inputs, (path.name,)) as out:
        out.end_if_current()
        description = ModelDescription(
            title=f"{experiment.recipe.name} on {corpus.title}",
            simulated=corpus.simulated,
            combination=final,
            cohorts_of_enrolled=[system.name for system in systems if experiment.enrols_its_cohort(system)],
            warnings=experiment.warnings,
        )
        validate(experiment, description, out)
        streams = {
            gender: {system.name: _stream(experiment, system, gender) for system in systems}
            for gender in experiment.genders
        }
        write_model(out.staging / path.name, description, streams)
        out.summary = f"{path.name}, {(out.staging / path.name).stat().st_size / 1e6:.1f} MB"


def _directory(experiment: Experiment, system: System, gender: str) -> Path:
    """Where a system's recogniser and cohort are."""
    if system.model.embeds:
        return experiment.layout.trained(system, gender)
    condition = next(name for name in experiment.scored if gender in experiment.genders_of(name))
    return experiment.models(system, condition, gender)


def _stream(experiment: Experiment, system: System, gender: str) -> Stream:
    directory = _directory(experiment, system, gender)
    trained = Trained.of(directory, embeds=True) if system.model.embeds else SpeakerModels(directory)
    config = trained.description.config
    ubm = (
        read_ubm(experiment.layout.ubm(system, gender))
        if config.embeds and config.needs_ubm
        else trained.parameters.ubm
    )
    encoder = config.encoder() if config.needs_encoder else None
    if encoder and encoder.identity != trained.description.ubm:
        raise InputError(f"{encoder.name}: has changed since the scores were made; run the recipe again from stage 3")
    return Stream(system.feature, config, trained.recogniser, ubm, trained.cohort, encoder)
