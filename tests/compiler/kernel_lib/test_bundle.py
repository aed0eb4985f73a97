"""The support files are joined into one module."""

import ast
from collections import Counter

import pytest

from eqc.compiler import kernel_lib


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_no_name_is_defined_twice(backend):
    names = Counter()
    for statement in ast.parse(kernel_lib.source(backend, "float32", 8, 16)).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names[statement.name] += 1
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            stored = (x for x in ast.walk(statement) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
            names.update(x.id for x in stored if x.id.isupper())
    assert [name for name, count in names.items() if count > 1] == []
