#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import dataclasses
import functools
import itertools
import shlex
from pathlib import Path

from phasevox.errors import some
from phasevox.io.audio_source import AudioFile, files_read, parse_entry
from phasevox.io.datadir import DataDir
from phasevox.io.trials import read_trials, require_known
from phasevox.pipeline.corpus import Clip, Condition, Corpus, existing_directory, preparation_command
from phasevox.pipeline.corpus_files import write_corpus

UNKNOWN_SESSIONS = (
    "Data directories do not say whether enrolment and test share a recording session, which would flatter the result."
)


def recipe_directory(data: DataDir) -> Path:
    """Where relative paths in wav.scp start: the nearest folder above that has the files, or else here."""
    relative = (entry for entry in data.lists["wav.scp"].values() if not any(map(Path.is_absolute, files_read(entry))))
    entries = list(itertools.islice(relative, 20))

    def files_found(base: Path) -> int:
        return sum(path.is_file() for entry in entries for path in files_read(anchored(entry, base)))

    nearest = max([*data.path.parents, data.path], key=files_found)
    return nearest if files_found(nearest) >= max(1, files_found(Path.cwd())) else Path.cwd()


def anchored(entry: str, base: Path) -> str:
    """The same audio, from any current directory."""
    source = parse_entry(entry)
    if not isinstance(source, AudioFile):
        return f"cd {shlex.quote(str(base))} && {entry}"
    if source.path.is_absolute():
        return entry
    return dataclasses.replace(source, path=base / source.path).entry() if entry.endswith("|") else str(base / entry)


@functools.cache
def read_clips(directory: Path) -> list[Clip]:
    data = DataDir(directory, "wav.scp")
    genders, texts = (dict(data.lists.get(name, ())) for name in ("spk2gender", "text"))
    base = recipe_directory(data)
    clips = []
    for utterance, speaker in data.utt2spk.items():
        cut = data.segment(utterance)
        segment = (cut.recording, cut.start, cut.end or -1) if "segments" in data.lists else None
        audio = anchored(data.lists["wav.scp"][cut.recording], base)
        clips.append(Clip(utterance, speaker, audio, genders.get(speaker), texts.get(utterance, ""), segment))
    return clips


def read_kaldi(train_dir: Path | None, enroll_dir: Path, test_dir: Path, trials_path: Path) -> Corpus:
    enroll, test, trials = read_clips(enroll_dir), read_clips(test_dir), read_trials(trials_path)
    train, notes = read_clips(train_dir) if train_dir else [], [UNKNOWN_SESSIONS]
    # A model is a speaker of the enrolment data or, as in VoxCeleb's trials, one of its utterances.
    speakers: dict[str, list[str]] = {}
    for clip in enroll:
        speakers.setdefault(clip.speaker, []).append(clip.id)
    models = {clip.id: [clip.id] for clip in enroll} | speakers
    require_known(trials, trials_path, "model", models, enroll_dir)
    require_known(trials, trials_path, "test", {clip.id for clip in test}, test_dir)
    if shared := sorted({clip.speaker for clip in train} & {clip.speaker for clip in (*enroll, *test)}):
        notes.append(
            f"The training data has {len(shared)} evaluation speakers ({some(shared)}), which flatters the result."
        )
    condition = Condition({name: models[name] for name in trials.models}, trials)
    return Corpus(f"the data of {test_dir.name}", enroll, test, {"all": condition}, train, notes)


with preparation_command(
    "Take your own Kaldi data directories and trials, which are only read.", corpus_dir=None
) as command:
    command.add_argument("--train-data", type=existing_directory, metavar="DIR", help="background speakers")
    command.add_argument(
        "--enroll-data", type=existing_directory, metavar="DIR", required=True, help="the models' speech"
    )
    command.add_argument("--test-data", type=existing_directory, metavar="DIR", required=True, help="the tests")
    command.add_path("--trials", "lines of `model test target|nontarget`", required=True)
    args, run = command.parse_step(jobs=False)
    write_corpus(read_kaldi(args.train_data, args.enroll_data, args.test_data, args.trials), args, run)
