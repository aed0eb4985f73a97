"""What the scheduler does only to large programs: masks, vectors within an example, and scatters among threads."""

from dataclasses import replace

import numpy as np
import pytest
from numba.core import event
from scipy import sparse

import eqc
from eqc.compiler.analysis import cost_model
from eqc.compiler.driver.pipeline import lower
from eqc.compiler.interpreter.interpreter import Interpreter
from eqc.compiler.ir.expr import EXAMPLES, KEY, STEPS, Stage
from eqc.compiler.ir.verifier import verify
from eqc.compiler.schedule.driver import schedule
from eqc.compiler.schedule.guard_materialisation import with_masks
from eqc.compiler.schedule.loop_ir import Product, Target, kernels, leaves
from eqc.runtime.backends import select
from eqc.runtime.compilation import cache, loader
from eqc.runtime.compilation.build import Build
from eqc.runtime.manifest import Request, RequestKind
from support.programs import MOVES, sample

TARGET = Target("float32", 8)
HEAD = r"""
size C = 7, N = 12
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{C \times N}
param W \in \mathbb{R}^{C \times C \times 3}
param V \in \mathbb{R}^{C \times C}
H = \tanh[V x]
"""
TAIL = "\n" + r"L = \sum_{i,c,n} \sin[Y_{cn} + n]" + "\n" + r"minimize L with \operatorname{SGD}[\alpha = 0.01]"
GUARDED = {
    "same": r"Y_{cn} = \sum_{d,k} W_{cdk} \operatorname{pad}[H]_{d, n+k-2} \quad n \in [N]",
    "strided": r"Y_{cn} = \sum_{d,k} W_{cdk} \operatorname{pad}[H]_{d, 2n+k-3} \quad n \in [6]",
    "dilated and causal": r"Y_{cn} = \sum_{d,k} W_{cdk} \operatorname{pad}[H]_{d, n-2k+2} \quad n \in [N]",
    "triangle": r"""S = \tanh[H^\top H]
Y_{cn} = \sum_{m=1}^{n} S_{mn} H_{cm}""",
    "layers": r"""Z_0 = H
Z_{lcn} = \tanh[\sum_{d,k} W_{cdk} \operatorname{pad}[Z_{l-1}]_{d, n+k-2}] \quad l \in [3], n \in [N]
Y = Z_3""",
}


def lowered(text, request=Request(RequestKind.STEP), **sizes):  # noqa: B008
    return lower(Build(loader.gather("spec", text, None), {}, sizes).entry(request))


def products(plan):
    return [leaf for kernel, _ in kernels(plan.steps) for leaf in leaves(kernel.body) if isinstance(leaf, Product)]


def assert_same_step(text, data, **options):
    models = [eqc.loads(text, backend=backend, dtype="float64") for backend in ("numpy", "cpu")]
    losses = [model.fit(data, steps=3, **options)["loss"] for model in models]
    np.testing.assert_allclose(losses[1], losses[0], rtol=1e-9)
    for name, value in models[0].params.items():
        np.testing.assert_allclose(models[1].params[name], value, rtol=1e-8, atol=1e-10, err_msg=name)


@pytest.mark.parametrize("name", GUARDED)
def test_masks_keep_every_value_and_let_the_microkernel_in(name):
    entry, rng = lowered(HEAD + GUARDED[name] + TAIL), np.random.default_rng(0)
    masked = with_masks(entry.program, is_training=True)
    verify(masked, Stage.LOWERED)
    shapes = {n: [3 if a.is_example else int(a.size) for a in t.axes] for n, t in masked.tensors.items() if t.is_input}
    inputs = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    before, after = (Interpreter(p)(inputs, {EXAMPLES: 3, STEPS: 0, KEY: 0}) for p in (entry.program, masked))
    for result in entry.results:
        np.testing.assert_allclose(after[result], before[result], rtol=1e-10, atol=1e-12)
    assert len(masked.equations) >= len(entry.program.equations) + 3
    assert len(products(schedule(entry, TARGET))) >= 5


@pytest.mark.parametrize("name", ["same", "strided", "dilated and causal", "layers", "depthwise"])
def test_the_derivative_of_a_padded_convolution_gathers_unless_it_has_a_stride(name, monkeypatch):
    monkeypatch.setattr(cost_model, "MIN_GATHERED_POINTS", 0)
    monkeypatch.setattr(cost_model, "MIN_MASK_REUSE", 1)
    monkeypatch.setattr(cost_model, "MIN_MASKED_POINTS", 0)
    layer = GUARDED.get(name, r"Y_{cn} = \sum_k W_{c1k} \operatorname{pad}[H]_{c, n+k-2} \quad n \in [N]")
    entry, rng = lowered(HEAD + layer + TAIL), np.random.default_rng(0)
    masked = with_masks(entry.program, is_training=True, in_pieces=True)
    verify(masked, Stage.LOWERED)
    assert any(len(subscript.free_symbols) > 1 for e in masked.equations for subscript in e.at) == (name == "strided")
    shapes = {n: [3 if a.is_example else int(a.size) for a in t.axes] for n, t in masked.tensors.items() if t.is_input}
    inputs = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    before, after = (Interpreter(p)(inputs, {EXAMPLES: 3, STEPS: 0, KEY: 0}) for p in (entry.program, masked))
    for result in entry.results:
        np.testing.assert_allclose(after[result], before[result], rtol=1e-10, atol=1e-12)


