"""A recipe's options: parsed, remembered in the work directory, and handed to run.sh as variables."""

import argparse
import os
import shlex
from pathlib import Path
from typing import Any

import msgspec

from phasevox.errors import InputError, suggestion
from phasevox.installation import root
from phasevox.pipeline.command import Command, cores, positive
from phasevox.pipeline.corpus import MAX_PER_SPEAKER
from phasevox.pipeline.corpus_files import CORPUS_INFO
from phasevox.pipeline.provenance import shown, take_lock, write_atomically
from phasevox.pipeline.setup import Setup

OPTIONS_FILE = "options.json"
LAST_STAGE = 6

# The options that each corpus's preparation script takes; the first few are required.
CORPORA = {
    "simulated": ((), ("speakers", "seed")),
    "an4": (("corpus_dir",), ()),
    "librispeech": (("corpus_dir",), ("eval_part", "download", "download_from")),
    "folder": (("corpus_dir",), ("background_dir", "channel")),
    "kaldi": (("enroll_data", "test_data", "trials"), ("train_data",)),
    "ntt": (("corpus_dir",), ("manifest", "enroll_session", "raw_rate")),
    "sre": (("corpus_dir",), ("locate", "skip_unreadable")),
}
ONLY_FOR = {"ntt": "ntt", "sre": "nist08"}  # corpora whose script is in one recipe's own local/
FOR_ANY_CORPUS = ("channel", "skip_unreadable")
IDENTITY = ("corpus", "corpus_dir", "eval_part", "enroll_data", "test_data")  # another value is another corpus
PER_RUN = ("work_dir", "stage", "stop_stage", "force", "forget")
INPUT_PATHS = ("background_dir", "train_data", "enroll_data", "test_data", "trials", "manifest", "lexicon")
DEFAULTS = {"corpus": "simulated", "setup": "paper"}


def recipe_command(recipe: str) -> Command:
    command = Command(f"Run the {recipe} recipe. A work directory remembers its options.", prog=f"run.sh {recipe}")
    add, stages = command.add_argument, range(LAST_STAGE + 1)
    corpora = [name for name in CORPORA if ONLY_FOR.get(name, recipe) == recipe]
    add("--corpus", choices=corpora, help="the kind of data (default: simulated, which needs no download)")
    add("--corpus-dir", type=_absolute, metavar="DIR", help="where the corpus is")
    add("--setup", help=f"which systems to build: the name of a file in egs/{recipe}/ (default: paper), or a path")
    add(
        "--work-dir",
        type=lambda text: Path(text).expanduser(),
        metavar="DIR",
        help=f"where everything is written (default: work/{recipe}-<corpus>)",
    )
    add(
        "--stage", type=int, choices=stages, default=0, metavar="N", help="start here; missing earlier stages are built"
    )
    add("--stop-stage", type=int, choices=stages, default=LAST_STAGE, metavar="N", help="stop after this stage")
    add("--force", action="store_true", help="redo those stages even if they are up to date")
    add("--nj", type=positive, metavar="N", help="number of jobs (default: the cores here)")
    add("--cmd", help="local, slurm, or a Kaldi runner such as run.pl (default: that of cmd.sh)")
    add("--forget", action="append", default=[], metavar="OPTION", help="drop a remembered option, such as channel")
    command.epilog = "Stages: 0 data, 1 features, 2 and 3 models, 4 scores, 5 normalisation and fusion, 6 report."

    add = command.add_argument_group("audio").add_argument
    add("--channel", type=positive, metavar="N", help="which channel of stereo audio to use, from 1")
    add(
        "--skip-unreadable", action=argparse.BooleanOptionalAction, help="go on without audio that is absent or damaged"
    )
    add = command.add_argument_group("large corpora").add_argument
    add("--compress", action=argparse.BooleanOptionalAction, help="store features in a quarter of the space, lossily")
    add(
        "--max-per-speaker",
        type=positive,
        metavar="N",
        help=f"background recordings to keep of each (default: {MAX_PER_SPEAKER})",
    )
    add = command.add_argument_group("for one kind of corpus").add_argument
    add("--speakers", type=positive, metavar="N", help="simulated: how many speakers to evaluate")
    add("--seed", type=positive, metavar="N", help="simulated: which voices")
    add(
        "--eval-part",
        metavar="PART",
        help="librispeech: the part to evaluate (default: dev-clean); others are background",
    )
    add("--download", action="store_true", default=None, help="librispeech: fetch missing parts from OpenSLR")
    add("--download-from", metavar="URL", help="librispeech: a mirror of www.openslr.org/resources")
    add("--background-dir", type=_absolute, metavar="DIR", help="folder: other speakers, for background models")
    for name in ("train", "enroll", "test"):
        add(f"--{name}-data", type=_absolute, metavar="DIR", help=f"kaldi: your {name} data directory")
    add("--trials", type=_absolute, metavar="FILE", help="kaldi: lines of `model test target|nontarget`")
    if recipe == "ntt":
        add("--manifest", type=_absolute, metavar="FILE", help="ntt: the table of files (default: manifest.csv in it)")
        add("--enroll-session", metavar="NAME", help="ntt: the session that enrols (default: the first)")
        add("--raw-rate", type=positive, metavar="HZ", help="ntt: the rate of headerless audio (default: 16000)")
        add("--lexicon", type=_absolute, metavar="FILE", help="any: `word phone...` lines, for the HMMs' units")
    else:
        add("--locate", type=_located, action="append", metavar="NAME=PATH", help="sre: where a table or corpus is")
    return command


