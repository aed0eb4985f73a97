"""Checks of the CUDA back end against the evaluator, which test_cuda.py runs on a GPU or in the simulator."""

import ctypes
import math
from contextlib import contextmanager
from itertools import pairwise
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np
import pytest
from numba import cuda
from scipy.linalg import blas

import eqc
from eqc.compiler.analysis import cost_model
from eqc.compiler.kernel_lib import loader
from eqc.runtime.compilation import cache
from eqc.runtime.train import loop

HEAD = "examples i \\in \\{1, \\dots, I\\}\n"
STEP = r"minimize L with \operatorname{SGD}[\alpha = 0.01]"
LAYERS = (
    HEAD
    + r"""
given \mathbf{x}_i \in \mathbb{R}^{9}
param \mathbf{U} \in \mathbb{R}^{17 \times 9}
param \mathbf{V} \in \mathbb{R}^{17 \times 8}
param \mathbf{W}_k \in \mathbb{R}^{17 \times 17} \quad k \in [2]
\mathbf{h}_0 = \mathbf{U} \mathbf{x}_i
\mathbf{h}_k = \sin[\mathbf{W}_k \mathbf{h}_{k-1}] \quad k \in [2]
L = \frac{1}{I} \sum_i \|\mathbf{V}^T \mathbf{h}_2\|^2
"""
)
HEADS = (
    HEAD
    + r"""
given \mathbf{x}_i \in \mathbb{R}^{5 \times 4}
z_{0,n,d} = x_{ind}
param W_{lde} \in \mathbb{R} \sim \mathcal{N}(0, 0.1) \quad l \in [2], d \in [4], e \in [4]
for l \in [2], n \in [5]:
    q_{lne} = \sum_d W_{lde} z_{l-1,n,d} \quad e \in [4]
    s_{lhnm} = \tanh\left[\sum_{j=1}^2 q_{l,n,2h+j-2} q_{l,m,2h+j-2}\right] \quad h \in [2], m \in [5]
    z_{lne} = \sin\left[\sum_m s_{l,1,n,m} q_{lme}\right] + s_{l,2,n,e} \quad e \in [4]
L = \sum_i \sum_{n, e} z_{2,n,e}^2
"""
)
NORMED = (
    HEAD
    + r"""
given \mathbf{x}_i \in \mathbb{R}^3
param \mathbf{w} \in \mathbb{R}^3
random e_i \in \mathbb{R} \sim \mathcal{N}(0, 1)
f_i = \mathbf{w}^T \mathbf{x}_i + e_i
z_i = f_i - \frac{1}{I} \sum_{i'} f_{i'}
P = \sum_i \sum_{i'} \sin[f_i f_{i'}]
L = \log \sum_i \exp[z_i^2]
"""
)
# Each has the lines that its kernels must show, and the shape of its inputs.
CASES = {
    "tiles": (LAYERS, ["sum33 +=", "max(blocks_for"], {"x": (5, 9)}),
    "slices and scatters": (
        HEAD
        + r"""
given \mathbf{x}_i \in \mathbb{R}^{9 \times 11}
param \mathbf{W} \in \mathbb{R}^{8 \times 9 \times 2}
param \mathbf{s} \in \mathbb{R}^{9 \times 11}
g_{dj} = \tanh[s_{dj} x_{idj}]
h_{cj} = \sum_{d, m} W_{cdm} g_{d, j+m-1} \quad j \in [10]
L = \frac{1}{I} \sum_i \sum_{c, j} \cos[h_{cj}]
""",
        ["MOST_SLICES", "cuda.atomic.add"],
        {"x": (3, 9, 11)},
    ),
    "batches of products, under a guard": (
        r"""
given \mathbf{Q} \in \mathbb{R}^{2 \times 9 \times 8}
param \mathbf{K} \in \mathbb{R}^{2 \times 9 \times 8}
s_{htu} = \begin{cases} \sum_d Q_{htd} K_{hud} & u \le t \\ 0 & \text{otherwise} \end{cases}
m_{ht} = \max_u s_{htu}
L = \sum_{h, t} m_{ht}^2 + \max_{h, t, u} \sin[s_{htu}]
""",
        ["sum00 +=", "maximum(total, from_lane"],
        {"Q": (2, 9, 8)},
    ),
    "guards on the terms": (
        r"""
given \mathbf{V} \in \mathbb{R}^{9 \times 17}
param \mathbf{S} \in \mathbb{R}^{9 \times 9}
o_{td} = \sum_{u \le t} S_{tu} V_{ud}
p_{td} = \sum_{u \in [9], u \le d} S_{ut} o_{ud} \quad t \in [9], d \in [17]
L = \sum_{t, d} \sin[p_{td}]
""",
        ["holds_row", "holds_column"],
        {"V": (9, 17)},
    ),
    "sparse rows, and a block for one sum": (
        r"""
given \mathbf{A} \in \operatorname{Graph}(7)
given \mathbf{X} \in \mathbb{R}^{7 \times 3}
param \mathbf{W} \in \mathbb{R}^{3 \times 3}
\mathbf{H} = \tanh[\mathbf{A} \tanh[\mathbf{X} \mathbf{W}]]
L = \sum_{n, d} H_{nd}^2 + \sum_{k=1}^{2050} \frac{\cos[k W_{1,1}]}{k^2}
""",
        ["end_of_run", "cuda.shared.array(WARPS"],
        {"X": (7, 3), "A": (7, 7)},
    ),
}