def test_a_guard_still_hides_data_that_is_not_finite():
    entry = lowered(HEAD + GUARDED["triangle"], Request(RequestKind.EVALUATE, ("Y",)))
    x = np.ones((1, 7, 12))
    x[..., -1] = np.nan
    found = Interpreter(with_masks(entry.program, is_training=False))({"x": x, "V": np.eye(7)}, {EXAMPLES: 1})
    assert np.isnan(found[entry.outputs["Y"]]).any(axis=(0, 1)).tolist() == [False] * 11 + [True]


def test_a_sum_over_the_past_of_a_recurrence_is_left_alone():
    layer = r"""param U \in \mathbb{R}^{N \times N}
Y_{cn} = \tanh[H_{cn} + \sum_{m=1}^{n-1} U_{mn} Y_{cm}]"""
    program = lowered(HEAD + layer, Request(RequestKind.EVALUATE, ("Y",))).program
    assert with_masks(program, is_training=True).equations == program.equations


MATRICES = r"""
size N = 45, D = 61
examples i \in \{1, \dots, I\}
given X_i \in \mathbb{R}^{N \times D}
param U, V \in \mathbb{R}^{D \times D}
param b \in \mathbb{R}^D
H = \tanh[X U + \mathbf{1} b^\top]
Y_{nd} = \sum_{m=1}^{n} [H H^\top]_{nm} [X V]_{md}
minimize \frac{1}{I N D} \sum_{i,n,d} \sin[Y_{nd} / D] with \operatorname{SGD}[\alpha = 0.1]
"""


def test_few_examples_are_vectorised_within_if_they_are_matrices():
    vectors = r"""examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{1000}
param W \in \mathbb{R}^{1000 \times 1000}
minimize \sum_i \|W x\|^2"""
    few = replace(TARGET, within_example=True)
    assert [schedule(lowered(text), few).target.group for text in (MATRICES, vectors)] == [1, 8]


def test_any_number_are_vectorised_within_if_they_fill_their_vectors():
    full = MATRICES.replace("N = 45, D = 61", "N = 128, D = 128")
    narrow = r"""examples i \in \{1, \dots, I\}
given X_i \in \mathbb{R}^{512 \times 8}
param W \in \mathbb{R}^{512 \times 512}
minimize \sum_i \|W X\|_F^2"""
    plans = [schedule(lowered(text), TARGET) for text in (full, MATRICES, narrow)]
    assert [(plan.target.group, bool(plan.adapts)) for plan in plans] == [(1, False), (8, True), (8, True)]


def test_examples_vectorised_within_train_like_the_evaluator(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "5")
    assert_same_step(MATRICES, {"X": np.random.default_rng(0).standard_normal((9, 45, 61))}, batch_size=5)


@pytest.mark.parametrize("batch", [None, 64])
def test_the_number_of_large_examples_compiles_nothing(batch):
    model, x = eqc.loads(MATRICES, dtype="float64"), np.random.default_rng(0).standard_normal((70, 45, 61))
    model.fit({"X": x}, steps=1, batch_size=batch)
    with event.install_recorder("numba:run_pass") as compiled:
        for count in (1, 3, 33):
            eqc.loads(MATRICES, dtype="float64").fit({"X": x[:count]}, steps=1, batch_size=batch)
    assert compiled.buffer == []


@pytest.mark.slow
def test_random_specs_train_like_the_evaluator_when_vectorised_within(monkeypatch, tmp_path):
    monkeypatch.setattr(cost_model, "MIN_EXAMPLE_POINTS", 1)
    monkeypatch.setattr(cost_model, "MIN_EFFICIENCY_FOR_FEW_EXAMPLES", 0)
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    monkeypatch.setenv("EQC_THREADS", "64")
    for seed in range(300, 300 + len(MOVES), 3):
        case = sample(seed, length=4)
        assert_same_step(case.text, case.data)


