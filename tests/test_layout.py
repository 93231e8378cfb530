"""The order in which folders may import each other, and what each may know."""

import ast
import configparser
import functools
import graphlib

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "alphago"
ORDER = """core compute networks training mcts games classic zero twenty48 play views stages web api
cli"""
FOLDERS = ORDER.split()


def name_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(file): file for file in PACKAGE.glob("*/**/*.py")}


@functools.cache
def imports_of(module):
    """Those inside functions too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
    return found & MODULES.keys()


def imports_from(folder):
    inside = [module for module in MODULES if f"{module}.".startswith(f"alphago.{folder}.")]
    return [(module, other) for module in inside for other in imports_of(module)]


def test_the_top_has_these_folders_and_no_loose_module():
    assert {module.split(".")[1] for module in MODULES} == set(FOLDERS)
    assert {file.name for file in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_from_those_before_it(folder):
    allowed = FOLDERS[: FOLDERS.index(folder) + 1]
    assert [pair for pair in imports_from(folder) if pair[1].split(".")[1] not in allowed] == []


def test_no_modules_import_each_other():
    graph = {module: imports_of(module) for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_zero_sees_only_the_game_interface():
    seen = {other for _, other in imports_from("zero")}
    assert {m for m in seen if m.split(".")[1] in ("games", "classic")} == {
        "alphago.games.interface"
    }


@pytest.mark.parametrize("folder", ["play.engine", "play.gtp", "views", "web", "api", "cli"])
def test_a_front_end_never_names_a_system(folder):
    systems = ("alphago.zero", "alphago.play.models.zero", "alphago.play.models.classic")
    assert [pair for pair in imports_from(folder) if pair[1].startswith(systems)] == []


def test_the_wheel_gets_every_package():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    packages = {name_of(file) for file in PACKAGE.rglob("__init__.py")}
    assert packages <= set(config["options"]["packages"].split())
