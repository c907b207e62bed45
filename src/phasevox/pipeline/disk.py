"""Whether an experiment's features and statistics will fit on the disk, before any is computed."""

import shutil
from statistics import fmean

import numpy as np

from phasevox.errors import InputError
from phasevox.io.audio import duration
from phasevox.io.datadir import DataDir
from phasevox.pipeline.command import say
from phasevox.pipeline.experiment import Experiment
from phasevox.system.frontend import extract

SAMPLED = 40  # utterances of each set whose length is looked up


def check_disk(experiment: Experiment, *, compress: bool) -> None:
    """Counts only what is not there yet. Models, scores and the report are small beside these."""
    work, sizes, needs = experiment.work, dict[str, tuple[int, float]](), dict[object, float]()
    for system in experiment.systems.values():
        feature = system.feature
        for name in experiment.sets(system):
            features = work / "data" / system.feature_name / name
            owner, source = experiment.ubm_owner(system), work / "data" / name
            wants_stats = system.embeds and not any(work.glob(f"exp/{owner}/stats_{name}*/stats.scp"))
            if (features / "feats.scp").exists() and not wants_stats:
                continue
            utterances, seconds = sizes[name] = sizes.get(name) or _size(DataDir(source, "wav.scp"))
            dimension = extract(feature, np.ones(feature.sample_rate, np.float32), feature.sample_rate)[0].shape[1]
            if not (features / "feats.scp").exists():  # each frame also has a float of VAD
                needs[features] = seconds * 1000 / feature.grid.shift_ms * ((1 if compress else 4) * dimension + 4)
            if wants_stats and system.ubm:
                columns = 1 + dimension * (1 + system.ubm.transform.deltas)
                needs[owner, name] = 4 * utterances * system.ubm.components * columns
    needed, free = sum(needs.values()) / 1e9, shutil.disk_usage(work).free / 1e9
    if needed > free:
        raise InputError(
            f"No space left for {work}: its features and statistics need about {needed:.3g} GB, and {free:.3g} GB "
            "is free; make room, or use --compress or a lower --max-per-speaker"
        )
    if needs:
        say(f"features and statistics will take about {needed:.2g} GB, of {free:.0f} GB free")


def _size(data: DataDir) -> tuple[int, float]:
    """How many utterances there are, and about how many seconds."""
    keys, seconds = list(data.utt2spk), []
    for index in np.random.default_rng(0).permutation(len(keys))[:SAMPLED]:
        segment = data.segment(keys[index])
        if end := segment.end or duration(data.lists["wav.scp"][segment.recording]):
            seconds.append(end - segment.start)
    return len(keys), len(keys) * fmean(seconds or [0])
