"""Training gives up a thread only while that pays, and its result is the same."""

import numpy as np

import eqc
from eqc.compiler.kernel_lib.cpu.thread_backoff import ThreadBackoff
from eqc.runtime.manifest import RequestKind


def test_a_thread_sleeps_while_that_is_faster():
    backoff, awake = ThreadBackoff(2), []
    for step_seconds, cores in [(1, 2), (3, 1.3), (2, 1), (4, 1), (3, 1.3), *[(2, 1)] * 8]:
        backoff.note(step_seconds, cores)
        awake.append(backoff.awake)
    assert awake == [2, 1, 1, 2, *[1] * 8, 2]


def test_a_spare_thread_rests_while_that_is_faster_and_failed_trials_cost_little():
    def mean_step(seconds):
        backoff, spent = ThreadBackoff(2, has_spare=True), []
        for _ in range(2000):
            spent.append(seconds[backoff.awake])
            backoff.note(spent[-1], backoff.awake)
        return np.mean(spent)

    assert mean_step({1: 1, 2: 1.8}) < 1.1
    assert 1 < mean_step({1: 1.8, 2: 1}) < 1.011


def test_the_result_does_not_depend_on_who_is_awake(monkeypatch):
    monkeypatch.setenv("EQC_THREADS", "2")
    spec = r"""examples i \in [I]
given x_i \in \mathbb{R}^{64}
param W \in \mathbb{R}^{64 \times 64}
minimize \sum_i \|W x_i\|^2"""
    data, ends = {"x": np.random.default_rng(0).standard_normal((200, 64))}, []
    for asleep in (0, 1000):
        (model := eqc.loads(spec)).fit(data, steps=1)
        (backoff,) = [
            m.executor.backoff
            for (request, *_), m in model._session._executors.items()
            if request.kind == RequestKind.STEP
        ]
        backoff.calls_without, backoff.seconds_with_all = asleep, np.inf
        assert backoff.awake == (1 if asleep else 2)
        model.fit(data, steps=5)
        ends.append(model.params["W"])
    np.testing.assert_array_equal(*ends)
