"""Random well-shaped specs: gradients against finite differences, each pass and each back end against the evaluator."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eqc
from eqc.compiler.driver import pipeline
from eqc.compiler.driver.instrumentation import observing
from eqc.compiler.driver.pass_manager import LoweringTarget
from eqc.compiler.interpreter import interpreter
from eqc.compiler.interpreter.interpreter import Interpreter
from eqc.compiler.ir.expr import EXAMPLES, KEY, STEPS
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.build import Build
from eqc.runtime.manifest import Request, RequestKind
from support.programs import MOVES, sample

EVERY_MOVE = range(len(MOVES))


def load(case, backend="numpy", dtype="float64"):
    return case.randomise(eqc.loads(case.text, backend=backend, dtype=dtype))


@pytest.mark.parametrize("seed", EVERY_MOVE)
def test_the_gradient_is_the_slope_in_a_random_direction(seed):
    case, rng = sample(seed), np.random.default_rng(seed)
    gradient = load(case).gradient("L", case.data)
    direction = {name: rng.standard_normal(value.shape) for name, value in gradient.items()}

    def loss(step):
        model = load(case)  # a fresh model makes the same draws
        model.params.update({name: model.params[name] + step * direction[name] for name in direction})
        return model.evaluate("L", case.data)

    slope = sum(np.sum(gradient[name] * direction[name]) for name in direction)
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("seed", [100 + seed for seed in EVERY_MOVE])
def test_every_pass_keeps_the_value(seed):
    case = sample(seed, length=3, largest=9)
    entry = Build(loader.gather("sample", case.text, None), {}, {}).entry(Request(RequestKind.EVALUATE, ("L",)))
    inputs = {**load(case).params, **case.data, "y": case.data["y"] + 1}
    known, runs = {EXAMPLES: len(case.data["x"]), STEPS: 0, KEY: seed}, []
    with observing(runs.append):
        pipeline.lower(entry, LoweringTarget.FLOAT64)
    values, last = [], None
    for name, program in [("elaborate", entry.program), *((run.name, run.result) for run in runs)]:
        if program.equations != last and not pipeline.requests(program):
            values.append(Interpreter(program)(inputs, known)[entry.outputs["L"]])
            assert values[-1] == pytest.approx(values[0], rel=1e-10), name
        last = program.equations
    assert len(values) > 1


def assert_trains_like_the_evaluator(seed, backend, dtype, **shape):
    case = sample(seed, **shape)
    models = load(case), load(case, backend, dtype)
    start = dict(models[0].params)
    histories = [model.fit(case.data, steps=3, batch_size=len(case.data["x"]) * 2 // 3 + 1) for model in models]
    tolerance = 1e-9 if dtype == "float64" else 2e-3
    np.testing.assert_allclose(histories[1]["loss"], histories[0]["loss"], rtol=tolerance)
    moves = [np.concatenate([np.ravel(model.params[name] - start[name]) for name in start]) for model in models]
    np.testing.assert_allclose(moves[1], moves[0], atol=tolerance * np.abs(moves[0]).max())


@pytest.mark.parametrize("seed", [200 + seed for seed in EVERY_MOVE][::2])
def test_generated_code_trains_like_the_evaluator(seed):
    assert_trains_like_the_evaluator(seed, "cpu", "float32" if seed % 4 else "float64", length=4)


def in_a_process(call, **environment):
    folders = [str(Path(__file__).parent), str(Path(__file__).parents[2])]
    code = f"import sys\nsys.path[:0] = {folders}\nfrom test_properties import *\n"
    done = subprocess.run(
        [sys.executable, "-c", code + call], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_a_cpu_with_the_narrowest_vectors():
    in_a_process(
        "assert_trains_like_the_evaluator(5, 'cpu', 'float32', length=1)",
        NUMBA_CPU_NAME="generic",
        NUMBA_CPU_FEATURES="",
    )


@pytest.mark.parametrize("points", [4, 40, 100])
def test_the_evaluator_takes_a_large_grid_in_blocks(points, monkeypatch):
    monkeypatch.setattr(interpreter, "_LARGEST_GRID", points)
    x = np.random.default_rng(0).standard_normal((11, 3))
    model = eqc.loads(
        "size N\n" r"given X \in \mathbb{R}^{N \times 3}" "\nY = X X^T X", backend="numpy", dtype="float64"
    )
    np.testing.assert_allclose(model.evaluate("Y", {"X": x}), x @ x.T @ x)
