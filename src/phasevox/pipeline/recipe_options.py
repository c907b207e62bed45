"""A recipe's command line, and which of its options go with which corpus."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from phasevox.errors import InputError
from phasevox.pipeline.command import Command, columns, positive
from phasevox.pipeline.corpus import MAX_PER_SPEAKER

LAST_STAGE = 6


class Reader(NamedTuple):
    """The options that a corpus's preparation script takes."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    only_for: str | None = None  # the recipe whose own local/ has the script
    setup: str = "paper"  # by default


CORPORA = {
    "simulated": Reader((), ("speakers", "seed")),
    "an4": Reader(("corpus_dir",)),
    "librispeech": Reader(("corpus_dir",), ("eval_part", "download", "download_from")),
    "folder": Reader(("corpus_dir",), ("background_dir", "channel"), setup="tuned"),
    "kaldi": Reader(("enroll_data", "test_data", "trials"), ("train_data", "dev_data"), setup="tuned"),
    "ntt": Reader(("corpus_dir",), ("manifest", "enroll_session", "raw_rate"), only_for="ntt"),
    "sre": Reader(("corpus_dir",), ("locate", "skip_unreadable"), only_for="nist08"),
}
FOR_ANY_CORPUS = ("channel", "skip_unreadable")
DEVELOPMENT = ("dev_speakers", "dev_trials", "dev_data")
INPUTS = (
    "corpus_dir",
    "background_dir",
    "train_data",
    "enroll_data",
    "test_data",
    "trials",
    "manifest",
    "lexicon",
    *DEVELOPMENT,
)


def recipe_command(*recipes: str) -> Command:
    recipe = "|".join(recipes)
    command = Command(f"Run the {recipe} recipe. A work directory remembers its options.", prog=f"run.sh {recipe}")
    command.epilog = "Stages: 0 data, 1 features, 2 and 3 models, 4 scores, 5 fusion, 6 exported model and report."
    stage: dict[str, Any] = {"type": int, "choices": range(LAST_STAGE + 1), "metavar": "N"}
    number: dict[str, Any] = {"type": positive, "metavar": "N"}
    path: dict[str, Any] = {"type": absolute, "metavar": "PATH"}
    switch = argparse.BooleanOptionalAction

    add = command.add_argument
    corpora = [name for name, reader in CORPORA.items() if reader.only_for in (None, *recipes)]
    add("--corpus", choices=corpora, help="the kind of data (default: simulated, which needs no download)")
    add("--corpus-dir", **path, help="where the corpus is")
    add("--setup", help="which systems to build: paper, tuned (the default for folder and kaldi), or a path")
    add("--work-dir", type=os.path.expanduser, metavar="PATH", help=f"for all output (default: work/{recipe}-<corpus>)")
    add("--stage", **stage, default=0, help="start here; missing earlier stages are built")
    add("--stop-stage", **stage, default=LAST_STAGE, help="stop after this stage")
    add("--force", action="store_true", help="redo those stages even if they are up to date")
    add("--nj", **number, help="number of jobs (default: the cores here)")
    add("--cmd", help="local, slurm, or a Kaldi runner such as run.pl (default: that of cmd.sh)")
    add("--forget", action="append", default=[], metavar="OPTION", help="drop a remembered option, such as channel")
    add("--no-remember", action="store_true", help="use these options for this run only")

    add = command.add_argument_group("for any corpus").add_argument
    add("--channel", **number, help="which channel of stereo audio to use, from 1")
    add("--skip-unreadable", action=switch, help="go on without audio that is absent or damaged")
    add("--compress", action=switch, help="store features in a quarter of the space, lossily")
    add("--max-per-speaker", **number, help=f"background recordings to keep of each (default: {MAX_PER_SPEAKER})")
    add("--dev-speakers", **path, help="background speakers, one a line, to calibrate and fuse on")
    add("--dev-trials", **path, help="or your own trials among the background's ids")
    add(
        "--columns", type=columns, metavar="NAMES", help="those of trials that could be read two ways: label,model,test"
    )
    if "ntt" in recipes:
        add("--lexicon", **path, help="lines of `word phone...`, for the HMMs' units")

    add = command.add_argument_group("for one kind of corpus").add_argument
    add("--speakers", **number, help="simulated: how many speakers to evaluate")
    add("--seed", **number, help="simulated: which voices")
    add("--eval-part", metavar="PART", help="librispeech: what to evaluate (default: dev-clean); the rest trains")
    add("--download", action="store_true", default=None, help="librispeech: fetch missing parts from OpenSLR")
    add("--download-from", metavar="URL", help="librispeech: a mirror of www.openslr.org/resources")
    add("--background-dir", **path, help="folder: other speakers, for background models")
    for name in ("train", "dev", "enroll", "test"):
        add(f"--{name}-data", **path, help=f"kaldi: your {name} data directory")
    add("--trials", **path, help="kaldi: lines of `model test target|nontarget`")
    if "ntt" in recipes:
        add("--manifest", **path, help="ntt: the table of files (default: manifest.csv in --corpus-dir)")
        add(
            "--enroll-session",
            metavar="NAME",
            help="ntt: the session that enrols (default: the one of normal speech alone, or the first)",
        )
        add("--raw-rate", **number, help="ntt: the rate of headerless audio (default: 16000)")
    if "nist08" in recipes:
        add("--locate", type=_located, action="append", metavar="NAME=PATH", help="sre: where a table or corpus is")
    return command


def check_options(options: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """options : all that apply to this run. given : those that are on its command line."""
    corpus = options["corpus"]
    if missing := [flag(name) for name in CORPORA[corpus].required if name not in options]:
        raise InputError(f"--corpus {corpus} needs {' and '.join(missing)}")
    if {"dev_speakers", "dev_trials"} <= options.keys():
        raise InputError("give --dev-speakers or --dev-trials, not both; --forget drops a remembered one")
    for name in given.keys() - FOR_ANY_CORPUS:
        takers = [own for own, reader in CORPORA.items() if name in reader.required + reader.optional]
        if takers and corpus not in takers:
            raise InputError(f"{flag(name)} does not go with --corpus {corpus}; it does with --corpus {takers[0]}")
    for name in INPUTS:
        if name in options and not Path(options[name]).exists() and "download" not in given:
            remedy = "; --download would fetch it" if (corpus, name) == ("librispeech", "corpus_dir") else ""
            raise InputError(f"{flag(name)} {options[name]}: does not exist{remedy}")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_flags(name: str, value: object) -> list[str]:
    """An option as it would be typed; nothing if it is unset or off."""
    values = value if isinstance(value, list) else [value]
    return [flag(name) if own is True else f"{flag(name)}={own}" for own in values if own]


def absolute(text: str) -> str:
    return os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111 (links stay as the user gave them)


def _located(text: str) -> str:
    name, _, path = text.partition("=")
    return f"{name}={absolute(path)}"
