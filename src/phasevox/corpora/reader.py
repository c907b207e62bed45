"""What a corpus reader says of itself: its options, which its script and the recipes both offer, and how to read."""

import argparse
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phasevox.engine.command import columns, positive
from phasevox.engine.recipes import Recipe

MAX_PER_SPEAKER = 200


def absolute(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111 (links stay as the user gave them)


def directory(text: str) -> Path:
    if not absolute(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return absolute(text)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


METAVARS: dict[object, str] = {absolute: "PATH", directory: "DIR", os.path.expanduser: "PATH", positive: "N"}


@dataclass(frozen=True)
class Option:
    name: str  # as argparse stores it
    help: str
    type: Callable[[str], Any] | None = str  # None for a switch
    default: Any = None
    required: bool = False
    repeats: bool = False
    identifies: bool = False  # another value is another corpus

    def keywords(self) -> dict[str, Any]:
        """For add_argument, but for the default and whether it is required."""
        text = self.help + (f" (default: {self.default})" if self.default else "")
        if self.type is None:
            return {"help": text, "action": "store_true"}
        action = "append" if self.repeats else "store"
        return {"help": text, "action": action, "type": self.type, "metavar": METAVARS.get(self.type, "TEXT")}


@dataclass(frozen=True)
class Reader:
    about: str
    options: Sequence[Option]
    read: Callable[[argparse.Namespace, Recipe], Any]  # a Corpus or SpoofCorpus; `args.data` is where it will go
    setup: str = "paper"  # that a recipe uses on it by default

    @property
    def names(self) -> set[str]:
        return {option.name for option in self.options}


def corpus_dir(help: str) -> Option:
    return Option("corpus_dir", help, directory, required=True, identifies=True)


CHANNEL = Option("channel", "which channel of stereo audio to use, from 1", positive)
FOR_ANY_CORPUS = (
    Option("max_per_speaker", "background recordings to keep of each speaker", positive, MAX_PER_SPEAKER),
    Option("more_background", "a data directory of other speakers, to train on too", directory, (), repeats=True),
    Option("dev_speakers", "background speakers, one a line, to calibrate and fuse on", absolute),
    Option("dev_trials", "or your own trials among the background's ids", absolute),
    Option("columns", "of trials that could be read two ways, as label,model,test", columns, (), repeats=True),
)
