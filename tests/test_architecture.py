"""The rules that keep the library easy to find one's way in."""

import ast
import re

import pytest
from helpers import ROOT

LIBRARY = ROOT / "src/phasevox"
MODULES = sorted(LIBRARY.rglob("*.py"))
LAYERS = [
    {"errors", "settings", "compute", "groups", "installation"},
    {"dsp"},
    {"speech"},
    {"features", "models", "scoring", "simulation"},
    {"system"},
    {"io", "report"},
    {"engine"},
    {"store"},
    {"corpora"},
    {"stages"},
    {"experiment"},
    {"api"},
    {"cli", "__init__"},
]
LEVEL = {name: number for number, layer in enumerate(LAYERS) for name in layer}


def packages_imported(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("phasevox.")}


@pytest.mark.parametrize(
    "line", ["import phasevox.api.audio", "from phasevox import api", "from phasevox.api import x"]
)
def test_every_form_of_import_is_seen(line):
    assert packages_imported(f"def late():\n    {line}") == {"api"}


def test_imports_run_one_way():
    for path in MODULES:
        package = path.relative_to(LIBRARY).parts[0].removesuffix(".py")
        for used in packages_imported(path.read_text()) - {package}:
            assert LEVEL[used] < LEVEL[package], f"{path} imports {used}"


def test_no_folder_has_more_than_20_files():
    for folder in {path.parent for path in MODULES}:
        assert sum(path.is_file() for path in folder.iterdir()) <= 20, folder


def test_no_module_compares_with_a_recipes_name():
    names = "|".join(path.parent.name for path in ROOT.glob("egs/*/recipe.yaml"))
    for path in MODULES:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Compare | ast.Match):
                assert not re.search(f"'({names})'", ast.unparse(node)), f"{path}:{node.lineno}"
