#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import dataclasses
import functools
import itertools
import shlex
from pathlib import Path

from phasevox.io.audio_source import AudioFile, files_read, parse_entry
from phasevox.io.datadir import DataDir
from phasevox.io.trials import read_trials
from phasevox.pipeline.corpus import Clip, Corpus, existing_directory, listed_trials, preparation_command
from phasevox.pipeline.corpus_files import write_corpus

UNKNOWN_SESSIONS = (
    "Without utt2session files, enrolment and test may share a recording session, which would flatter the result."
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
    names = ("spk2gender", "text", "utt2session", "utt2device")
    genders, texts, sessions, devices = (dict(data.lists.get(name, ())) for name in names)
    base = recipe_directory(data)
    clips = []
    for utterance, speaker in data.utt2spk.items():
        cut = data.segment(utterance)
        segment = (cut.recording, cut.start, cut.end or -1) if "segments" in data.lists else None
        audio = anchored(data.lists["wav.scp"][cut.recording], base)
        labels = sessions.get(utterance), devices.get(utterance)
        clips.append(Clip(utterance, speaker, audio, genders.get(speaker), texts.get(utterance, ""), segment, *labels))
    return clips


def read_kaldi(train_dir: Path | None, dev_dir: Path | None, enroll_dir: Path, test_dir: Path, trials: Path) -> Corpus:
    train, dev, enroll, test = (read_clips(own) if own else [] for own in (train_dir, dev_dir, enroll_dir, test_dir))
    condition = listed_trials(read_trials(trials), trials, enroll, test, enroll_dir, test_dir)
    notes = [] if all(clip.session for clip in (*enroll, *test)) else [UNKNOWN_SESSIONS]
    return Corpus(f"the data of {test_dir.name}", enroll, test, {"all": condition}, train, notes, dev=dev)


with preparation_command(
    "Take your own Kaldi data directories and trials, which are only read.", corpus_dir=None
) as command:
    command.add_argument("--train-data", type=existing_directory, metavar="DIR", help="background speakers")
    command.add_argument("--dev-data", type=existing_directory, metavar="DIR", help="other speakers, to calibrate on")
    command.add_argument(
        "--enroll-data", type=existing_directory, metavar="DIR", required=True, help="the models' speech"
    )
    command.add_argument("--test-data", type=existing_directory, metavar="DIR", required=True, help="the tests")
    command.add_path("--trials", "lines of `model test target|nontarget`", required=True)
    args, run = command.parse_step(jobs=False)
    write_corpus(read_kaldi(args.train_data, args.dev_data, args.enroll_data, args.test_data, args.trials), args, run)
