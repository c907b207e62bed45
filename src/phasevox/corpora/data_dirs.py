"""A user's own Kaldi data directory, as clips that can be read from any current directory."""

import dataclasses
import itertools
import shlex
from pathlib import Path

from phasevox.corpora.corpus import Clip
from phasevox.io.audio_source import AudioFile, files_read, parse_entry
from phasevox.io.datadir import FORMS, DataDir, other_lists
from phasevox.io.text import Table


def recipe_directory(wav: Table) -> Path:
    """Where relative paths in wav.scp start: the nearest folder above that has the files, or else here."""
    relative = (entry for entry in wav.values() if not any(map(Path.is_absolute, files_read(entry))))
    entries, data = list(itertools.islice(relative, 20)), wav.path.parent.absolute()

    def files_found(base: Path) -> int:
        return sum(path.is_file() for entry in entries for path in files_read(anchored(entry, base)))

    nearest = max([*data.parents, data], key=files_found)
    return nearest if files_found(nearest) >= max(1, files_found(Path.cwd())) else Path.cwd()


def anchor(wav: Table) -> None:
    """Make each entry that reads a file by a relative path work from any directory."""
    base = recipe_directory(wav)
    for key, entry in wav.items():
        if (found := files_read(moved := anchored(entry, base))) != files_read(entry) and all(map(Path.is_file, found)):
            wav[key] = moved


def anchored(entry: str, base: Path) -> str:
    """The same audio, from any current directory."""
    source = parse_entry(entry)
    if not isinstance(source, AudioFile):
        return f"cd {shlex.quote(str(base))} && {entry}"
    if source.path.is_absolute():
        return entry
    return dataclasses.replace(source, path=base / source.path).entry() if entry.endswith("|") else str(base / entry)


def _is_label(name: str) -> bool:
    return name == "utt2lang" or name not in FORMS


def read_clips(directory: Path) -> list[Clip]:
    data = DataDir(directory, "wav.scp")
    names = ("spk2gender", "text", "utt2session", "utt2device")
    genders, texts, sessions, devices = (dict(data.lists.get(name, ())) for name in names)
    base = recipe_directory(data.lists["wav.scp"])
    others = {name: table for name, table in (data.lists | other_lists(directory)).items() if _is_label(name)}
    clips = []
    for utterance, speaker in data.utt2spk.items():
        cut = data.segment(utterance)
        segment = (cut.recording, cut.start, cut.end or -1) if "segments" in data.lists else None
        audio = anchored(data.lists["wav.scp"][cut.recording], base)
        keys = {"utt": utterance, "spk": speaker, "reco": cut.recording}
        values = {name.partition("2")[2]: table.get(keys[name.partition("2")[0]], "") for name, table in others.items()}
        labels = sessions.get(utterance), devices.get(utterance), None, values
        clips.append(Clip(utterance, speaker, audio, genders.get(speaker), texts.get(utterance, ""), segment, *labels))
    return clips
