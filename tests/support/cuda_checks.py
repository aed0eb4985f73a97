"""Checks of the CUDA back end against the evaluator, which test_cuda.py runs on a GPU or in the simulator."""

import ctypes
import math
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np
from numba import cuda
from scipy.linalg import blas

import eqc
from eqc.compiler.analysis import cost_model
from eqc.compiler.kernel_lib import loader
from eqc.runtime.compilation import cache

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
# Each has the lines that its kernels must show, and the shape of its inputs.
CASES = {
    "tiles": (LAYERS, ["sum11 +=", "from_lane"], {"x": (5, 9)}),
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


def every_kind_of_kernel():
    for name, (text, lines, shapes) in CASES.items():
        source = assert_trains_alike(text, inputs(shapes))
        assert [line for line in lines if line not in source] == [], name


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
        flat = np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_double)), [stride * columns])
        assert stride >= rows
        return flat.reshape(columns, stride).T[:rows]

    def dgemm(_, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc):
        a, b = matrix(a, lda, *(m, k)[:: -1 if trans_a else 1]), matrix(b, ldb, *(k, n)[:: -1 if trans_b else 1])
        c = matrix(c, ldc, m, n)
        c[...] = blas.dgemm(alpha._obj.value, a, b, beta._obj.value, c, trans_a, trans_b)
        calls.append((trans_a, trans_b))
        return 0

    library = SimpleNamespace(cublasDgemm_v2=dgemm, cublasSetStream_v2=lambda *_: 0)
    with (
        mock.patch.object(cost_model, "MIN_CUBLAS_POINTS", 1),
        mock.patch.multiple(
            _library("cublas"), cublas=lambda: (library, None), address_of=lambda array: array.ctypes.data
        ),
        mock.patch.object(type(cuda.stream()), "__int__", lambda _: 1, create=True),
    ):
        assert_trains_alike("% for cuBLAS\n" + LAYERS, inputs({"x": (5, 9)}))
    assert len(set(calls)) == 3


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
