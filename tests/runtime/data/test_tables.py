"""Tables as people save them, text labels, and data frames."""

import json
import random
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import eqc
from eqc.runtime.data import tables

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
    return tables.read(folder / "t.csv", {"x", "y"}, encoding)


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
        text = ("x,y\n" if rng.randrange(2) else "") + "".join(
            rng.choices('xy11223,,;\t\n\n".e- \0é', k=rng.randrange(12))
        )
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


def test_a_class_keeps_its_labels_through_an_evaluation_bar():
    bar = r"z_i = \left. \hat{y}_i \right|_{\mathbf{b} = -\mathbf{b}}"
    model, data = eqc.loads(SPEC + bar, backend="numpy"), {"x": [0.0] * 3, "y": [*"abc"]}
    model.evaluate("L", data)
    model.params["b"] = [1, 0, 2]
    assert (model.evaluate("y_hat", data)[0], model.evaluate("z", data)[0]) == ("c", "b")


def test_an_accent_is_the_same_label_as_one_character_or_two():
    model = eqc.loads("size K\nexamples i \\in [I]\ngiven y_i \\in [K]\nL = K \\sum_i y_i", backend="numpy")
    assert model.evaluate("L", {"y": ["caf\u00e9", "cafe\u0301", "tea"]}) == 2 * (1 + 1 + 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', "line 3: a quote is not closed"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d"\n5,e\n', "line 3: a quote is not closed"),
        ('x,y\n1,a\n2,"b\n3,"c"\n4,d\n', "line 3: a quote is not closed"),
        ('x,y\n1,a\n2,"b\nthree,c\n', "line 3: a quote is not closed"),
        ('y,x\na,1\n"b,2\nc",3\n', "line 3: a quote is not closed"),
        ('x,y,z\n1,"a,0\n2,b,0\n', "line 2: a quote is not closed"),
        ('x,"y\n1,a"\n2,b\n', "the header: a quote is not closed"),
        ('x\n1\n""\n3\n', "line 3, column x: the cell is empty"),
        ('x\n1\n""\n', "line 3, column x: the cell is empty"),
        ("x\n1\n\n3\n", "line 3, column x: the cell is empty"),
        ("Title\n\nx,y\n1,a\n\n,\n3,b\n", "line 6, column x: the cell is empty"),
        ("x,y\n1,a\nNA,b\n", "line 3, column x: NA is a missing value"),
        ("x,y\n1.5,a\nnan,b\n", "line 3, column x: nan is a missing value"),
        ("x,y\n1,a\n2\n", "line 3: 1 cells, but 2 on line 1"),
    ],
)
def test_no_row_is_dropped(tmp_path, text, message):
    with pytest.raises(eqc.DataError, match=message):
        table(tmp_path, text)["x"]


def test_quotes_and_line_breaks_that_are_meant_are_read(tmp_path):
    found = table(tmp_path, 'x,y\n1,"two\nlines, and a comma"\n  \n2,5" disk\n3, "spaced"\n4,"a ""b"""\n')
    assert found["x"].tolist() == [1, 2, 3, 4]
    assert found.classes("y").tolist() == ["two\nlines, and a comma", '5" disk', "spaced", 'a "b"']


def test_stray_quotes_anywhere_give_every_row_or_an_error(tmp_path):
    rng, outcomes = random.Random(1), set()
    for _ in range(300):
        text = "x,y,z\n" + "".join(f"{k},a{k},b\n" for k in range(5))
        for at in sorted(rng.sample(range(len(text)), rng.choice([1, 2, 3])), reverse=True):
            text = text[:at] + '"' + text[at:]
        with suppress(eqc.DataError, KeyError):
            outcomes.add(tuple(table(tmp_path, text)["x"]))
    assert outcomes == {(0, 1, 2, 3, 4)}


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16", "utf-16-le"])
def test_text_is_utf_8_unless_its_encoding_is_named(tmp_path, encoding):
    assert table(tmp_path, "x,y\n1,工\n2,食\n", encoding).classes("y").tolist() == ["工", "食"]
    with pytest.raises(eqc.DataError, match=r"(?s)is not text in UTF-8.*--encoding"):
        tables.read(tmp_path / "t.csv")
    with pytest.raises(eqc.UsageError, match="no text encoding hex"):
        tables.read(tmp_path / "t.csv", encoding="hex")


