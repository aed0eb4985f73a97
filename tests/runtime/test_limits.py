"""Past a limit there is a refusal that names it; a damaged file gives a result or an error; text stays text."""

import ast
import io
import json
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import eqc
from eqc.runtime.data import sources
from eqc.runtime.export import standalone
from support.examples import CLASSIFIER, clusters

HEAD = "param a \\in \\mathbb{R} = 1\n"
WORDS = ["\\mathrm{" + a + b + "}" for a in "uv" for b in "abcdefghijklmnopqrst"]


def doubling(first, line):
    return first.replace("#", WORDS[0]) + "".join(
        line.replace("#", word).replace("@", before) for before, word in pairwise(WORDS)
    )


EXCESSES = {
    "longer than a spec may be": "%" * 2**20,
    "more than 100,000 symbols": "L = a" + "+a" * 50_000,
    "more than 60 deep": "L = " + "(" * 61 + "a" + ")" * 61,
    "more than 200 deep": "L = " + "{" * 100_000 + "a" + "}" * 100_000,
    "nested too deeply": "L = " + "\\sqrt" * 5000 + " a",
    "expands without end": "\\def\\m#1{\\m{#1#1}}\nL = \\m a",
    "more than 1,000 others": doubling("#[x] = x + 1\n", "#[x] = @[@[x]]\n") + f"L = {WORDS[-1]}[a]",
    "more than 100 digits": doubling("size # = 99\n", "size # = @^2\n"),
    "order of a derivative": "f[x] = x^2\nL = f" + "'" * 10 + "[a]",
    "beyond the limit of 2,000,000,000": "param x \\in \\mathbb{R}^{10^{12}}",
    "61 indices": "param x \\in \\mathbb{R}^{" + "\\times".join("1" * 61) + "}",
    "GB of memory": "param x \\in \\mathbb{R}^{10^7}\nL = x x^T",
}


@pytest.mark.parametrize("words", EXCESSES)
def test_an_excess_is_refused_in_a_short_message(words):
    with pytest.raises(eqc.Error, match=words) as refusal:
        eqc.loads(HEAD + EXCESSES[words], backend="numpy").evaluate("L")
    assert len(str(refusal.value)) < 10_000


def test_a_tower_of_powers_is_not_worked_out_exactly():
    assert eqc.loads(HEAD + "L = a \\cdot 9^{9^{9^9}}", backend="numpy").evaluate("L") == np.inf


def test_imports_nest_only_so_far(tmp_path):
    for k in range(25):
        (tmp_path / f"m{k}.eq").write_text((f"import m{k + 1}\n" if k < 24 else "") + HEAD)
    assert "a" in eqc.load(tmp_path / "m24.eq").params
    with pytest.raises(eqc.SpecError, match="more than 20 deep"):
        eqc.load(tmp_path / "m0.eq")


def test_an_excess_costs_only_its_own_claim(tmp_path):
    deep = "{" * 3000 + "1" + "}" * 3000
    (tmp_path / "a.eq").write_text(f"claim {deep} = 1\nclaim 2 + 2 = 4\n")
    (tmp_path / "a.tex").write_text(f"% eqc: size n\n\\[ {deep} = 1 \\]\n\\[ 1 + 1 = 2 \\]")
    assert [v.verdict for v in eqc.verify(tmp_path / "a.eq", tmp_path / "a.tex")] == ["unknown", "proved"] * 2


def damaged(content, generator):
    content = bytearray(content)
    for _ in range(generator.choice((1, 1, 2, 5))):
        at = generator.randrange(min(len(content), generator.choice((130, 10**6))))
        content[at : at + generator.choice((1, 1, 0, 4))] = generator.choice([generator.randbytes(1), b"9", b"-", b""])
    return bytes(content)


def saved(write, *arrays, **named):
    write(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


LINE = "examples i \\in [I]\ngiven x_i \\in \\mathbb{R}\ngiven y_i \\in [3]\nL = \\sum_i x_i y_i"
DATA = {"x": np.arange(6.0), "y": np.arange(6) % 3}
FILES = {
    "a.npz": saved(np.savez, **DATA),
    "b.npz": saved(np.savez_compressed, **DATA),
    "x.npy": saved(np.save, DATA["x"]),
    "a.csv": b'x;y\n1,5;cat\n"2";dog\n3e1;cat\n',
    "a.tsv": b"x\ty\n1.5\t0\n2\t1\n",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_damaged_data_gives_a_value_or_an_error(name, tmp_path, rounds=150):
    generator, outcomes = random.Random(0), set()
    for _ in range(rounds):
        (tmp_path / name).write_bytes(damaged(FILES[name], generator))
        model = eqc.loads(LINE, backend="numpy")
        try:
            model.evaluate("x" if name == "x.npy" else "L", sources.read(model._session, str(tmp_path / name)).train)
            outcomes.add("value")
        except eqc.Error:
            outcomes.add("error")
    assert outcomes == {"value", "error"}


def rewritten(path, change):
    with safetensors.safe_open(path, "np") as file:
        metadata, values = file.metadata(), {key: file.get_tensor(key) for key in list(file.keys())}
    change(model := json.loads(metadata["model"]))
    return safetensors.numpy.save(values, metadata | {"model": json.dumps(model)})


def places(part):
    for key in part if isinstance(part, dict) else range(min(1, len(part))) if isinstance(part, list) else ():
        yield (key,)
        yield from ((key, *rest) for rest in places(part[key]))


def test_a_checkpoint_with_any_field_replaced_opens_or_is_refused(tmp_path):
    model, good, bad = eqc.loads(CLASSIFIER, {"K": 3}, backend="numpy"), tmp_path / "a", tmp_path / "b.safetensors"
    model.fit({**clusters(), "y": np.array(list("abc"))[clusters()["y"]]}, steps=1)
    model.save(good)
    every, refused = [], 0
    rewritten(good, lambda content: every.extend(places(content)))
    for path, value in ((path, value) for path in every for value in (None, -1, 1.5, "x", [], {"x": 1})):

        def replace(content, path=path, value=value):
            for key in path[:-1]:
                content = content[key]
            content[path[-1]] = value

        bad.write_bytes(rewritten(good, replace))
        try:
            assert eqc.load(bad, backend="numpy").evaluate("y_hat", {"x": clusters()["x"]}).shape == (50,)
        except eqc.Error:
            refused += 1
    assert refused > 50


def test_a_checkpoint_imports_nothing_that_it_does_not_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other.eq").write_text("const c = 1")
    eqc.loads(HEAD, backend="numpy").save("a")
    Path("b.safetensors").write_bytes(
        rewritten("a", lambda model: model["spec"]["texts"].update({"<text>": "import other\n" + HEAD}))
    )
    with pytest.raises(eqc.SpecError, match="no file other"):
        eqc.load("b.safetensors")


def test_no_text_becomes_code_in_a_module(tmp_path):
    path = tmp_path / 'x"""\nMARK()\n#.eq'
    path.write_text(HEAD + "L = a^2 \\tag{\"\"\" \x0c MARK() \\N ''' \\\\} % \x0b MARK()\nminimize L")
    tree = ast.parse(standalone(eqc.load(path)._session))
    assert "MARK" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
