"""A terminal shows that eqc is compiling, and a pipe gets nothing."""

import os
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")
CODE = """
from eqc.runtime.compilation.parallel_compile import side_by_side
side_by_side([int] * 2, 0)
side_by_side([], 0)
"""


def test_the_line_counts_kernels_and_is_wiped():
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", CODE], stderr=terminal, check=True)
    shown = [line for line in os.read(screen, 1000).decode().split("\r") if line]
    os.close(screen)
    os.close(terminal)
    assert shown == ["compiling kernel 1 of 2", "compiling kernel 2 of 2", " " * 23]
    assert subprocess.run([sys.executable, "-c", CODE], capture_output=True, check=True).stderr == b""
