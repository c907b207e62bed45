"""The `phasevox` command: any step or recipe, from any directory."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from phasevox.errors import InputError, suggestion
from phasevox.installation import RECIPES, installed_root
from phasevox.pipeline.command import Command

USAGE = """usage: phasevox <step> [options]         run one step; each has --help
       phasevox run ntt|nist08 [options]  run a recipe
       phasevox copy ntt|nist08 DIR       make an editable, self-contained recipe directory
       phasevox root                      print where steps/, utils/ and conf/ are installed
       phasevox --version
"""
SCRIPT_DIRECTORIES = ("steps", "utils", "local", *(f"egs/{recipe}/local" for recipe in RECIPES))


def main() -> None:
    root, (name, *arguments) = installed_root(), sys.argv[1:] or ["--help"]
    scripts = {own: {path.stem: path for path in sorted((root / own).glob("*.py"))} for own in SCRIPT_DIRECTORIES}
    steps = {step: path for own in scripts.values() for step, path in own.items()}
    with Command(USAGE, prog="phasevox"):
        if name == "run" and {"-h", "--help"} & set(arguments[:1]):
            from phasevox.pipeline.recipe_options import recipe_command

            print(recipe_command(*RECIPES).format_help().replace("run.sh", "phasevox run"), end="")
        elif name in ("-h", "--help") or (name in ("copy", "root") and {"-h", "--help"} & set(arguments[:1])):
            print(USAGE, *(f"{own + '/':18}{' '.join(names)}" for own, names in scripts.items() if names), sep="\n")
        elif name == "--version":
            from importlib.metadata import version

            print(version("phasevox"))
        elif name == "root":
            print(root)
        elif name in ("run", "copy"):
            if not arguments or arguments[0] not in RECIPES or (name == "copy" and len(arguments) != 2):
                raise InputError(f"`{name}` is used like this\n{USAGE}")
            if name == "run":
                _become(shutil.which("bash") or "bash", str(root / "egs" / arguments[0] / "run.sh"), *arguments[1:])
            elif arguments[1] in ("-h", "--help"):
                print(USAGE)
            else:
                copy_recipe(root, arguments[0], Path(arguments[1]))
        elif script := steps.get(name.removesuffix(".py").replace("-", "_")):
            _become("/bin/sh", str(script), *arguments)
        else:
            raise InputError(f"unknown command '{name}'; {suggestion(name, ['run', 'copy', 'root', *steps])}")


def _become(*command: str) -> NoReturn:
    os.execve(command[0], command, os.environ | {"PHASEVOX_PYTHON": sys.executable})


def copy_recipe(root: Path, recipe: str, directory: Path) -> None:
    """The recipe's own files, with conf/, steps/, utils/ and local/ beside them as in a Kaldi recipe."""
    if directory.exists() and any(directory.iterdir()):
        raise InputError(f"{directory}: is not empty; name a new directory")
    ignored = shutil.ignore_patterns("__pycache__")
    for source, target in (*((own, own) for own in ("conf", "steps", "utils", "local")), (f"egs/{recipe}", ".")):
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
