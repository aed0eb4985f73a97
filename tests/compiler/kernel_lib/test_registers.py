"""The machine code of the microkernel, for several processors. It is compiled and read, and never run."""

import json
import os
import re
import subprocess
import sys

import pytest

from eqc.compiler.kernel_lib.cpu.compilation import IS_X86

COMPILE = """
import json, sys
from eqc.compiler.kernel_lib.loader import Configuration, load

configuration = Configuration("cpu", "float32", *map(int, sys.argv[1:]))
calls, compilation, gemm = (load(configuration, f"cpu.{name}") for name in ("calls", "compilation", "gemm"))

class Printing(compilation.CFunc):
    def compile(self):
        super().compile()
        print(json.dumps(self._library.get_asm_str()))

compilation.CFunc = Printing
compilation.compiled(gemm.multiply, calls.ROUTINE, None)
"""
AVX2 = "+avx,+avx2,+fma"


@pytest.mark.skipif(not IS_X86, reason="it reads x86 assembly")
@pytest.mark.parametrize(
    ("cpu", "features", "lanes", "registers"),
    [
        ("znver3", AVX2, 8, 16),
        pytest.param("znver2", AVX2, 8, 16, marks=pytest.mark.slow),
        pytest.param("skylake", AVX2, 8, 16, marks=pytest.mark.slow),
        pytest.param("znver4", AVX2 + ",+avx512f,+avx512vl", 16, 32, marks=pytest.mark.slow),
        pytest.param("sapphirerapids", AVX2 + ",+avx512f,+avx512vl", 16, 32, marks=pytest.mark.slow),
    ],
)
def test_the_sums_of_a_tile_stay_in_registers(cpu, features, lanes, registers):
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-c", COMPILE, str(lanes), str(registers)]
    assembly = json.loads(subprocess.check_output(command, env=environment))
    blocks = re.findall(r"^(\.LBB\w+):\n((?:\t.*\n)*)", assembly, re.MULTILINE)
    loops = [body for label, body in blocks if "vfmadd" in body and f"\t{label}\n" in body]
    assert len(loops) >= 8
    assert [line for body in loops for line in re.findall(r".*(?:mm.*\(%rsp\)|\(%rsp\).*mm).*", body)] == []