def inputs(shapes):
    random = np.random.default_rng(0)
    data = {name: random.normal(size=shape) for name, shape in shapes.items()}
    if "A" in data:
        upper = np.triu(data["A"] > 0.3, 1)
        data["A"] = (upper | upper.T).astype(int)
    return data


def assert_trains_alike(text, data, steps=2, batch=None, dtype="float64"):
    """Gives the source of the kernels."""
    models = [eqc.loads(text + STEP, backend=backend, dtype=dtype) for backend in ("numpy", "cuda")]
    models[1].params.update(models[0].params)
    with mock.patch.object(cache, "module", wraps=cache.module) as loaded:
        losses = [model.fit(data, steps, batch)["loss"] for model in models]
    tolerance = 1e-10 if dtype == "float64" else 1e-4
    np.testing.assert_allclose(losses[1], losses[0], rtol=tolerance)
    for name, value in models[0].params.items():
        np.testing.assert_allclose(models[1].params[name], value, atol=tolerance)
    return "".join(call.args[1] for call in loaded.call_args_list if call.args[0] == "kernels")


def as_if_large(is_sliced=True):
    """These small tensors get the kernels of large ones: sums that are divided among blocks, or else large tiles."""
    if is_sliced:
        return mock.patch.multiple(cost_model, MIN_SLICE_TERMS=15, MIN_SUM_SLICE_TERMS=1100)
    return mock.patch.multiple(cost_model, ENOUGH_BLOCKS=1, MIN_SIDE_FOR_FOUR_REGISTERS=17)


def unwritten(length, dtype, stream):
    """Memory that a kernel must not read before one has written it."""
    return cuda.to_device(np.full(length, math.nan if np.dtype(dtype).kind == "f" else -(2**40), dtype), stream)


@mock.patch.object(cuda, "device_array", unwritten)
def every_kind_of_kernel(steps=2):
    for name, (text, lines, shapes) in CASES.items():
        with as_if_large("MOST_SLICES" in lines):
            source = assert_trains_alike(f"% {name}\n{text}", inputs(shapes), steps)
        assert [line for line in lines if line not in source] == [], name


def a_skipped_term_need_not_be_finite():
    text = r"""given x \in \mathbb{R}^{9 \times 8}, S \in \mathbb{R}^{9 \times 9}
V_{ud} = \exp[x_{ud}]
o_{td} = \sum_{u \le t} S_{tu} V_{ud}"""
    data = inputs({"x": (9, 8), "S": (9, 9)})
    data["x"][-1] = 1e4
    with mock.patch.object(cache, "module", wraps=cache.module) as loaded:
        found = eqc.loads(text, backend="cuda", dtype="float64").evaluate("o", data)
    np.testing.assert_allclose(found[:-1], np.tril(data["S"])[:-1, :-1] @ np.exp(data["x"][:-1]))
    assert any("holds_" in call.args[1] for call in loaded.call_args_list)


