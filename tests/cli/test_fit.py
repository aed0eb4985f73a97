import json
from pathlib import Path

import numpy as np
import pytest

import eqc

LINE = r"""
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param \alpha, \beta \in \mathbb{R}
minimize \sum_i (y_i - \alpha - \beta x_i)^2
"""
LOGISTIC = r"""
size D, K = 2
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in [K]
param \mathbf{w} \in \mathbb{R}^D
param \mathbf{b} \in \mathbb{R}^K
minimize -\sum_i \log \operatorname{softmax}_{y_i}[\mathbf{b} + [0; \mathbf{w}^T \mathbf{x}_i]]
"""


def test_the_table_the_checkpoint_the_plot_and_the_report(command):
    x, y = np.arange(6.0), np.array([1, 3.2, 4.9, 7.1, 9, 10.7])
    Path("line.eq").write_text(LINE)
    Path("line.csv").write_text("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)
    status, out, _ = command("fit line.eq --data line.csv --json -o line.safetensors --plot line.png")
    beta = json.loads(out)["parameters"]["beta"]
    assert (status, json.loads(out)["converged"]) == (0, True)
    assert (beta["estimate"], beta["standard_error"]) == pytest.approx((slope, np.sqrt(covariance[0, 0])))
    assert eqc.load("line.safetensors").params["beta"] == pytest.approx(slope)
    assert Path("line.png").read_bytes().startswith(b"\x89PNG")
    assert f"β  {slope:.6g}" in command("fit line.eq --data line.csv")[1]
    for spec in ("line.eq", "line.safetensors"):
        assert command(f"report {spec} --data line.csv -o page.html")[0] == 0
        assert f"<td>β</td><td>{slope:.6g}</td>" in Path("page.html").read_text()
    assert "eqc fit" in command("train line.eq --data line.csv")[2]


def test_labels_and_columns_name_the_rows_and_no_minimum_is_status_1(command):
    Path("classes.eq").write_text(LOGISTIC)
    ages, doses = np.random.default_rng(0).normal(size=(2, 40))

    def table(is_ill):
        rows = (f"{a},{b},{'ill' if c else 'well'}\n" for a, b, c in zip(ages, doses, is_ill, strict=True))
        Path("people.csv").write_text("age,dose,y\n" + "".join(rows))
        return command("fit classes.eq --data people.csv --bind x=age,dose -o fitted.safetensors")

    status, out, _ = table(np.arange(40) % 3 == 0)
    assert status == 0
    assert all(text in out for text in ("w[age]", "w[dose]", "b[ill]", "not determined by the data"))
    before = Path("fitted.safetensors").read_bytes()
    status, out, _ = table(ages > 0)
    assert (status, Path("fitted.safetensors").read_bytes()) == (1, before)
    assert "did not converge" in out