def test_short_rows_are_collapsed_unless_an_index_or_a_slice_tells_them_apart():
    def lengths(formula):
        text = "given A \\in \\mathbb{R}^{5 \\times 3 \\times 3}\ngiven B \\in \\mathbb{R}^{5 \\times 4 \\times 3}\n"
        text += f"Y_{{cmn}} = \\sin[{formula}] \\quad c \\in [5], m, n \\in [3]"
        (kernel, _), *_ = kernels(schedule(lowered(text, Request(RequestKind.EVALUATE, ("Y",))), TARGET).steps)
        (c,), (m,), (n,) = kernel.body, kernel.body[0].body, kernel.body[0].body[0].body
        return c.length, m.length, n.length

    assert lengths("A_{cmn}") == (1, 1, 45)
    assert lengths("A_{cmn} + c") == lengths("A_{cmn} + B_{cmn}") == (0, 1, 9)
    assert lengths("A_{cmn} + m") == lengths("A_{cnm}") == lengths("A_{cmn} + B_{c1n}") == (0, 0, 0)


def test_threads_divide_a_sum_over_edges_between_nodes(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "3")
    text = r"""size N, D = 9
given X \in \mathbb{R}^{N \times D}
given A \in \operatorname{Graph}(N)
param w \in \mathbb{R}^D
s = X w
Y_{nd} = \sum_m A_{nm} \tanh[s_n - 2 s_m] X_{md}
minimize \frac{1}{N} \sum_{n,d} \sin[Y_{nd}] with \operatorname{SGD}[\alpha = 0.01]"""
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((300, 300)) < 0.2, 1)
    upper[0, 1:] = True
    plan = schedule(lowered(text, Request(RequestKind.STEP, graphs=(("A", 20_000),)), N=300), TARGET)
    assert sum(bool(kernel.runs) for kernel, _ in kernels(plan.steps)) >= 3
    assert_same_step(text, {"X": rng.standard_normal((300, 9)), "A": sparse.csr_array(upper | upper.T)})


def test_products_between_examples_with_a_short_last_batch(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "2")
    text = r"""examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{70}
param U, V \in \mathbb{R}^{50 \times 70}
p_i = \tanh[U x_i]
q_i = V x_i
minimize \frac{1}{I} \sum_i \log[\sum_{i'} \exp[p_i \cdot q_{i'}]] with \operatorname{SGD}[\alpha = 0.01]"""
    between = [p for p in products(schedule(lowered(text), TARGET)) if any(x.is_example for x in (*p.rows, *p.depth))]
    assert len(between) == 3
    assert_same_step(text, {"x": np.random.default_rng(0).standard_normal((50, 70))}, batch_size=29)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(8, 32), (2, 32)], ids=["AVX-512", "NEON"])
def test_the_vectors_and_registers_of_other_processors(shape, monkeypatch):
    """LLVM splits or joins the vectors to suit this one."""
    monkeypatch.setattr(select, "registers", lambda *_: shape)
    monkeypatch.setenv("EQC_THREADS", "2")
    data = {"x": np.random.default_rng(0).standard_normal((45, 7, 12))}
    assert_same_step(HEAD + GUARDED["same"] + "\n" + TAIL.replace("Y_{cn} + n", "[Y^\\top H]_{nn} + Y_{cn}"), data)


@pytest.mark.slow
def test_threads_divide_the_rows_of_a_family_of_products(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "3")
    text = r"""param A, B \in \mathbb{R}^{4 \times 37 \times 41}
param W \in \mathbb{R}^{5 \times 41 \times 41}
S_{hmn} = \sum_d A_{hmd} B_{hnd}
Y_{hmc} = \sum_{k,d} W_{kdc} A_{h, m+k-1, d} \quad m \in [33]
minimize \|\tanh[S_1 + S_4]\|_F^2 + \sum_{h,m,c} \sin[Y_{hmc}] with \operatorname{SGD}[\alpha = 0.01]"""
    divided = [leaf for k, _ in kernels(schedule(lowered(text), TARGET).steps) if k.is_split for leaf in leaves(k.body)]
    assert any(isinstance(leaf, Product) and leaf.outer for leaf in divided)
    assert_same_step(text, {})


@pytest.mark.parametrize("link", [r"H + w \sin[H]", r"\frac{H}{1 + w H^2}"])
def test_a_chain_of_equations_compiles_to_a_program_of_proportionate_size(link):
    def size(count):
        lines = [f"h_{{{k + 1}}} = " + link.replace("H", f"h_{{{k}}}") for k in range(count)]
        text = "\n".join([r"param w, h_0 \in \mathbb{R}", *lines, f"minimize h_{{{count}}}"])
        program = lower(Build(loader.gather("chain", text, None), {}, {}).entry(Request(RequestKind.STEP))).program
        return sum(len(str(equation.body)) for equation in program.equations)

    assert size(160) < 5 * size(40)
