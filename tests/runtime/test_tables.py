"""Tables as people save them, text labels, and data frames."""

import json
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import eqc
from eqc.runtime.tables import Table

SPEC = r"""
size K
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}
given y_i \in [K]
param \mathbf{w}, \mathbf{b} \in \mathbb{R}^K
\mathbf{p} = \operatorname{softmax}[\mathbf{b} + x_i \mathbf{w}]
\hat{y}_i = \operatorname{argmax}_k p_k
L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.3]
report n = I
"""


def table(folder, text, encoding="utf-8"):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    return Table(folder / "t.csv", {"x", "y"})


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,0\n-1234.25,1\n",
        "x;y\r\n1,5;0\r\n\r\n−1.234,25;1\r\n;\r\n",
        'x,y\n"1,5",0\n"-1 234,25",1\n',
        '"x","y"\n1.5,0\n"-1,234.25",1',
        "Trial 3, by hand,\n2024\n\nx,y\n1.5,0\n-1234.25,1\n",
        "sep=;\nRésumé, final;\nx;y\n15e-1;0\n-1234,25;1\n",
        ",x,y\n0,1.5,0\n1,-1234.25,1\n",
        "Lengths\nx\n1.5\n-1234.25\n",
    ],
)
def test_each_saving_gives_the_same_numbers(tmp_path, text):
    for encoding in ("utf-8-sig", "utf-16"):
        assert table(tmp_path, text, encoding)["x"].tolist() == [1.5, -1234.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1,234;0\n", "line 2, column x: 1,234 could be 1234 or 1.234"),
        ("x;y\n1,5;0\n2.5;1\n", "has a decimal comma, and other cells have a decimal point"),
        ("x,y\n1,5,0\n", "a decimal comma needs quotes"),
        ("x,y\n1,0\n,1\n", "line 3, column x: the cell is empty"),
        ("x,y\n12%,0\n", "'12%' is not a number"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    with pytest.raises(eqc.Error, match=message):
        table(tmp_path, text)["x"]


def test_the_rest_of_a_file_settles_the_decimal_mark(tmp_path):
    assert table(tmp_path, "x;y\n1,234;0,5\n")["x"] == 1.234
    assert table(tmp_path, "x;y\n1.234;0,5\n")["x"] == 1234
    assert table(tmp_path, "x,y\n1.234,0\n")["x"] == 1.234


def test_any_text_gives_columns_or_an_error(tmp_path):
    rng, read = random.Random(0), 0
    for _ in range(400):
        text = "x,y\n" * rng.randrange(2) + "".join(rng.choices('xy11223,,;\t\n\n".e- \0é', k=rng.randrange(12)))
        try:
            found = table(tmp_path, text)
            read += all(len(found[column]) == len(found.classes(column)) for column in found)
        except eqc.Error:
            continue
    assert read


def test_labels_go_from_a_table_through_a_checkpoint_to_predictions(tmp_path):
    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", "eqc", *words, "--backend=numpy"], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "m.eq").write_text(SPEC)
    table(tmp_path, "X,Y\n" + '-2,"low, very"\n2,=high\n' * 5)
    result = json.loads(
        run(
            "train",
            "m.eq",
            "--data=t.csv",
            "--test-fraction=0.2",
            "--steps=20",
            "-om.safetensors",
            "--json",
            "--log=log",
        )
    )
    assert (result["train"]["n"], result["test"]["n"]) == (8, 2)
    assert json.loads((tmp_path / "log").read_text().splitlines()[-1])["step"] == 20
    table(tmp_path, "x\n3\n-3\n")
    run("run", "m.safetensors", "--output=y_hat", "--data=t.csv", "-oout.csv")
    assert (tmp_path / "out.csv").read_text() == 'y_hat\n\'=high\n"low, very"\n'


def test_a_data_frame_with_labels():
    model, frame = eqc.loads(SPEC, backend="numpy"), pd.DataFrame({"x": [-2.0, 0.0, 2.0] * 3, "y": [*"cab"] * 3})
    model.fit(frame, 60)
    assert model.evaluate("y_hat", frame[["x"]][:3]).tolist() == [*"cab"]
    for labels, message in ((["a", "d"], "'d' in row 1, which the training data did not"), (["a", None], "in row 1")):
        with pytest.raises(eqc.Error, match=message):
            model.evaluate("L", pd.DataFrame({"x": np.ones(2), "y": labels}))
    with pytest.raises(eqc.Error, match="are they one class"):
        eqc.loads(SPEC, backend="numpy").fit({"x": [1, 2], "y": ["Cat", "cat"]}, 1)


def test_an_accent_is_the_same_label_as_one_character_or_two():
    model = eqc.loads("size K\nexamples i \\in [I]\ngiven y_i \\in [K]\nL = K \\sum_i y_i", backend="numpy")
    assert model.evaluate("L", {"y": ["caf\u00e9", "cafe\u0301", "tea"]}) == 2 * (1 + 1 + 2)
