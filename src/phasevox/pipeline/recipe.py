"""Starting a recipe: its options, over those that the work directory remembers, as variables for run.sh."""

import argparse
import os
import shlex
from pathlib import Path
from typing import Any

import msgspec

from phasevox.errors import InputError, suggestion
from phasevox.installation import root
from phasevox.pipeline.command import cores
from phasevox.pipeline.corpus_files import CORPUS_INFO
from phasevox.pipeline.provenance import RECORDS, shown, take_lock, write_atomically
from phasevox.pipeline.recipe_options import (
    CORPORA,
    DEVELOPMENT,
    absolute,
    as_flags,
    check_options,
    flag,
    recipe_command,
)
from phasevox.pipeline.setup import NEEDS_DEVELOPMENT, Setup

OPTIONS_FILE, ROOT_FILE = "options.json", f"{RECORDS}/root"
DEFAULTS = {"corpus": "simulated", "eval_part": "dev-clean"}
PER_RUN = ("work_dir", "stage", "stop_stage", "force", "forget", "no_remember")
# Another value of any of these is another corpus.
NAMES, PLACES = ("recipe", "corpus", "eval_part"), ("corpus_dir", "enroll_data", "test_data")


class Recipe:
    def __init__(self, name: str, directory: Path, args: argparse.Namespace) -> None:
        self.name, self.directory, self.args = name, directory, args
        given = self._given()
        here = root() if Path.cwd().is_relative_to(root() / "egs") else Path()  # nothing is written under egs/
        self.work = Path(args.work_dir or here / "work" / f"{name}-{(DEFAULTS | given)['corpus']}")
        forgotten = {own.lstrip("-").replace("-", "_") for own in args.forget}
        if unknown := forgotten - vars(args).keys():
            raise InputError(f"--forget: there is no option {flag(min(unknown))}")
        self.remembered = {key: own for key, own in self._stored(given).items() if key not in {*given, *forgotten}}
        chosen = self.remembered | given
        self.chosen: dict[str, Any] = {"setup": CORPORA[(DEFAULTS | chosen)["corpus"]].setup} | chosen
        self.options = DEFAULTS | self.chosen
        check_options(self.options, given)
        self.setup = self._setup()
        if self.setup.outside and self.options.keys().isdisjoint(DEVELOPMENT):
            raise InputError(f"{shown(self.setup.path)}: {NEEDS_DEVELOPMENT}")

    def variables(self) -> str:
        """Shell assignments, for `eval`. An option that is unset or off is empty."""
        args, options, corpus = self.args, self.options, self.options["corpus"]
        values = {"work": self.work, "setup": shown(self.setup.path), "nj": options.get("nj", cores())}
        values |= {"stage": args.stage, "stop_stage": args.stop_stage, "force": args.force or ""}
        values |= {name: options.get(name) or "" for name in ("lexicon", "channel", "compress", "skip_unreadable")}
        if "cmd" in options:  # otherwise cmd.sh has set it
            values["cmd"] = options["cmd"]
        reader = CORPORA[corpus]
        script = (self.directory if reader.only_for else root()) / "local" / f"prepare_{corpus}.py"
        names = (
            "recipe",
            *reader.required,
            *reader.optional,
            "max_per_speaker",
            "dev_speakers",
            "dev_trials",
            "columns",
        )
        prepare = [str(script), *(own for name in names for own in as_flags(name, options.get(name)))]
        prepare += as_flags("dev_share", self.setup.file.dev_share)
        prepare += as_flags("sample_rate", max(system.feature.sample_rate for system in self.setup.systems.values()))
        lines = [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]
        return "\n".join([*lines, f"prepare=({shlex.join(prepare)})"])

    def begin(self, lock_descriptor: int) -> str:
        """Take the work directory, remember the options, and return the run's first lines."""
        take_lock(lock_descriptor, self.work)
        self._stored(self.options)  # the run that we waited for may have prepared another corpus
        kept = {key: value for key, value in self.chosen.items() if key != "download"}  # never fetch unasked
        if not self.args.no_remember:
            write_atomically(self.work / ROOT_FILE, os.fsencode(root()))
            write_atomically(self.work / OPTIONS_FILE, msgspec.json.format(msgspec.json.encode(kept)))

        place = (
            self.options.get("corpus_dir") or self.options.get("trials") or "which shows only that the pipeline works"
        )
        systems = self.setup.systems.values()
        configs = {
            str(shown(path)): None for s in systems for path in (s.feature_path, s.ubm_path, s.model_path) if path
        }
        unseen = sorted(self.remembered.keys() - {"corpus", "corpus_dir", "setup"})
        flags = [own for key in unseen for own in as_flags(key, self.remembered[key])]
        lines = {
            "recipe": self.name,
            "corpus": f"{self.options['corpus']} ({place})",
            "work directory": self.work,
            "setup": shown(self.setup.path),
            "configs": ", ".join(configs),
            "remembered": flags and f"{shlex.join(flags)} (--forget drops one)",
        }
        return "\n".join(f"{label + ':':16}{value}" for label, value in lines.items() if value)

    def _given(self) -> dict[str, Any]:
        args = self.args
        if args.corpus_dir and not args.corpus and not args.work_dir:
            raise InputError("--corpus-dir needs --corpus, to say what kind of corpus is there")
        if args.stage > args.stop_stage:
            raise InputError(f"--stage {args.stage} comes after --stop-stage {args.stop_stage}")
        given = {key: value for key, value in vars(args).items() if value is not None and key not in PER_RUN}
        if args.setup and not (self.directory / f"{args.setup}.yaml").is_file():
            given["setup"] = absolute(args.setup)
        return given | {"recipe": self.name}

    def _stored(self, given: dict[str, Any]) -> dict[str, Any]:
        """The work directory's options, once it is known not to hold another corpus than the one given."""
        path = self.work / OPTIONS_FILE
        if not path.exists():
            return {}
        try:
            stored = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
            held = DEFAULTS | stored | {"recipe": stored["recipe"]}
        except (msgspec.DecodeError, KeyError):
            raise InputError(f"{path}: is not a recipe's list of options; choose another --work-dir") from None
        changed = [key for key in NAMES if key in given and given[key] != held[key]]
        changed += [key for key in PLACES if key in given and key in held and _is_elsewhere(held[key], given[key])]
        if changed and (self.work / "data" / CORPUS_INFO).exists():
            key = changed[0]
            what = f"the {held[key]} recipe" if key == "recipe" else f"{flag(key)} {held[key]}"
            raise InputError(f"{self.work} holds {what}, not {given[key]}; give another --work-dir")
        return {} if {"recipe", "corpus"} & set(changed) else {"setup": "paper"} | stored  # 0.1 left that unsaid

    def _setup(self) -> Setup:
        name = self.options["setup"]
        path = Path(name) if os.sep in name else self.directory / f"{name}.yaml"
        if not path.is_file():
            shipped = [own.stem for own in sorted(self.directory.glob("*.yaml"))]
            raise InputError(f"--setup: there is no file {shown(path)}; {suggestion(path.stem, shipped)}")
        if (setup := Setup(path)).file.recipe != self.name:
            raise InputError(f"{path}: is a setup for the {setup.file.recipe} recipe, not {self.name}")
        return setup


def remembered_recipe(work: Path) -> Recipe:
    """The recipe as it last ran there. If that was a copied recipe, its configs become the ones that are found."""
    try:
        name = msgspec.json.decode((work / OPTIONS_FILE).read_bytes(), type=dict[str, Any])["recipe"]
    except (OSError, msgspec.DecodeError, KeyError):
        raise InputError(f"{work}: is not a recipe's work directory; `run.sh --stop-stage 0` makes one") from None
    if (work / ROOT_FILE).exists() and (last := Path(os.fsdecode((work / ROOT_FILE).read_bytes()))).is_dir():
        os.environ["PHASEVOX_ROOT"] = str(last)
    directory = root() / "egs" / name if (root() / "egs").is_dir() else root()  # a copied recipe is its own root
    return Recipe(name, directory, recipe_command(name).parse_args([f"--work-dir={work}"]))


def _is_elsewhere(old: str, new: str) -> bool:
    """A corpus that is no longer where it was may be given a new place."""
    return Path(old).exists() and Path(old).resolve() != Path(new).resolve()
