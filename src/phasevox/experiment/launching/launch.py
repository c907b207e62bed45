"""Starting a recipe: its options, over those that the work directory remembers, as variables for run.sh."""

import contextlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from phasevox.corpora.reader import FOR_ANY_CORPUS, absolute, flag
from phasevox.corpora.register import readers_of
from phasevox.corpora.rendering import CORPUS_INFO
from phasevox.engine.command import cores
from phasevox.engine.provenance import as_json, shown, take_lock, write_atomically
from phasevox.engine.recipes import find_recipe, read_recipe
from phasevox.errors import InputError, suggestion
from phasevox.experiment.launching.options import (
    PATHS,
    as_flags,
    check_options,
    preparation_script,
    recipe_command,
    shipped_setups,
)
from phasevox.experiment.launching.with_encoder import write_with_encoder
from phasevox.experiment.layout import Layout
from phasevox.experiment.setup import NEEDS_DEVELOPMENT, Setup
from phasevox.installation import root

PER_RUN = ("work_dir", "stage", "stop_stage", "force", "forget", "no_remember")
PLACES = ("manifest", "corpus_dir", "trials", "test_data")
DEVELOPMENT = ("dev_speakers", "dev_trials", "dev_data")


class Launch:
    """One run of a recipe: what was asked for, where it works, and which setup it builds."""

    def __init__(self, directory: Path, words: Sequence[str]) -> None:
        self.directory = directory
        self.recipe = read_recipe(directory)
        self.readers = readers_of(self.recipe)
        self.args = recipe_command([directory]).parse_args(words)
        given = self._given()
        here = root() if Path.cwd().is_relative_to(root() / "egs") else Path()  # nothing is written under egs/
        name = f"{self.recipe.name}-{given.get('corpus', self.recipe.default_corpus)}"
        self.layout = Layout(Path(self.args.work_dir or here / "work" / name))
        forgotten = {word.lstrip("-").replace("-", "_") for word in self.args.forget or ()}
        if unknown := forgotten - vars(self.args).keys():
            raise InputError(f"--forget: there is no option {flag(min(unknown))}")
        self.remembered = {key: value for key, value in self._stored(given).items() if key not in {*given, *forgotten}}
        self.options: dict[str, Any] = {"corpus": self.recipe.default_corpus} | self.remembered | given
        self.reader = self.readers[self.options["corpus"]]
        self.options.setdefault("setup", self.reader.setup)
        check_options(self.readers, self.options, given)
        self.setup = self._setup()
        if self.setup.outside and self.options.keys().isdisjoint(DEVELOPMENT):
            raise InputError(f"{shown(self.setup.path)}: {NEEDS_DEVELOPMENT}")

    @property
    def setup_path(self) -> Path:
        """That the steps are given."""
        return self.layout.setup_with_encoder if "encoder" in self.options else self.setup.path

    def variables(self) -> str:
        """Shell assignments, for `eval`. An option that is unset or off is empty."""
        args, options = self.args, self.options
        values = {"work": self.layout.work, "setup": shown(self.setup_path), "nj": options.get("nj", cores())}
        values |= {"stage": args.stage, "stop_stage": args.stop_stage, "force": args.force or ""}
        values |= {
            name: options.get(name) or "" for name in ("lexicon", "channel", "compress", "skip_unreadable", "controls")
        }
        if "cmd" in options:  # otherwise cmd.sh has set it
            values["cmd"] = options["cmd"]
        lines = [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]
        return "\n".join([*lines, f"prepare=({shlex.join(self._preparation())})"])

    def begin(self, lock_descriptor: int) -> str:
        """Take the work directory, remember the options, and return the run's first lines."""
        options, layout = self.options, self.layout
        take_lock(lock_descriptor, layout.work)
        self._stored(options)  # the run that we waited for may have prepared another corpus
        if "encoder" in options:
            write_with_encoder(self.setup, Path(options["encoder"]), self.setup_path)
        kept = {key: value for key, value in options.items() if key != "download"}  # never fetch unasked
        if not self.args.no_remember:
            write_atomically(layout.last_root, os.fsencode(root()))
            write_atomically(layout.options, as_json(kept).encode())

        place = next(filter(None, map(options.get, PLACES)), "which shows only that the pipeline works")
        systems = self.setup.systems.values()
        configs = [path for system in systems for path in (system.feature_path, system.ubm_path, system.model_path)]
        unseen = sorted(self.remembered.keys() - {"corpus", "corpus_dir", "setup", "encoder"})
        flags = [word for key in unseen for word in as_flags(key, self.remembered[key])]
        lines = {
            "recipe": self.recipe.name,
            "corpus": f"{options['corpus']} ({place})",
            "work directory": layout.work,
            "setup": shown(self.setup.path),
            "encoder": options.get("encoder"),
            "configs": ", ".join(str(shown(path)) for path in dict.fromkeys(configs) if path),
            "remembered": flags and f"{shlex.join(flags)} (--forget drops one)",
        }
        return "\n".join(f"{label + ':':16}{value}" for label, value in lines.items() if value)

    def _preparation(self) -> list[str]:
        """Stage 0's command line."""
        names = ["recipe", *(option.name for option in (*self.reader.options, *FOR_ANY_CORPUS))]
        values = {name: self.options.get(name) for name in names} | {
            "dev_share": self.setup.file.dev_share,
            "sample_rate": max(
                (one.feature.sample_rate for one in self.setup.systems.values() if not one.model.needs_encoder),
                default=0,
            ),
        }
        flags = [word for name, value in values.items() for word in as_flags(name, value)]
        return [str(preparation_script(self.directory, self.options["corpus"])), *flags, str(self.layout.data)]

    def _given(self) -> dict[str, Any]:
        args = self.args
        if (args.corpus_dir or args.manifest) and not args.corpus and not args.work_dir:
            raise InputError("--corpus-dir and --manifest need --corpus, to say what kind of corpus is there")
        if args.stage > args.stop_stage:
            raise InputError(f"--stage {args.stage} comes after --stop-stage {args.stop_stage}")
        given = {key: value for key, value in vars(args).items() if value is not None and key not in PER_RUN}
        if args.setup and args.setup not in shipped_setups(self.directory):
            given["setup"] = absolute(args.setup)
        return msgspec.to_builtins(given, enc_hook=os.fspath) | {"recipe": self.recipe.name}

    def _stored(self, given: dict[str, Any]) -> dict[str, Any]:
        """The work directory's options, once it is known not to hold another corpus than the one given."""
        if not self.layout.options.exists():
            return {}
        stored = _read_options(self.layout)
        corpus = stored.get("corpus", self.recipe.default_corpus)
        options = self.readers[corpus].options if corpus in self.readers else ()
        identifying = {"recipe": None, "corpus": corpus} | {one.name: one.default for one in options if one.identifies}
        held = identifying | stored
        changed = [key for key in identifying if key in given and _differs(key, held[key], given[key])]
        if changed and (self.layout.data / CORPUS_INFO).exists():
            key = changed[0]
            what = f"the {held[key]} recipe" if key == "recipe" else f"{flag(key)} {held[key]}"
            raise InputError(f"{self.layout.work} holds {what}, not {given[key]}; give another --work-dir")
        return {} if {"recipe", "corpus"} & set(changed) else {"setup": "paper"} | stored  # format 1 may not name it

    def _setup(self) -> Setup:
        shipped = shipped_setups(self.directory)
        path = shipped.get(self.options["setup"]) or Path(self.options["setup"])
        if not path.is_file():
            raise InputError(f"--setup: there is no file {shown(path)}; {suggestion(path.stem, shipped)}")
        if (setup := Setup(path)).file.recipe != self.recipe.name:
            raise InputError(f"{path}: is a setup for the {setup.file.recipe} recipe, not {self.recipe.name}")
        return setup


def last_launch(work: Path) -> Launch:
    """The recipe as it last ran there."""
    layout = Layout(work)
    if not layout.options.is_file():
        raise InputError(f"{work}: is not a recipe's work directory; `run.sh --stop-stage 0` makes one")
    return Launch(find_recipe(_read_options(layout)["recipe"])[0], [f"--work-dir={work}"])


def _read_options(layout: Layout) -> dict[str, Any]:
    with contextlib.suppress(msgspec.DecodeError):
        if "recipe" in (stored := msgspec.json.decode(layout.options.read_bytes(), type=dict[str, Any])):
            return stored
    raise InputError(f"{layout.options}: is not a recipe's list of options; choose another --work-dir")


def _differs(option: str, old: str | None, new: str) -> bool:
    """A corpus that is no longer where it was may be given a new place."""
    if option in PATHS:
        return old is not None and Path(old).exists() and Path(old).resolve() != Path(new).resolve()
    return old != new