def a_long_sum_over_the_true_batch_is_divided_among_blocks():
    model = eqc.loads(HEAD + "given x_i \\in \\mathbb{R}\nL = \\sum_i x_i^2", backend="cuda", dtype="float64")
    for count, is_divided in ((3, False), (2100, True)):
        data = inputs({"x": (count,)})
        with as_if_large(), mock.patch.object(cache, "module", wraps=cache.module) as loaded:
            np.testing.assert_allclose(model.evaluate("L", data), data["x"] @ data["x"])
        assert ("cuda.atomic.add" in loaded.call_args.args[1]) == is_divided


@contextmanager
def a_device_of(numbers):
    """Gives the most that were ever allocated at once, in a list."""
    memory, peak = _library("memory"), [0]

    def free():
        peak[0] = max(peak[0], used := sum(own.size for own in memory._RESIDENT.values()))
        return 8 * (numbers - used)

    with mock.patch.object(memory, "_free", free), mock.patch.object(memory, "_LINE", 1):
        memory._RESIDENT.clear()
        yield peak
        free()


def buffers_share_memory_and_idle_plans_make_room():
    """The chain has 15 tensors. Then two models take turns in the room of one."""
    chain = "".join(f"{b}_{{jk}} = \\sin[{a}_{{kj}}] + {a}_{{jk}}\n" for a, b in pairwise("xabcdefg"))
    text, data = "given x \\in \\mathbb{R}^{6 \\times 6}\n" + chain, inputs({"x": (6, 6)})
    with a_device_of(7 * 36), mock.patch.multiple(cost_model, CHEAP_FORMULA=0, MAX_INLINED_NODES=0):
        found = [eqc.loads(text, backend=x, dtype="float64").evaluate("g", data) for x in ("numpy", "cuda")]
    np.testing.assert_allclose(*found)

    models, data = (
        [eqc.loads(NORMED + STEP, backend=x, dtype="float64") for x in ("numpy", "cuda")],
        inputs({"x": (4, 3)}),
    )
    with a_device_of(10**6) as peak:
        for model in models:
            model.fit(data, 1)
    other = eqc.loads(NORMED + STEP, backend="cuda", dtype="float64")
    with a_device_of(peak[0]), mock.patch.object(loop, "_LONGEST_CHUNK", 1):
        models[0].fit(data, 2)
        models[1].fit(data, 2, callback=lambda *_: other.fit(data, 1))
    np.testing.assert_allclose(models[1].params["w"], models[0].params["w"])


def an_evaluation_that_does_not_fit_goes_in_chunks():
    data, found = inputs({"x": (41, 3)}), []
    with a_device_of(200):
        for backend in ("numpy", "cuda"):
            model = eqc.loads(NORMED + STEP, backend=backend, dtype="float64")
            found.append([model.evaluate("L", data), model.evaluate("z", data), model.gradient("L", data)["w"]])
        with pytest.raises(eqc.UsageError, match="MB of the GPU's memory"):
            model.fit(data, 1)
        with pytest.raises(eqc.UsageError, match="MB of the GPU's memory"):
            model.evaluate("P", data)
    for ours, wanted in zip(*found, strict=True):
        np.testing.assert_allclose(ours, wanted)


def functions_as_numba_types_them():
    """The simulator runs them as Python, whose integers never overflow. So they are compiled for the CPU too."""
    random = np.random.default_rng(0)
    x = (random.normal(size=300) * 10 ** (random.uniform(-3, 37, 300) * random.integers(0, 2, 300))).astype(np.float32)
    x[:4] = 0, math.pi, 1e-20, -1
    code = _library("math", "float32")
    for name in ("sin", "cos", "floor", "sign", "tanh", "arctan"):
        for function in (getattr(code, name), numba.njit(getattr(code, name))):
            with np.errstate(over="ignore"):
                found = [function(value) for value in x]
            np.testing.assert_allclose(found, getattr(np, name)(x.astype(float)), rtol=4e-7, atol=1e-10, err_msg=name)


