"""What the source imports is what the package declares."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from surface import ROOT

LOADED_BY_OTHERS = {"tzdata"}  # by zoneinfo


def normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def imported():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_import_is_declared_and_every_dependency_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [each for extra, listed in project["optional-dependencies"].items() if extra != "dev" for each in listed]
    declared = {normal(re.match(r"[\w.-]+", each)[0]) for each in project["dependencies"] + extras} - {"awi-tui"}
    owners = packages_distributions()
    modules = set(imported()) - sys.stdlib_module_names - {"awi_engine", "awi_tui"}
    providers = {module: declared.intersection(map(normal, owners.get(module, [module]))) for module in modules}
    assert [module for module, names in providers.items() if not names] == []
    assert declared - set().union(*providers.values()) == LOADED_BY_OTHERS
