"""borrow_stream: one stream of an exported model, as the directories that train_ubm and train_jfa would write."""

import functools
from pathlib import Path

import numpy as np

from phasevox.engine.command import Run
from phasevox.engine.provenance import Output, content_digest, plain
from phasevox.errors import InputError, suggestion
from phasevox.io.dubm import write_dubm
from phasevox.stages.ubm import UBM_FILE, UbmDescription, ubm_identity
from phasevox.store.descriptions import DESCRIPTION, MATRICES, write_description
from phasevox.store.directories import FeatureKind, TrainedDescription, write_cohort
from phasevox.store.model_file import describe_model, read_model
from phasevox.system.trained import POOLED
from phasevox.system.ubm import UbmConfig


def borrow_stream(model: Path, name: str, ubm_dir: Path, trained_dir: Path, run: Run) -> None:
    streams = describe_model(model).streams.get(POOLED, {})
    able = [key for key, stream in streams.items() if stream.config.embeds and stream.config.needs_ubm]
    if name not in able:
        raise InputError(f"{model}: has no stream '{name}' with a UBM and a subspace; {suggestion(name, able)}")
    settings, inputs = {"stream": name}, {"the model": content_digest(model)}
    read = functools.cache(lambda: read_model(model).system.streams[POOLED][name])  # once, and only if it is needed
    with Output(ubm_dir, "train_ubm", run, settings, inputs, (UBM_FILE, DESCRIPTION)) as out:
        out.end_if_current()
        stream = read()
        assert stream.ubm
        gmm, transform = stream.ubm.gmm, stream.ubm.transform
        kind = FeatureKind(gmm.dimension // (1 + transform.deltas), plain(stream.feature))
        write_dubm(out.staging / UBM_FILE, gmm)
        write_description(out.staging, UbmDescription(UbmConfig(components=gmm.size, transform=transform), kind))
    with Output(trained_dir, "train_jfa", run, settings, inputs, (MATRICES, DESCRIPTION)) as out:
        out.end_if_current()
        stream = read()
        speakers, models, tests, _ = stream.cohort
        description = TrainedDescription(stream.config, ubm=ubm_identity(ubm_dir), cohort_speakers=speakers)
        write_description(out.staging, description.write(out.staging, stream.recogniser.parameters))
        write_cohort(out.staging, np.asarray(models), np.asarray(tests))
