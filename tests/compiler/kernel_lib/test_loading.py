"""The library imports as it stands, once for each configuration, and from the texts in a compiled module."""

import ast
import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import eqc
from eqc.compiler import kernel_lib
from eqc.compiler.emit.expressions import function_name
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Stage
from eqc.compiler.ir.extended import GAMMAS
from eqc.compiler.kernel_lib import loader
from eqc.compiler.kernel_lib.embedded import EmbeddedPackage
from eqc.runtime.export import standalone

FOLDER = Path(kernel_lib.__file__).parent
SINGLE, DOUBLE = loader.Configuration("cpu", "float32", 8, 16), loader.Configuration("cpu", "float64", 4, 16)
MODULES = [module.name for module in pkgutil.walk_packages([str(FOLDER)], f"{kernel_lib.__name__}.")]


def simulated(code):
    """Numba chooses the simulator as it is imported, so that takes a new process."""
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    ).decode()


def test_every_module_imports_as_it_stands():
    assert len(MODULES) == len(list(FOLDER.rglob("*.py"))) - 1
    found = simulated(f"import importlib\nfor name in {MODULES}: print(importlib.import_module(name).__name__)")
    assert found.split() == MODULES


def test_it_imports_only_numpy_scipy_numba_and_itself():
    """An absolute import of its own modules would reach the default configuration, and fail in a compiled module."""
    nodes = [node for path in FOLDER.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    packages = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
    assert packages == {"numpy", "scipy", "numba", "llvmlite", "cuda"}


def test_configurations_share_a_process():
    single, double = (loader.load(configuration, "cpu.exports") for configuration in (SINGLE, DOUBLE))
    assert (single.real, single.LANES, double.real, double.LANES) == (np.float32, 8, np.float64, 4)
    assert single.exp is not double.exp
    assert single is loader.load(SINGLE, "cpu.exports")


def test_each_device_has_the_function_of_every_operator():
    rows = (row for row in ops.OPERATORS.values() if row.until == Stage.LOWERED and (row.slope or row.edges))
    wanted = {f"dd_{row.name}" if row in GAMMAS else function_name(row) for row in rows if row != ops.SCALED}
    on_gpu = simulated(
        "from eqc.compiler.kernel_lib.loader import *\n"
        "print(*vars(load(Configuration('cuda', 'float32', 1, 0), 'cuda.exports')))"
    )
    assert len(wanted) > 20
    assert wanted - set(vars(loader.load(SINGLE, "cpu.exports"))) == wanted - set(on_gpu.split()) == set()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_no_exported_name_hides_another(device):
    defined = []
    for line in ast.parse((FOLDER / device / "exports.py").read_bytes()).body:
        if isinstance(line, ast.ImportFrom) and line.names[0].name == "*":
            path = (FOLDER / device if line.level == 1 else FOLDER) / f"{line.module}.py"
            for statement in ast.parse(path.read_bytes()).body:
                if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                    defined.append(statement.name)
                else:
                    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
                    defined += {name.id for name in names if isinstance(name.ctx, ast.Store) and name.id.isupper()}
    assert {name for name in defined if defined.count(name) > 1 and not name.startswith("_")} == set()


def test_a_package_imports_from_its_texts(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    sources = {"__init__.py": "", "a.py": "x = 2", "b/__init__.py": "", "b/c.py": "from ..a import x\ny = 3 * x"}
    EmbeddedPackage("carried", sources, tmp_path).install()
    assert import_module("carried.b.c").y == 6
    with pytest.raises(ModuleNotFoundError):
        import_module("carried.d")


def test_a_compiled_module_carries_the_sources_unedited():
    carried = {
        ast.literal_eval(statement.targets[0].slice): ast.literal_eval(statement.value)
        for statement in ast.parse(standalone(eqc.loads("y = 1")._session)).body
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Subscript)
    }
    assert "DTYPE = 'float32'" in carried.pop("config.py")
    assert "cpu/executor.py" in carried
    assert carried == {path: (FOLDER / path).read_text(encoding="utf-8") for path in carried}
