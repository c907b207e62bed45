"""A recipe's command line, and which of its options go with which corpus."""

import argparse
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phasevox.corpora.reader import CHANNEL, FOR_ANY_CORPUS, Option, Reader, absolute, directory, flag
from phasevox.corpora.readers import READERS
from phasevox.corpora.register import SPOOFING_READERS, readers_of
from phasevox.engine.command import Command, positive
from phasevox.engine.recipes import read_recipe
from phasevox.errors import InputError
from phasevox.installation import RECIPE_FILE, root

LAST_STAGE = 6
LEXICON = Option("lexicon", "lines of `word phone...`, for the HMMs' units", absolute)
ENCODER = Option("encoder", "a pretrained ONNX speaker encoder, to add as a stream", absolute)
ALSO_FOR_FEATURES = ("channel", "skip_unreadable")
PATHS = {  # the options that name a file or directory
    option.name
    for options in (
        *(reader.options for reader in (*READERS.values(), *SPOOFING_READERS.values())),
        FOR_ANY_CORPUS,
        [LEXICON, ENCODER],
    )
    for option in options
    if option.type in (absolute, directory)
}


def preparation_script(recipe_directory: Path, corpus: str) -> Path | None:
    """The recipe's own, or else one that all recipes share."""
    scripts = (top / "local" / f"prepare_{corpus}.py" for top in (recipe_directory, root()))
    return next(filter(Path.is_file, scripts), None)


def shipped_setups(recipe_directory: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(recipe_directory.glob("*.yaml")) if path.name != RECIPE_FILE}


def recipe_command(directories: Sequence[Path]) -> Command:
    """Of one recipe or, for help alone, of several."""
    recipes = list(map(read_recipe, directories))
    name, default = "|".join(recipe.name for recipe in recipes), recipes[0].default_corpus
    readers = [
        (corpus, reader)
        for top, recipe in zip(directories, recipes)
        for corpus, reader in readers_of(recipe).items()
        if preparation_script(top, corpus)
    ]
    corpora, enrols = list(dict(readers)), any(recipe.enrols for recipe in recipes)
    command = Command(f"Run the {name} recipe. A work directory remembers its options.", prog=f"run.sh {name}")
    command.epilog = "Stages: 0 data, 1 features, 2 and 3 models, 4 scores, 5 fusion, 6 exported model and report."
    stage: dict[str, Any] = {"type": int, "choices": range(LAST_STAGE + 1), "metavar": "N"}
    tuned = ", ".join(dict.fromkeys(corpus for corpus, reader in readers if reader.setup == "tuned"))
    setups = ", ".join(dict.fromkeys(name for top in directories for name in shipped_setups(top)))

    add = command.add_argument
    add("--corpus", choices=corpora, help=f"the kind of data (default: {default})")
    add("--stage", **stage, default=0, help="start here; missing earlier stages are built")
    add("--stop-stage", **stage, default=LAST_STAGE, help="stop after this stage")
    for option in (
        Option("corpus_dir", "where the corpus is", absolute),
        Option("setup", f"which systems to build: {setups}, or a path (tuned is the default for {tuned})"),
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
    has_hmms = any(recipe.trains_on_frames for recipe in recipes)
    for option in (CHANNEL, *(*FOR_ANY_CORPUS, ENCODER) * enrols, *[LEXICON] * has_hmms):
        add(flag(option.name), **option.keywords())

    add = command.add_argument_group("for one kind of corpus").add_argument
    for option in {option.name: option for _, reader in readers for option in reader.options}.values():
        takers = dict.fromkeys(corpus for corpus, reader in readers if option.name in reader.names)
        if option.name not in ("corpus_dir", *ALSO_FOR_FEATURES):
            # Whether a directory is there is checked later, along with the remembered ones.
            kind = absolute if option.type is directory else option.type
            shown = dataclasses.replace(option, help=f"{', '.join(takers)}: {option.help}", type=kind)
            add(flag(option.name), **shown.keywords(), default=None)
    return command


def check_options(readers: Mapping[str, Reader], options: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """options : all that apply to this run. given : those that are on its command line."""
    corpus, reader = options["corpus"], readers[options["corpus"]]
    if missing := [flag(option.name) for option in reader.options if option.required and option.name not in options]:
        raise InputError(f"--corpus {corpus} needs {' and '.join(missing)}")
    for name in given.keys() - ALSO_FOR_FEATURES - reader.names:
        if takers := [other for other in readers if name in readers[other].names]:
            raise InputError(f"{flag(name)} does not go with --corpus {corpus}; it does with --corpus {takers[0]}")
    for name in PATHS & options.keys():
        paths = options[name] if isinstance(options[name], list) else [options[name]]
        if (absent := [path for path in paths if not Path(path).exists()]) and "download" not in given:
            remedy = "; --download would fetch it" if name == "corpus_dir" and "download" in reader.names else ""
            raise InputError(f"{flag(name)} {absent[0]}: does not exist{remedy}")


def as_flags(name: str, value: object) -> list[str]:
    """An option as it would be typed; nothing if it is unset or off."""
    values = value if isinstance(value, list) else [value]
    return [flag(name) if one is True else f"{flag(name)}={one}" for one in values if one]
