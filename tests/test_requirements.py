"""`pip install -r requirements.txt` brings all that the source imports."""

import ast
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
OURS = {"miml_core", "pages", "app"}
FOR_A_CLUSTER = {"dask", "distributed"}


def imported_packages():
    for file in (ROOT / "app.py", *ROOT.glob("miml_core/**/*.py"), *ROOT.glob("pages/**/*.py")):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_requirements_are_exactly_what_is_imported():
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    listed = {canonicalize_name(Requirement(line).name) for line in lines if line[0] != "#"}
    distributions = packages_distributions()
    packages = set(imported_packages()) - sys.stdlib_module_names - OURS - FOR_A_CLUSTER
    assert {canonicalize_name(distributions[package][0]) for package in packages} == listed