def test_truth_values_and_long_integers(tmp_path):
    found = table(tmp_path, "x,y\nTRUE,9007199254740993\nfalse,1\n")
    assert (found["x"].tolist(), found["y"].tolist()) == ([1, 0], [2**53 + 1, 1])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_each_format_gives_the_same_columns_and_the_same_missing_rows(tmp_path, name):
    frame = pd.DataFrame(
        {"x": [1.234, None, -2e-7, 4], "y": pd.Categorical(["a", "b", "c", None]), "b": [True, False] * 2}
    )
    {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[name[2:]](tmp_path / name)
    found = tables.read(tmp_path / name, {"x", "y"})
    with pytest.raises(eqc.DataError, match=r"(?s)column x: .*--drop-missing"):
        found["x"]
    kept = found.without_missing(["x", "y"])
    assert (kept["x"].tolist(), kept.classes("y").tolist()) == ([1.234, -2e-7], ["a", "c"])
    assert found["b"].tolist() == [1, 0, 1, 0] and "left out 2 rows of 4" in found.remarks[0]


def test_a_workbook_s_sheet_is_found_by_its_header_or_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for sheet, column, value in (("Notes", "by", 0), ("A", "x", 1), ("B", "x", 2), ("C", "y", 3)):
            pd.DataFrame({column: [value]}).to_excel(book, sheet_name=sheet, startrow=2)
    assert (tables.read(path, {"y"})["y"], tables.read(path, {"x"}, sheet="b")["x"]) == (3, 2)
    with pytest.raises(eqc.DataError, match="several sheets"):
        tables.read(path, {"x"})


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_a_file_of_another_format_is_refused(tmp_path, name):
    (tmp_path / name).write_text("x,y\n1,2\n")
    with pytest.raises(eqc.DataError, match="cannot be read as"):
        tables.read(tmp_path / name)


ANIMALS = {"x": [-2.0, 0.0, 2.0], "y": ["ant", "bee", "cat"]}


@pytest.mark.parametrize("saving", ["save", "save_weights"])
def test_weights_bring_their_labels(tmp_path, saving):
    model, fresh, other = (eqc.loads(SPEC, backend="numpy") for _ in range(3))
    model.fit(ANIMALS, 60)
    other.fit({**ANIMALS, "y": ["x", "y", "z"]}, 1)
    getattr(model, saving)(tmp_path / "w")
    part = {key: values[1:] for key, values in ANIMALS.items()}
    for loader in (fresh, other):
        loader.load_weights(tmp_path / "w")
        assert loader.evaluate("L", part) == model.evaluate("L", part)
        assert loader.evaluate("y_hat", part).tolist() == ["bee", "cat"]


def test_weights_without_labels_are_not_numbered_from_some_of_them():
    model = eqc.loads(SPEC, backend="numpy")
    model.params["w"] = [-1, 0, 1]
    with pytest.raises(eqc.DataError, match="given 3 classes without their labels"):
        model.evaluate("L", {"x": [0, 2], "y": ["bee", "cat"]})


def test_faulty_data_leaves_no_labels_behind():
    model = eqc.loads(SPEC, backend="numpy")
    for labels, message in ((["a", "NA"], "ambiguous"), (["a", "b"], "must be finite")):
        with pytest.raises(eqc.DataError, match=message):
            model.fit({"x": [1, np.nan], "y": labels}, 1)
    model.fit(ANIMALS, 1)
    assert model.labels == {"K": ANIMALS["y"]}


def test_a_frame_s_columns_go_by_name():
    model = eqc.loads("examples i \\in [I]\ngiven x_i \\in \\mathbb{R}^2\nf = x_{i1}", backend="numpy")
    frame = pd.DataFrame({"u": [1.0], "v": [2.0]})
    for data in ({"x": frame}, {"x": frame[["v", "u"]]}, frame[["v", "u"]]):
        assert model.evaluate("f", data) == [1]
    with pytest.raises(eqc.DataError, match="lacks the column v"):
        model.evaluate("f", {"x": frame.rename(columns={"v": "w"})})
