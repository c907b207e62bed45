"""Whether an experiment's features and statistics will fit on the disk, before any is computed."""

import functools
import shutil
from pathlib import Path
from statistics import fmean

import numpy as np

from phasevox.engine.command import say
from phasevox.errors import InputError
from phasevox.experiment.plan import Plan
from phasevox.io.audio import duration
from phasevox.io.audio_source import parse_copy
from phasevox.io.datadir import DataDir
from phasevox.system.frontend import extract

SAMPLED = 40  # utterances of each set whose length is looked up


def check_disk(experiment: Plan, *, compress: bool) -> None:
    """Counts only what is not there yet. Models, scores and the report are small beside these."""
    layout = experiment.layout
    size_of = functools.cache(lambda name, most: _size(DataDir(layout.audio(name), "wav.scp"), most))
    needs: dict[Path, float] = {}
    passing = 0.0  # the most statistics that a step makes for itself
    for system in experiment.systems.values():
        feature = system.feature
        for name in experiment.sets(system):
            features = layout.features(system, name)
            statistics = layout.statistics(system, name, experiment.genders[0])
            wants_features = not (features / "feats.scp").exists()
            wants_statistics = experiment.keeps_statistics(system) and not (statistics / "stats.scp").exists()
            if not (wants_features or wants_statistics):
                continue
            utterances, seconds = size_of(name, experiment.per_speaker(system, name))
            dimension = extract(feature, np.ones(feature.sample_rate, np.float32), feature.sample_rate)[0].shape[1]
            if wants_features:  # each frame also has a float of VAD
                value_bytes = 1 if compress or experiment.compresses(name) else 4
                needs[features] = seconds * 1000 / feature.grid.shift_ms * (value_bytes * dimension + 4)
            if system.model.embeds and system.ubm:
                size = 4 * utterances * system.ubm.components * (1 + dimension * (1 + system.ubm.transform.deltas))
                if wants_statistics:
                    needs[statistics] = size
                elif not experiment.keeps_statistics(system):
                    passing = max(passing, size)
    needed, free = (sum(needs.values()) + passing) / 1e9, shutil.disk_usage(layout.work).free / 1e9
    if needed > free:
        raise InputError(
            f"No space left for {layout.work}: its features and statistics need about {needed:.3g} GB, and "
            f"{free:.3g} GB is free; make room, or use --compress or a lower --max-per-speaker"
        )
    if needs:
        say(f"features and statistics will take about {needed:.2g} GB, of {free:.0f} GB free")


def _size(data: DataDir, per_speaker: int) -> tuple[int, float]:
    """How many utterances there are, and about how many seconds."""
    keys, seconds = list(data.utt2spk), []
    for index in np.random.default_rng(0).permutation(len(keys))[:SAMPLED]:
        segment = data.segment(keys[index])
        entry = data.lists["wav.scp"][segment.recording]
        if end := segment.end or duration(copy.original if (copy := parse_copy(entry)) else entry):
            seconds.append(end - segment.start)
    count = sum(len(theirs[: per_speaker or None]) for theirs in data.spk2utt.values())
    return count, count * fmean(seconds or [0])