def _absolute(text: str) -> str:
    return os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111 (links stay as the user gave them)


def _located(text: str) -> str:
    name, _, path = text.partition("=")
    return f"{name}={_absolute(path)}"


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _as_flags(name: str, value: object) -> list[str]:
    values = value if isinstance(value, list) else [value] * bool(value)
    return [flag(name) if own is True else f"{flag(name)}={own}" for own in values]


class Recipe:
    """One run's options, over those that its work directory remembers."""

    def __init__(self, name: str, directory: Path, args: argparse.Namespace) -> None:
        self.name, self.directory, self.args = name, directory, args
        given = {key: value for key, value in vars(args).items() if value is not None and key not in PER_RUN}
        if "corpus" not in given and not args.work_dir and "corpus_dir" in given:
            raise InputError("--corpus-dir needs --corpus, to say what kind of corpus is there")
        here = root() if Path.cwd().is_relative_to(root() / "egs") else Path()
        self.work: Path = args.work_dir or here / "work" / f"{name}-{given.get('corpus', DEFAULTS['corpus'])}"
        if "setup" in given and not (directory / f"{given['setup']}.yaml").is_file():
            given["setup"] = _absolute(given["setup"])
        dropped = {*given, "recipe", *(own.lstrip("-").replace("-", "_") for own in args.forget)}
        for unknown in dropped - vars(args).keys() - {"recipe"}:
            raise InputError(f"--forget: there is no option {flag(unknown)}")
        self.remembered = {key: value for key, value in self._remembered(given).items() if key not in dropped}
        self.options: dict[str, Any] = DEFAULTS | self.remembered | given | {"recipe": name}
        self.corpus: str = self.options["corpus"]
        self._check(given)
        self.setup = self._setup()

    def variables(self) -> str:
        """Shell assignments, for `eval`."""
        args, options = self.args, self.options
        local = self.directory if self.corpus in ONLY_FOR else root()
        values: dict[str, object] = {
            "work": self.work,
            "setup": shown(self.setup.path),
            "stage": args.stage,
            "stop_stage": args.stop_stage,
            "force": "true" if args.force else "",
            "nj": options.get("nj", cores()),
            "lexicon": options.get("lexicon", ""),
            "channel": options.get("channel", ""),
            "compress": "true" if options.get("compress") else "",
            "skip_unreadable": "true" if options.get("skip_unreadable") else "",
        } | ({"cmd": options["cmd"]} if "cmd" in options else {})
        prepare = [str(local / "local" / f"prepare_{self.corpus}.py"), "--recipe", self.name]
        for name in (*CORPORA[self.corpus][0], *CORPORA[self.corpus][1], "max_per_speaker"):
            prepare += _as_flags(name, options.get(name))
        lines = [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]
        return "\n".join([*lines, f"prepare=({shlex.join(prepare)})"])

    def begin(self, lock_descriptor: int) -> str:
        """Take the work directory, remember the options, and return the run's first lines."""
        take_lock(lock_descriptor, self.work)
        self._remembered(self.options)  # the run that we waited for may have prepared another corpus
        kept = {key: value for key, value in self.options.items() if key != "download"}  # never fetch unasked
        write_atomically(self.work / OPTIONS_FILE, msgspec.json.format(msgspec.json.encode(kept)))
        place = self.options.get("corpus_dir") or self.options.get("trials")
        paths = (
            path for own in self.setup.systems.values() for path in (own.feature_path, own.ubm_path, own.model_path)
        )
        lines = {
            "recipe": self.name,
            "corpus": f"{self.corpus} ({place})"
            if place
            else "simulated voices, which show only that the pipeline works",
            "work directory": self.work,
            "setup": shown(self.setup.path),
            "configs": ", ".join(dict.fromkeys(str(shown(path)) for path in paths if path)),
        }
        unseen = {key: value for key, value in self.remembered.items() if key not in ("corpus", "corpus_dir", "setup")}
        if flags := [own for key, value in unseen.items() for own in _as_flags(key, value)]:
            lines["remembered"] = f"{shlex.join(flags)} (--forget drops one)"
        return "\n".join(f"{label + ':':16}{value}" for label, value in lines.items())

    def _remembered(self, given: dict[str, Any]) -> dict[str, Any]:
        path = self.work / OPTIONS_FILE
        if not path.exists():
            return {}
        try:
            old = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
            recipe = old["recipe"]
        except (msgspec.DecodeError, KeyError):
            raise InputError(f"{path}: is not a recipe's list of options; choose another --work-dir") from None
        given = given | {"recipe": self.name}
        changed = [key for key in ("recipe", *IDENTITY) if key in given and _is_another(key, old.get(key), given[key])]
        if changed and (self.work / "data" / CORPUS_INFO).exists():
            key = changed[0]
            held = f"the {recipe} recipe" if key == "recipe" else f"{flag(key)} {old.get(key, 'dev-clean')}"
            raise InputError(f"{self.work} holds {held}, not {given[key]}; give another --work-dir")
        return {} if {"recipe", "corpus"} & set(changed) else old

    def _check(self, given: dict[str, Any]) -> None:
        required, optional = CORPORA[self.corpus]
        if missing := [flag(name) for name in required if name not in self.options]:
            raise InputError(f"--corpus {self.corpus} needs {' and '.join(missing)}")
        for corpus, (own_required, own_optional) in CORPORA.items():
            for name in given.keys() & {*own_required, *own_optional} - {*required, *optional, *FOR_ANY_CORPUS}:
                raise InputError(
                    f"{flag(name)} does not go with --corpus {self.corpus}; it does with --corpus {corpus}"
                )
        for name in (*INPUT_PATHS, *["corpus_dir"] * ("download" not in given)):
            if name in self.options and not Path(self.options[name]).exists():
                raise InputError(
                    f"{flag(name)} {self.options[name]}: does not exist"
                    + ", and --download is not given" * (self.corpus == "librispeech")
                )
        if self.args.stage > self.args.stop_stage:
            raise InputError(f"--stage {self.args.stage} comes after --stop-stage {self.args.stop_stage}")

    def _setup(self) -> Setup:
        name = self.options["setup"]
        path = Path(name) if os.sep in name else self.directory / f"{name}.yaml"
        if not path.is_file():
            shipped = [own.stem for own in sorted(self.directory.glob("*.yaml"))]
            raise InputError(f"--setup: there is no file {shown(path)}; {suggestion(path.stem, shipped)}")
        if (setup := Setup(path)).file.recipe != self.name:
            raise InputError(f"{path}: is a setup for the {setup.file.recipe} recipe, not {self.name}")
        return setup


def _is_another(key: str, old: Any, new: Any) -> bool:
    """A corpus that is no longer where it was may be given a new place."""
    if key in ("recipe", "corpus", "eval_part"):
        return (old or "dev-clean") != new
    return bool(old) and Path(old).exists() and Path(old).resolve() != Path(new).resolve()
