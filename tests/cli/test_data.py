"""Tables and labels, through the commands."""

import json
from pathlib import Path

import pytest

SPEC = r"""
size K
examples i \in [I]
given \mathbf{x}_i \in \mathbb{R}^2
given y_i \in [K]
param \mathbf{W} \in \mathbb{R}^{K \times 2}
\mathbf{p} = \operatorname{softmax}[\mathbf{W} \mathbf{x}_i]
\hat{y} = \operatorname{argmax}_k p_k
r = \sqrt{x_{i1}}
q = 2 r
minimize -\sum_i \log p_{y_i} with \operatorname{SGD}[\alpha = 0.3]
report n_k = \sum_i \mathbb{I}[y_i = k] \quad k \in [K]
report c = \operatorname{argmax}_k n_k
"""


@pytest.fixture
def run(command):
    Path("a.eq").write_text(SPEC)

    def call(line, table):
        Path("a.csv").write_text(table)
        return command(f"{line} --data a.csv --backend numpy")

    return call


TRAIN, TABLE = "train a.eq --steps 9 -o m.ckpt --bind X=u,V", "U,v,y\n1,0,ant\n0,1,bee\n0,2,bee\n"


def test_classes_are_shown_with_their_labels(run):
    assert run(TRAIN, TABLE)[1].splitlines()[1:] == ["train n[ant] 1", "train n[bee] 2", "train c bee"]
    assert json.loads(run(f"{TRAIN} --json", TABLE)[1])["labels"] == {"K": ["ant", "bee"]}
    assert "in order: ant, bee" in run("run m.ckpt --output p", TABLE)[2]
    run("run m.ckpt --output p -o p.csv", TABLE)
    run("run m.ckpt --output n -o n.csv", TABLE)
    assert Path("p.csv").read_text().startswith("p_ant,p_bee\n")
    assert Path("n.csv").read_text().replace(".0", "") == "class,n\nant,1\nbee,2\n"


def test_missing_values_are_refused_or_counted(run):
    table = TABLE + "1,1,NA\n,1,ant\n"
    status, _, error = run(TRAIN, TABLE + "1,1,NA\n")
    assert (status, "line 5, column y: NA, which is ambiguous" in error) == (2, True)
    _, out, error = run(f"{TRAIN} --drop-missing --json", table)
    assert json.loads(out)["train"]["n"] == [1, 2] and "left out 2 rows of 5" in error


@pytest.mark.parametrize("table", ["V,u\n0,1\n1,0\n", "u,v,y\n1,0,\n0,1,\n", "Title\nu;v;y\n1;0;emu\n0;1;NA\n"])
def test_run_reads_only_the_columns_that_it_needs(run, table):
    run(TRAIN, TABLE)
    assert run("run m.ckpt --output y_hat", table)[:2] == (0, "ant\nbee\n")
    assert "lacks the column v" in run("run m.ckpt --output y_hat", "u,w\n1,2\n")[2]


def test_run_prints_no_nan_and_names_its_equation(run):
    status, out, error = run("run a.eq --set K=2 --bind x=u,v --output q", "u,v\n1,0\n-1,0\n")
    assert (status, out) == (1, "")
    assert "q is not a number in row 1" in error and r"r = \sqrt" in error
