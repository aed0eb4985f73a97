"""The page, as a browser lays it out; and the fit that it and `--plot` draw."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import eqc
from eqc.runtime.present.fitted_curve import fitted

CURVE = r"""% <script>document.title = "taken"</script>
examples i \in \{1, \dots, I\}
given y_i, x_i \in \mathbb{R}
param a, b \in \mathbb{R} = 1
f_i = a x_i^2 + b  \tag{<img src=x>}
L = \frac{1}{I} \sum_i (y_i - f_i)^2
minimize L with \operatorname{SGD}[\alpha = 0.3]
claim \frac{\partial f_i}{\partial a} = x_i^2
claim \frac{\partial f_i}{\partial b} = 2
"""
X = np.linspace(-1, 1, 30)
MEASURE = """<iframe src="page.html" width="1200" height="900" onload="
const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
const box = element => element.getBoundingClientRect();
document.body.textContent = JSON.stringify({
  title: page.title, badges: all('#verdicts .badge').map(x => x.textContent),
  pictures: all('img').map(x => x.naturalWidth),
  stacked: all('mfrac').map(x => box(x.children[0]).bottom <= box(x.children[1]).top), scripts: all('script').length,
  backward: all('#backward .formula').map(x => x.textContent), tags: all('#equations .tag').map(x => x.textContent),
})"></iframe>"""


def report(folder, *arguments):
    command = [sys.executable, "-m", "eqc", "report", *arguments, "-o", "page.html", "--backend", "numpy"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done, (folder / "page.html").read_text() if (folder / "page.html").exists() else ""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "curve.eq").write_text(CURVE)
    np.savez(tmp_path / "data.npz", x=X, y=3 * X**2 - 1)
    return tmp_path


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_typesets_the_page_and_runs_nothing_from_the_spec(folder):
    done, page = report(folder, "curve.eq", "--data", "data.npz", "--steps", "20")
    assert (done.returncode, re.findall(r"https?:|@import|url\(", page)) == (1, []), done.stderr
    (folder / "measure.html").write_text(MEASURE)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={folder / 'profile'}", (folder / "measure.html").as_uri()]
    dump = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(re.search(r"<body>(.*)</body>", dump)[1])
    assert (seen["title"], seen["scripts"], seen["tags"]) == ("curve.eq", 0, ["(&lt;img src=x&gt;)"])
    assert seen["badges"] == ["proved", "refuted"]
    assert len(seen["stacked"]) > 5 and all(seen["stacked"])
    assert len(seen["pictures"]) == 1 and seen["pictures"][0] > 0
    assert {"∂L∂a", "∂L∂b"} <= set(seen["backward"])


def test_a_checkpoint_brings_its_curve_and_a_spec_without_data_has_none(folder):
    model = eqc.loads(CURVE.partition("claim")[0], backend="numpy")
    model.fit({"x": X, "y": X}, steps=7)
    model.save(folder / "run.safetensors")
    done, page = report(folder, "run.safetensors")
    assert (done.returncode, "<dd>7</dd>" in page, "image/svg" in page) == (0, True, True), done.stderr
    page = report(folder, "curve.eq")[1]
    assert "has not been trained" in page and "image/svg" not in page


def test_a_faulty_spec_gets_its_error_and_no_page(folder):
    (folder / "bad.eq").write_text("L = q + 1")
    done, page = report(folder, "bad.eq")
    assert (done.returncode, page) == (2, "") and done.stderr.startswith("error: unknown name q")


def test_the_curve_of_many_runs_keeps_its_mean_in_few_points():
    model = eqc.loads("param a \\in \\mathbb{R} = 1\nL = a^2\nminimize L with \\operatorname{SGD}[\\alpha = 0.001]")
    losses = [loss for _ in range(6) for loss in model.fit(steps=900)["loss"]]
    curve = model._session.progress.notes["curve"]
    assert curve["step"][-1] == 5400 and len(curve["step"]) <= 2000
    assert np.dot(np.diff(curve["step"], prepend=0), curve["loss"]) == pytest.approx(sum(losses))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("given y_i, x_i \\in \\mathbb{R}\nf_i = a x_i^2\nL = \\sum_i |y_i - f_i|", lambda x: 0.5 * x**2),
        ("given x_i, y_i \\in \\mathbb{R}\nL = \\sum_i (y_i - 1 - a x_i)^2", lambda x: 1 + 0.5 * x),
        (
            "given x_i \\in \\mathbb{R}\ngiven y_i \\in \\{0, 1\\}\np_i = sig[a x_i]\nL = \\sum_i y_i p_i",
            lambda x: 1 / (1 + np.exp(-0.5 * x)),
        ),
    ],
)
def test_the_fit_is_the_model_and_not_the_data(lines, expected):
    model = eqc.loads(f"examples i \\in [I]\nparam a \\in \\mathbb{{R}} = 0.5\n{lines}\nminimize L", backend="numpy")
    fit = fitted(model._session, {"x": X, "y": (X > 0) * 1.0})
    assert (fit.input, fit.target) == ("x", "y")
    np.testing.assert_allclose(fit.y, expected(fit.x), atol=1e-4)
