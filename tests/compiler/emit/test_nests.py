"""Machine code is cached by a loop nest's structure, so most edits compile little, and change no result."""

import os
import subprocess
import sys

import numpy as np
import pytest

import eqc
from eqc.compiler.emit.cpu.nests import generalised
from eqc.compiler.kernel_lib import loader
from eqc.compiler.schedule.loop_ir import Target
from eqc.runtime.backends import select

RECURRENT = r"""
size T, H = 40
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R} \quad t \in \{1, \dots, T\}
param \mathbf{w} \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
\mathbf{h}_0 = \mathbf{0}
\mathbf{h}_t = \tanh[\mathbf{w} x_t + \mathbf{h}_{t-1} / H]
L = \frac{1}{T} \sum_i \|\mathbf{h}_T\|^2
minimize L with \operatorname{Adam}
"""
GRAPH = r"""
size N
given x \in \mathbb{R}^N
given A \in \operatorname{Graph}(N)
param w \in \mathbb{R} = 1
L = \sum_n \sin[\sum_m A_{nm} w x_m]
minimize L with \operatorname{SGD}
"""


@pytest.fixture
def bodies(monkeypatch):
    """Trains a spec, checks it against the interpreter, and gives the texts of the nests that ran."""
    configuration = loader.Configuration("cpu", "float64", *select.registers(select.Backend.CPU, "float64"))
    executor, seen = loader.load(configuration, "cpu.executor"), []
    function_of = executor.function_of
    monkeypatch.setattr(executor, "function_of", lambda body: seen.append(body) or function_of(body))

    def train(text, data, **settings):
        seen.clear()
        own, reference = (eqc.loads(text, settings, "float64", backend).fit(data, 3) for backend in ("cpu", "numpy"))
        np.testing.assert_allclose(own["loss"], reference["loss"], rtol=1e-10)
        assert seen
        return set(seen)

    return train


def sequences(length):
    return {"x": np.random.default_rng(0).standard_normal((20, length))}


def graph(share):
    rng = np.random.default_rng(0)
    half = np.triu(rng.random((200, 200)) < share, 1)
    return {"x": rng.standard_normal(200), "A": half | half.T}


def test_a_longer_sequence_or_another_size_has_the_same_nests(bodies):
    first = bodies(RECURRENT, sequences(20))
    assert bodies(RECURRENT, sequences(33)) == first
    assert bodies(RECURRENT, sequences(20), H=56) == first


def test_another_function_keeps_the_nests_of_the_rule_and_the_first_values(bodies):
    first, second = (bodies(text, sequences(20)) for text in (RECURRENT, RECURRENT.replace(r"\tanh", r"\sin")))
    with_roots = {body for body in second if "sqrt(" in body}
    assert len(with_roots) == 2
    assert with_roots <= first != second


def test_another_number_of_edges_has_the_same_nests(bodies):
    assert bodies(GRAPH, graph(0.02)) == bodies(GRAPH, graph(0.05))


def test_names_slots_and_sizes_are_no_part_of_the_text():
    def nest(name, slot, rows, scale):
        lines = [f"{name} = mem[{slot}]", f"for m in range({rows}):", f"    {name}[{rows} * m] = real({scale})"]
        return generalised(lines, Target("float32", 8, 16))

    first, second = nest("sizes", 0, 30, 0.1), nest("b", 7, 50, 0.3)
    assert first.body == second.body
    assert (second.sizes, second.reals) == ((7, 50, 50), (0.3,))


def test_a_sum_may_have_more_terms_than_python_nests_brackets():
    nest = generalised(["a = mem[0]", "a[0] = " + " + ".join(f"a[{k}]" for k in range(700))], Target("float32", 8, 16))
    numbers = list(range(700))
    code = f"def nest(mem, run):\n{nest.body}\nnest([numbers], None)"
    exec(code, {"numbers": numbers, "sizes_of": lambda _: nest.sizes})
    assert numbers[0] == 699 * 350


@pytest.mark.slow
def test_results_do_not_depend_on_what_the_cache_holds_or_on_forks(tmp_path):
    def trained(cache, size, idle):
        code = f"""
import eqc, numpy as np
from eqc.runtime.backends import select
select.idle_cores = lambda: {idle}
model = eqc.loads({RECURRENT!r}, {{"H": {size}}})
model.fit({{"x": np.random.default_rng(0).standard_normal((50, 20))}}, 20)
print(model.params["w"].tobytes().hex())
"""
        environment = os.environ | {"EQC_CACHE": str(tmp_path / cache), "EQC_THREADS": "2"}
        return subprocess.check_output([sys.executable, "-c", code], env=environment)

    trained("used", 48, 0)
    assert trained("used", 80, 0) == trained("empty", 80, 1)
