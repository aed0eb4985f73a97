"""Machine code on disk."""

import runpy
from importlib import import_module

from numba import types

from eqc.compiler.kernel_lib.cpu.compilation import CodeCache, code_cache_for, compiled


def triple(x):
    return 3 * x


def hits(code_cache):
    """As a new process would find."""
    function = compiled.__wrapped__(triple, types.int64(types.int64), code_cache)
    assert function.ctypes(14) == 42
    return function.cache_hits


def test_code_is_used_again_unless_it_is_stale_or_damaged(tmp_path):
    first, second = CodeCache(tmp_path, b"1"), CodeCache(tmp_path, b"2")
    assert [hits(cache) for cache in (first, first, second, second, None)] == [0, 1, 0, 1, 0]
    (path,) = tmp_path.iterdir()
    content = path.read_bytes()
    path.write_bytes(content[:600] + bytes(100) + content[700:])
    assert [hits(second), hits(second)] == [0, 1]


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert [hits(CodeCache(tmp_path / "file" / "cache")) for _ in range(2)] == [0, 0]


def test_only_a_module_that_numba_can_import_again_has_a_cache(tmp_path, monkeypatch):
    path = tmp_path / "exported.py"
    path.write_text("def kernel(): pass")
    assert code_cache_for(runpy.run_path(str(path))["kernel"]) is None
    monkeypatch.syspath_prepend(tmp_path)
    kernel = import_module("exported").kernel
    first = code_cache_for(kernel)
    path.write_text("def kernel(): return")
    assert first.folder == code_cache_for(kernel).folder == tmp_path / "__pycache__" / "exported"
    assert first.stamp != code_cache_for(kernel).stamp
