"""pyproject.toml names what the source has, and what it imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
OPTIONAL = {"huggingface_hub", "tokenizers", "cuda", "gymnasium", "IPython", "jax", "mpi4py", "torch"}
"""Imported only by the feature that needs it."""


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported():
    for path in (path for folder in FOLDERS.values() for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_dependencies_are_those_that_are_imported():
    modules, providers = set(imported()) - sys.stdlib_module_names - OPTIONAL - {"eqc"}, packages_distributions()
    needed = {canonical(providers[module][0]) for module in modules}
    assert needed == set(map(canonical, PROJECT["project"]["dependencies"]))


def test_every_package_is_installed():
    files = (path for folder in FOLDERS.values() for path in (ROOT / folder).rglob("*.py") if folder != "api")
    packages = {".".join(("eqc", *path.parent.relative_to(ROOT).parts)) for path in files}
    assert packages <= set(PROJECT["tool"]["setuptools"]["packages"])
