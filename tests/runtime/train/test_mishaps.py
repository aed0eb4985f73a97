"""When training goes wrong, and watching it."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

import eqc
from eqc.runtime.compilation import cache
from eqc.runtime.manifest import Request, RequestKind

HEAD = "examples i \\in \\{1, \\dots, I\\}\ngiven x_i \\in \\mathbb{R}\nparam w \\in \\mathbb{R} = 1\n"
TAIL = "\nL = \\frac{1}{I} \\sum_i f_i\nminimize L with \\operatorname{SGD}[\\alpha = 0.25]"


@pytest.mark.parametrize(
    ("lines", "blamed", "label"),
    [
        ("a = w + 0.1\ng = \\log a\nf_i = w + x_i g / 1000", "g = \\log a", "this first gives a NaN, at step 6"),
        ("g = \\sqrt{|w|}\nf_i = w + x_i g \\cdot \\mathbb{I}[w < 0.1]", "g = \\sqrt", "its derivative first gives"),
        (
            "g = \\exp[-200 w]\nf_i = w + 10^{-30} x_i \\operatorname{sg}[\\sin[g]]",
            "g = \\exp",
            "this first gives an infinity",
        ),
    ],
)
def test_the_first_equation_that_is_not_finite_is_shown(lines, blamed, label):
    model = eqc.loads(HEAD + lines + TAIL, backend="cpu" if "infinity" in label else "numpy")
    with pytest.raises(eqc.Error, match="diverged") as stop:
        model.fit({"x": np.ones(3)}, 50)
    assert blamed in str(stop.value) and label in str(stop.value)
    assert np.isfinite(model.params["w"])


def test_a_callback_sees_the_model_and_can_stop_it():
    model, seen = eqc.loads(HEAD + "f_i = w x_i" + TAIL, backend="numpy"), []

    def callback(step, loss):
        seen.append((step, float(model.params["w"])))
        return step == 6

    assert model.fit({"x": np.ones(4)}, 50, 2, callback=callback)["step"][-1] == 6
    assert seen == [(2, 0.5), (4, 0.0), (6, -0.5)]


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    model, path = eqc.loads(HEAD + "f_i = w x_i" + TAIL, backend="numpy"), tmp_path / "m.safetensors"
    model.save(path)
    model.fit({"x": np.ones(4)}, 1)
    with monkeypatch.context() as patch, pytest.raises(eqc.Error, match="No space left"):
        patch.setattr(os, "fsync", full)
        model.save(path)
    assert eqc.load(path).params["w"] == 1 and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("answer", [np.True_, np.array(True), np.array([True])])
def test_numpy_s_true_stops_training_and_a_count_does_not(answer):
    model = eqc.loads(HEAD + "f_i = w x_i" + TAIL, backend="numpy")
    assert model.fit({"x": [1]}, 9, callback=lambda step, _: answer if step == 3 else step)["step"][-1] == 3


def test_a_parameter_that_a_callback_sets_is_trained_on():
    model = eqc.loads(HEAD + "f_i = w x_i" + TAIL, backend="numpy")
    model.fit({"x": [1]}, 4, callback=lambda step, _: step == 2 and model.params.update(w=10))
    assert model.params["w"] == 9.5


STATE = HEAD + "f_i = w x_i" + TAIL + "\nstate s \\in \\mathbb{R} = FIRST\nLINE\nupdate:\n    s \\leftarrow v\n"


@pytest.mark.parametrize(
    ("first", "line", "label"),
    [
        ("1", r"v = s + \sqrt{w}", "a NaN, at step 5"),
        ("1", "v = 10^{10} s", "an infinity, at step 4"),
        (r"\infty", r"v = s \cdot \mathbb{I}[w > 0] - s", "a NaN, at step 1"),
        ("1", r"v = \sqrt{(w + 5)^2 - 0.01}", "a NaN, at step 24"),
        ("1", r"v = 1 / (w + 5)", "an infinity, at step 24"),
        ("1", r"v = \min(s, 1) + 1 / (w + 5)", "an infinity, at step 24"),
        (r"-\infty", r"v = \max(s, 1 / (w + 5))", "an infinity, at step 24"),
    ],
)
def test_a_state_that_stops_being_finite_is_a_divergence(first, line, label):
    model = eqc.loads(STATE.replace("FIRST", first).replace("LINE", line), backend="numpy")
    with pytest.raises(eqc.Diverged, match="s is not finite") as stop:
        model.fit({"x": [1]}, 50)
    assert line in str(stop.value) and label in str(stop.value)
    assert not np.isnan(model.params["s"])


@pytest.mark.parametrize(
    ("first", "line", "last"),
    [
        (r"\infty", "v = s + 1", np.inf),
        (r"\infty", "v = -s", np.inf),
        (r"\infty", r"v = \min(s, w)", -9),
        (r"\infty", r"v = -\log \sum_{j=1}^{2} \exp[-j s]", np.inf),
        ("0", r"v = \begin{cases} -\infty & w < 0 \\ s & \text{otherwise} \end{cases}", -np.inf),
    ],
)
def test_an_infinity_that_the_spec_writes_is_no_divergence(first, line, last):
    model = eqc.loads(STATE.replace("FIRST", first).replace("LINE", line), backend="numpy")
    model.fit({"x": [1]}, 40)
    assert (model.params["s"], model.params["w"]) == (last, -9)


def test_an_overflow_after_a_written_infinity_is_a_divergence():
    line = r"v = \begin{cases} \infty & w > 0 \\ 1 / (w + 5) & \text{otherwise} \end{cases}"
    with pytest.raises(eqc.Diverged, match=r"(?s)s is not finite at step 24.*s \\leftarrow v"):
        eqc.loads(STATE.replace("FIRST", "0").replace("LINE", line), backend="numpy").fit({"x": [1]}, 50)


PATHS = r"""size N = 4
given c \in \mathbb{R}
e_n = \begin{cases} 0 & n = 1 \\ -\infty & \text{otherwise} \end{cases} \quad n \in [N]
A_{mn} = \begin{cases} c & n = m + 1 \\ -\infty & \text{otherwise} \end{cases} \quad m \in [N], n \in [N]
state \mathbf{s} \in \mathbb{R}^N = \mathbf{e}
v_n = \max_m (s_m + A_{mn})
update:
    \mathbf{s} \leftarrow \mathbf{v}
