"""The `phasevox` command: any step or recipe, from any directory."""

import fnmatch
import os
import shutil
import sys
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NoReturn

from phasevox.engine.command import Command
from phasevox.errors import InputError, suggestion
from phasevox.installation import installed_root, recipe_directories

HELP = {"-h", "--help"}
USAGE = """usage: phasevox run RECIPE [options]   run a recipe: {recipes}
       phasevox copy RECIPE DIR        make an editable, self-contained recipe directory
       phasevox COMMAND [options]      one of those below; each has --help
       phasevox root                   print where steps/, utils/ and conf/ are installed
       phasevox --version
"""
JOBS = {  # a script that is in none is plumbing, which the recipes call
    "Who is speaking": "compare enroll verify identify adapt list_speakers remove_speaker",
    "Is it genuine": "detect",
    "Look and compare": "plot plot_det plot_relative_phase plot_delta_phase compute_metrics compare_scores sweep",
    "Prepare data": "prepare_* validate_data fix_data subset_data combine_data augment_data",
    "Make features": "make_feats",
    "Train": "train_ubm acc_stats train_jfa train_hmm train_classifier keep_cohort borrow_stream",
    "Enrol and score": "enroll_jfa train_speakers extract_* score_*",
    "Fuse and report": "train_calibration fuse_scores fuse_score_files export_model run_controls make_report",
    "Run Kaldi's jobs": "run_local run_slurm",
}


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    root = installed_root()
    recipes = {directory.name: directory for directory in recipe_directories() if directory.parent == root / "egs"}
    folders = root / "steps", root / "utils", root / "local", *(directory / "local" for directory in recipes.values())
    scripts = {path.stem: path for folder in folders for path in sorted(folder.glob("*.py"))}
    usage = USAGE.format(recipes=", ".join(recipes))
    with Command(usage, prog="phasevox"):
        if name in HELP or (name in ("copy", "root") and HELP.intersection(arguments)):
            print(usage, *_by_job(scripts), sep="\n")
        elif name == "run" and HELP.intersection(arguments[:1]):
            from phasevox.experiment.launching.options import recipe_command

            print(recipe_command(list(recipes.values())).format_help().replace("run.sh", "phasevox run"), end="")
        elif name == "--version":
            from importlib.metadata import version

            print(version("phasevox"))
        elif name == "root":
            print(root)
        elif name == "run" and arguments and arguments[0] in recipes:
            _become(shutil.which("bash") or "bash", str(recipes[arguments[0]] / "run.sh"), *arguments[1:])
        elif name == "copy" and len(arguments) == 2 and arguments[0] in recipes:
            copy_recipe(root, arguments[0], Path(arguments[1]))
        elif name in ("run", "copy"):
            raise InputError(f"`{name}` is used like this\n{usage}")
        elif script := scripts.get(name.removesuffix(".py").replace("-", "_")):
            _become("/bin/sh", str(script), *arguments)
        else:
            raise InputError(f"unknown command '{name}'; {suggestion(name, ['run', 'copy', 'root', *scripts])}")


def _by_job(scripts: Collection[str]) -> Iterator[str]:
    for job, patterns in JOBS.items():
        names = " ".join(name for pattern in patterns.split() for name in fnmatch.filter(scripts, pattern))
        yield textwrap.fill(names, 100, initial_indent=f"{job + ':':20}", subsequent_indent=" " * 20)


def _become(*command: str) -> NoReturn:
    os.execve(command[0], command, os.environ | {"PHASEVOX_PYTHON": sys.executable})


def copy_recipe(root: Path, recipe: str, directory: Path) -> None:
    """The recipe's own files, with conf/, steps/, utils/ and local/ beside them as in a Kaldi recipe."""
    if directory.exists() and any(directory.iterdir()):
        raise InputError(f"{directory}: is not empty; name a new directory")
    ignored = shutil.ignore_patterns("__pycache__")
    targets = {name: name for name in ("conf", "steps", "utils", "local")} | {f"egs/{recipe}": "."}
    for source, target in targets.items():
        shutil.copytree(root / source, directory / target, ignore=ignored, dirs_exist_ok=True, copy_function=_copy)
        (directory / target).chmod(0o755)
    _copy(root / "path.sh", directory / "path.sh")
    for script in (directory / "local").glob("*.py"):  # the recipe's own now lie one level below utils/
        script.write_bytes(script.read_bytes().replace(b"/../../../utils/", b"/../utils/"))
    (directory / ".python").write_text(f"{sys.executable}\n")
    print(f"Copied the {recipe} recipe. Edit it as you like, and run {directory / 'run.sh'}")


def _copy(source: str | Path, target: str | Path) -> None:
    """Writable, even from a read-only install."""
    shutil.copyfile(source, target)
    Path(target).chmod(0o755 if Path(source).suffix in (".py", ".sh") and os.access(source, os.X_OK) else 0o644)
