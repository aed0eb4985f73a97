"""Copies of a model, and threads that share one."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eqc
from support.examples import CLASSIFIER, clusters


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_trains_on_as_the_original_does_and_apart_from_it(twin_of):
    model, data = eqc.loads(CLASSIFIER), {**clusters(), "y": np.array([*"abc"])[clusters()["y"]]}
    model.fit(data, steps=5, batch_size=16)
    twin, before = twin_of(model), model.params["W"].copy()
    twin.fit(data, steps=6, batch_size=16)
    np.testing.assert_array_equal(model.params["W"], before)
    model.fit(data, steps=6, batch_size=16)
    np.testing.assert_array_equal(twin.params["W"], model.params["W"])
    assert twin.labels == {"K": [*"abc"]}


def test_each_thread_gets_its_own_result():
    model = eqc.loads(CLASSIFIER)

    def wrong(seed):
        data = clusters(500, seed)
        right = model.evaluate("L", data)
        return sum(model.evaluate("L", data) != right for _ in range(300))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(wrong, range(3))) == [0, 0, 0]


def test_a_thread_evaluates_while_another_trains_and_two_runs_take_turns():
    (model, alone), data = (eqc.loads(CLASSIFIER, None, "float64", "numpy") for _ in range(2)), clusters()
    started, done = threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(model.fit, data, 10**9, callback=lambda *_: started.set() or done.is_set())
        started.wait(60)
        second = pool.submit(model.fit, data, 3)
        try:
            assert model.evaluate("L", data) > 0
        finally:
            done.set()
    assert second.result()["step"] == [first.result()["step"][-1] + k for k in (1, 2, 3)]
    alone.fit(data, second.result()["step"][-1])
    np.testing.assert_array_equal(model.params["W"], alone.params["W"])