def checkpoints_move_between_back_ends(path):
    data, stays = inputs({"x": (5, 9)}), eqc.loads(LAYERS + STEP, backend="numpy", dtype="float64")
    stays.save(path)
    for backend in ("numpy", "cuda", "numpy"):
        moves = eqc.load(path, backend=backend)
        for model in (stays, moves):
            model.fit(data, 1, 2)
        moves.save(path)
    for name, value in stays.params.items():
        np.testing.assert_allclose(moves.params[name], value, atol=1e-10)


def _library(module, dtype="float64"):
    return loader.load(loader.Configuration("cuda", dtype, 1, 0), f"cuda.{module}")


def calls_of_cublas():
    """The BLAS of the host stands in for it, and takes the same arguments."""
    calls = []

    def matrix(address, stride, rows, columns):
        assert stride >= rows
        length = stride * (columns - 1) + rows
        flat = np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_double)), [length])
        return np.lib.stride_tricks.as_strided(flat, (rows, columns), (8, 8 * stride))

    def dgemm(_, trans_a, trans_b, m, n, k, alpha, a, lda, step_a, b, ldb, step_b, beta, c, ldc, step_c, count):
        for at in range(0, 8 * count, 8):
            left = matrix(a.value + at * step_a.value, lda, *(m, k)[:: -1 if trans_a else 1])
            right = matrix(b.value + at * step_b.value, ldb, *(k, n)[:: -1 if trans_b else 1])
            out = matrix(c.value + at * step_c.value, ldc, m, n)
            out[...] = blas.dgemm(alpha._obj.value, left, right, beta._obj.value, out, trans_a, trans_b)
        calls.append((trans_a, trans_b, count > 1))
        return 0

    library = SimpleNamespace(cublasDgemmStridedBatched=dgemm, cublasSetStream_v2=lambda *_: 0)
    with (
        mock.patch.multiple(cost_model, MIN_CUBLAS_POINTS=1, MIN_CUBLAS_SIDE=2, MIN_TILED_SIDE=2),
        mock.patch.multiple(
            _library("cublas"), cublas=lambda: (library, None), address_of=lambda array: array.ctypes.data
        ),
        mock.patch.object(type(cuda.stream()), "__int__", lambda _: 1, create=True),
        mock.patch.object(cuda, "device_array", unwritten),
    ):
        assert_trains_alike("% for cuBLAS\n" + LAYERS, inputs({"x": (5, 9)}))
        assert len({call[:2] for call in calls}) == 3
        with mock.patch.object(_library("executor"), "by_cublas", wraps=_library("cublas").by_cublas) as tried:
            source = assert_trains_alike(HEADS, inputs({"x": (3, 5, 4)}))
        assert all(_library("cublas").by_cublas(*call.args) for call in tried.call_args_list)
    assert source.count("Gemm(") == source.count("sum00 +=") > 8 and any(call[2] for call in calls)


def replays_of_a_recorded_step():
    """As on a GPU, what is launched during a capture runs only when the graph does."""
    executor, graphs, replays = _library("executor").CudaExecutor, [], []
    launch, capturing = (
        executor._launch,
        mock.patch.object(executor, "_launch", lambda *x: graphs[-1].append(x)),
    )

    def begin(*_):
        graphs.append([])
        capturing.start()
        return (0,)

    def end(_):
        capturing.stop()
        return 0, graphs[-1]

    def replay(graph, _):
        replays.append([launch(*arguments) for arguments in graph])
        return (0,)

    driver = mock.Mock(cuStreamBeginCapture=begin, cuStreamEndCapture=end, cuGraphLaunch=replay)
    driver.cuGraphInstantiate = lambda graph, _: (0, graph)
    with (
        mock.patch.object(_library("graph_capture"), "graph_driver", lambda: driver),
        mock.patch.object(type(cuda.stream()), "__int__", lambda _: 1, create=True),
    ):
        assert_trains_alike(LAYERS, inputs({"x": (5, 9)}), steps=6, batch=2)
    assert (len(graphs), len(replays)) == (2, 4)
