"""Which utterances enrol which model."""

from pathlib import Path

from phasevox.errors import InputError, some
from phasevox.io.datadir import DataDir
from phasevox.io.text import Table


def read_models(data: DataDir, path: Path | None) -> dict[str, list[str]]:
    """From a `model utterance...` list, or one model a speaker. A model whose audio is all unusable has none."""
    if path is None:
        return data.spk2utt
    table, models = Table(path, "model utterances..."), {}
    for model, line in table.items():
        utterances = sorted(set(line.split()))
        if missing := [key for key in utterances if key not in data.utt2spk and key not in data.unusable]:
            raise InputError(f"{table.place(model)}: {some(missing)} not found in {data.utt2spk.path}")
        models[model] = [key for key in utterances if key in data.utt2spk]
    if not any(models.values()):
        raise InputError(f"{path}: no model has any usable speech in {data.path}")
    return models
