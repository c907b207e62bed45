"""export_model: a spoofing recipe's `final` system as one file."""

import numpy as np

from phasevox.corpora.spoofing.corpus import NO_SPEAKERS, TRAIN
from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, digest
from phasevox.experiment.layout import FINAL
from phasevox.experiment.spoofing.experiment import SpoofingExperiment, fused
from phasevox.experiment.validation import fit_familiarity
from phasevox.io.protocols import UNKNOWN
from phasevox.scoring.tandem import detection_failure
from phasevox.stages.ubm import read_ubm
from phasevox.store.descriptions import model_stamp, read_description
from phasevox.store.detector_file import DetectorDescription, write_detector
from phasevox.store.directories import Trained, TrainedDescription
from phasevox.system.model_types.base import Cohort
from phasevox.system.stream import Stream


def export_model(experiment: SpoofingExperiment, run: Run) -> None:
    layout, corpus, final = experiment.layout, experiment.corpus, experiment.fitted()[FINAL]
    systems = [experiment.systems[name] for name in final.weights]
    inputs = {
        "the models": digest(*(model_stamp(layout.trained(system)) for system in systems)),
        "the corpus": digest(corpus),
    }
    for name in corpus.sets:
        inputs |= experiment.stamps(name)
    with Output(layout.model.parent, "export_model", run, {FINAL: final}, inputs, (layout.model.name,)) as out:
        out.end_if_current()
        streams, failures = {}, []
        for system in systems:
            trained = Trained(layout.trained(system), read_description(layout.trained(system), TrainedDescription))
            ubm = read_ubm(layout.ubm(system)) if system.ubm else None
            streams[system.name] = Stream(
                system.feature, trained.description.config, trained.recogniser, ubm, Cohort([], [])
            )
        for name in corpus.sets:
            is_genuine = np.array([key.is_genuine for key in experiment.keys(name).values()])
            if how := detection_failure(fused(experiment.raw_scores(name), final), is_genuine):
                failures.append(f"Calibration failed on {name}: {how}.")
        description = DetectorDescription(
            title=f"{experiment.recipe.name} on {corpus.title}",
            simulated=corpus.simulated,
            combination=final,
            is_calibrated=not failures,
            familiarity=fit_familiarity(experiment, final, [TRAIN], out),
            attacks=sorted({key.attack for key in experiment.keys(TRAIN).values()} - {UNKNOWN}),
            warnings=failures + [NO_SPEAKERS] * (not corpus.has_speakers),
        )
        write_detector(out.staging / layout.model.name, description, streams)
        out.summary = f"{layout.model.name}, {(out.staging / layout.model.name).stat().st_size / 1e6:.1f} MB"
