"""When training goes wrong, and watching it."""

import os
import subprocess
import sys

import numpy as np
import pytest

import eqc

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
    for suffixes in ((".nbc", ".py"), (".nbi", ".json")):
        for path in (path for path in tmp_path.rglob("*") if path.suffix in suffixes):
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert start().communicate()[0] == "[2.0, 1.0]\n"