"""


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_an_overflow_is_told_from_the_written_infinities_beside_it(backend):
    model = eqc.loads(PATHS, backend=backend)
    model.fit({"c": 2}, 3)
    assert model.params["s"].tolist() == [-np.inf, -np.inf, -np.inf, 6]
    with pytest.raises(eqc.Diverged, match="s is not finite at step 2"):
        eqc.loads(PATHS, backend=backend, dtype="float64").fit({"c": 1e308}, 9)


def test_plain_training_has_no_check_in_its_code():
    model = eqc.loads(STATE.replace("FIRST", "0").replace("LINE", "v = 0.9 s + w").replace("SGD", "Adam"))
    assert list(model._session.build.entry(Request(RequestKind.STEP)).outputs) == ["loss"]


@pytest.mark.parametrize("backend", ["numpy", "cpu"])
def test_an_optimiser_s_state_that_overflows_is_a_divergence(backend):
    model = eqc.loads("param w \\in \\mathbb{R} = 1\nminimize 10^{30} w^2", backend=backend)
    with pytest.raises(eqc.Diverged, match=r"(?s)optimiser's state v for w is not finite at step 1.*gives an infinity"):
        model.fit(steps=5)


def test_any_changed_byte_of_the_cache_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    assert (cache.disk_cached("key", lambda: 125), cache.disk_cached("key", list)) == (125, 125)
    for path in list(tmp_path.iterdir()):
        whole = path.read_bytes()
        for k in range(0, len(whole), 2):
            path.write_bytes(whole[:k] + bytes([whole[k] ^ 1]) + whole[k + 1 :])
            assert cache.disk_cached("key", list) == []
        path.write_bytes(whole)


@pytest.mark.slow
def test_two_processes_share_a_cache_and_a_damaged_one_is_rebuilt(tmp_path):
    code = f"import eqc; print(eqc.loads({HEAD + 'f_i = w x_i' + TAIL!r}).fit({{'x': [1, 3]}}, 2)['loss'])"

    def start():
        return subprocess.Popen(
            [sys.executable, "-c", code],
            env=os.environ | {"EQC_CACHE": str(tmp_path)},
            stdout=subprocess.PIPE,
            text=True,
        )

    assert [job.communicate()[0] for job in [start(), start()]] == ["[2.0, 1.0]\n"] * 2
    for suffixes, end in itertools.product(((".nbc", ".py", ".code"), (".entry",)), (0, None)):
        for path in (path for path in tmp_path.rglob("*") if path.suffix in suffixes):
            content, third = path.read_bytes(), path.stat().st_size // 3
            path.write_bytes(content[:third] + bytes(third) + content[2 * third : end])
        assert start().communicate()[0] == "[2.0, 1.0]\n"
