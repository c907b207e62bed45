"""A recipe's command line, and which of its options go with which corpus."""

import argparse
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phasevox.corpora.reader import CHANNEL, FOR_ANY_CORPUS, Option, absolute, directory, flag
from phasevox.corpora.readers import READERS
from phasevox.engine.command import Command, positive
from phasevox.engine.recipes import read_recipe
from phasevox.errors import InputError
from phasevox.installation import root

LAST_STAGE = 6
LEXICON = Option("lexicon", "lines of `word phone...`, for the HMMs' units", absolute)
ALSO_FOR_FEATURES = ("channel", "skip_unreadable")
OPTIONS = {option.name: option for reader in READERS.values() for option in reader.options}
OPTIONS |= {option.name: option for option in (*FOR_ANY_CORPUS, LEXICON)}


def preparation_script(recipe_directory: Path, corpus: str) -> Path | None:
    """The recipe's own, or else one that all recipes share."""
    scripts = (top / "local" / f"prepare_{corpus}.py" for top in (recipe_directory, root()))
    return next(filter(Path.is_file, scripts), None)


def recipe_command(directories: Sequence[Path]) -> Command:
    """Of one recipe or, for help alone, of several."""
    recipes = list(map(read_recipe, directories))
    name, default = "|".join(recipe.name for recipe in recipes), recipes[0].default_corpus
    corpora = [corpus for corpus in READERS if any(preparation_script(top, corpus) for top in directories)]
    command = Command(f"Run the {name} recipe. A work directory remembers its options.", prog=f"run.sh {name}")
    command.epilog = "Stages: 0 data, 1 features, 2 and 3 models, 4 scores, 5 fusion, 6 exported model and report."
    stage: dict[str, Any] = {"type": int, "choices": range(LAST_STAGE + 1), "metavar": "N"}
    tuned = " and ".join(corpus for corpus in corpora if READERS[corpus].setup == "tuned")

    add = command.add_argument
    add("--corpus", choices=corpora, help=f"the kind of data (default: {default})")
    add("--stage", **stage, default=0, help="start here; missing earlier stages are built")
    add("--stop-stage", **stage, default=LAST_STAGE, help="stop after this stage")
    for option in (
        Option("corpus_dir", "where the corpus is", absolute),
        Option("setup", f"which systems to build: paper, tuned (the default for {tuned}), or a path"),
        Option("work_dir", f"for all output (default: work/{name}-<corpus>)", os.path.expanduser),
        Option("force", "redo those stages even if they are up to date", None),
        Option("nj", "number of jobs (default: the cores here)", positive),
        Option("cmd", "local, slurm, or a Kaldi runner such as run.pl (default: that of cmd.sh)"),
        Option("forget", "drop a remembered option, such as channel", repeats=True),
        Option("no_remember", "use these options for this run only", None),
    ):
        add(flag(option.name), **option.keywords())

    add = command.add_argument_group("for any corpus").add_argument
    add("--skip-unreadable", action=argparse.BooleanOptionalAction, help="go on without absent or damaged audio")
    add(
        "--controls",
        action=argparse.BooleanOptionalAction,
        help="check whether a gain is the voice's or the equipment's",
    )
    add("--compress", action=argparse.BooleanOptionalAction, help="store features in a quarter of the space, lossily")
    for option in (CHANNEL, *FOR_ANY_CORPUS, *[LEXICON] * any(recipe.trains_on_frames for recipe in recipes)):
        add(flag(option.name), **option.keywords())

    add = command.add_argument_group("for one kind of corpus").add_argument
    for option in OPTIONS.values():
        takers = [corpus for corpus in _takers(option.name) if corpus in corpora]
        if takers and option.name not in ("corpus_dir", *ALSO_FOR_FEATURES):
            # Whether a directory is there is checked later, along with the remembered ones.
            kind = absolute if option.type is directory else option.type
            shown = dataclasses.replace(option, help=f"{', '.join(takers)}: {option.help}", type=kind)
            add(flag(option.name), **shown.keywords(), default=None)
    return command


def check_options(options: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """options : all that apply to this run. given : those that are on its command line."""
    corpus = options["corpus"]
    if missing := [
        flag(option.name) for option in READERS[corpus].options if option.required and option.name not in options
    ]:
        raise InputError(f"--corpus {corpus} needs {' and '.join(missing)}")
    for name in given.keys() - ALSO_FOR_FEATURES:
        if (takers := _takers(name)) and corpus not in takers:
            raise InputError(f"{flag(name)} does not go with --corpus {corpus}; it does with --corpus {takers[0]}")
    for name in filter(is_path, options):
        if not Path(options[name]).exists() and "download" not in given:
            remedy = "; --download would fetch it" if name == "corpus_dir" and corpus in _takers("download") else ""
            raise InputError(f"{flag(name)} {options[name]}: does not exist{remedy}")


def is_path(name: str) -> bool:
    return name in OPTIONS and OPTIONS[name].type in (absolute, directory)


def _takers(name: str) -> list[str]:
    return [corpus for corpus, reader in READERS.items() if any(option.name == name for option in reader.options)]


def as_flags(name: str, value: object) -> list[str]:
    """An option as it would be typed; nothing if it is unset or off."""
    values = value if isinstance(value, list) else [value]
    return [flag(name) if one is True else f"{flag(name)}={one}" for one in values if one]
