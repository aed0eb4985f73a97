import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import eqc
from support.examples import CLASSIFIER, clusters


def test_train_reports_saves_and_plots_and_run_predicts(command, tmp_path):
    status, out, _ = command("train model.eq --data data.npz --epochs 30 --batch-size 16 --json -o a.ckpt --plot a.png")
    result = json.loads(out)
    assert (status, result["steps"], result["train"], result["test"]) == (0, 120, {"accuracy": 1}, {"accuracy": 1})
    assert result["loss"] == pytest.approx(eqc.load("a.ckpt").evaluate("L", clusters()))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    np.savez("inputs.npz", x=clusters(9, 2)["x"])
    assert command("run a.ckpt --data inputs.npz --output y_hat")[1].split() == list(map(str, clusters(9, 2)["y"]))
    command("run a.ckpt --output epsilon --count 5 -o samples.npy")
    assert np.load("samples.npy").shape == (5, 3)


def test_derive_prints_claims_that_verify(command, tmp_path):
    status, claims, _ = command("derive model.eq --format eq")
    assert status == 0
    (tmp_path / "both.eq").write_text(CLASSIFIER + claims)
    assert command("verify both.eq --timeout 60")[0] == 0
    assert command("derive model.eq --of f --wrt x")[:2] == (0, "∂f/∂xᵢ = Wᵀ\n")
    assert command("derive model.eq --wrt nothing")[0] == 2


def test_a_profile_counts_each_line_s_operations_and_changes_no_result(command):
    line = "train model.eq --data data.npz --steps 8 --batch-size 16"
    plain, timed = (json.loads(command(f"{line} --json {flag}")[1]) for flag in ("", "--profile"))
    assert timed["loss"] == plain["loss"]
    rows = timed["profile"]["lines"]
    (product,) = (row for row in rows if row["text"] == r"\mathbf{f} = \mathbf{W} \mathbf{x}_i")
    assert product["line"] == CLASSIFIER.splitlines().index(product["text"]) + 1
    assert product["forward"]["flops"] == product["backward"]["flops"] == 2 * 3 * 4 * 50 / 4  # four batches an epoch
    spent = sum(row[way]["seconds"] for row in rows for way in ("forward", "backward"))
    assert 0 < product["backward"]["seconds"] < spent <= timed["profile"]["step_seconds"]
    assert f"model.eq:{product['line']} " in command(f"{line} --profile")[1]
    assert command(f"{line} --profile --backend numpy")[0] == 2


def test_resume_keeps_the_data_and_the_batch_size(command):
    command("train model.eq --data data.npz --steps 13 --batch-size 16 --seed 2 -o whole.ckpt")
    command("train model.eq --data data.npz --steps 6 --batch-size 16 --seed 2 -o part.ckpt")
    assert json.loads(command("train model.eq --resume part.ckpt --steps 7 -o part.ckpt --json")[1])["steps"] == 13
    np.testing.assert_array_equal(eqc.load("part.ckpt").params["W"], eqc.load("whole.ckpt").params["W"])


@pytest.mark.parametrize(
    ("name", "mark", "encoding", "binding"),
    [("a.csv", ",", "utf-8", "a,b,c,d"), ("b.csv", ";", "utf-8-sig", "a:d"), ("c.tsv", "\t", "utf-16", "?")],
)
def test_a_table_gives_what_the_arrays_give(command, tmp_path, name, mark, encoding, binding):
    data = clusters()
    rows = [["note", *"abcd", "label"], *(["text", *x.tolist(), y] for x, y in zip(data["x"], data["y"], strict=True))]
    (tmp_path / name).write_text("".join(mark.join(map(str, row)) + "\r\n" for row in rows), encoding, newline="")
    results = [
        json.loads(command(f"train model.eq --steps 5 --json --data {source}")[1])["loss"]
        for source in ("data.npz", f"{name} --bind x={binding} --bind y=label --encoding {encoding}")
    ]
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("check wrong.eq", 2, "wrong.eq:3:5"),
        ("train mlpp", 2, "did you mean mlp?"),
        ("train model.eq --steps 1", 2, "no array x, y"),
        ("train model.eq --steps 1 --data gap.csv --bind x=a", 2, "line 3, column a: the cell is empty"),
        ("train model.eq --steps 1 --data gap.csv --bind x=b", 2, "no column or array b"),
        ("train model.eq --steps 1 --data model.eq", 2, "not an .npz archive"),
        ("train model.eq --steps 1 --data missing.npz", 2, "no file or data set"),
        ("train model.eq --steps 1 --data data.npz --set K=2", 2, "y has the value 2 in row 0"),
        ("train model.eq --steps 1 --data data.npz --set K", 2, "NAME=VALUE"),
        ("train model.eq --steps 1 --data data.npz -o missing/a.ckpt", 2, "cannot write"),
        ("train model.eq --steps many", 2, "--steps"),
        ("train model.eq --steps 9 --data data.npz --set alpha=1e38", 1, "diverged"),
        ("run model.eq --data data.npz --output accurcy", 2, "did you mean accuracy?"),
        ("compile model.eq -o m.py", 2, "size D"),
    ],
)
def test_a_fault_gives_its_status_and_a_message(command, tmp_path, line, status, words):
    (tmp_path / "wrong.eq").write_text("given x \\in \\mathbb{R}^2\nparam W \\in \\mathbb{R}^{2 \\times 3}\nh = W x\n")
    (tmp_path / "gap.csv").write_text("a,y\n1,0\n,1\n")
    found, out, err = command(line)
    assert (found, out) == (status, "")
    assert words in err


def test_check_and_list(command):
    assert "15,210 parameters" in command("check mlp")[1]
    assert "2,050 parameters" in command("check mlp --set D=40,40,10")[1]
    assert {"mlp", "mnist1d"} <= set(command("list")[1].split())


def test_check_loads_no_numerics_and_keeps_the_parser_s_tables(tmp_path):
    code = """
import sys, lark, eqc.cli.inspect
built, build = [], lark.Lark.__init__
lark.Lark.__init__ = lambda *given, **options: built.append(1) or build(*given, **options)
eqc.cli.inspect.check("mlp", sys.argv[1:], False)
print({"numpy", "flint"} & set(sys.modules), bool(built))
"""

    def checked(setting):
        environment = os.environ | {"EQC_CACHE": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", code, setting], env=environment, capture_output=True, text=True)
        return done.stdout.splitlines()[-2:]

    assert checked("D=40,40,10") == ["2,050 parameters", "set() True"]
    assert checked("D=40,1,10") == ["61 parameters", "set() False"]
    (tables,) = (path for path in tmp_path.iterdir() if path.read_bytes().startswith(b'"'))
    tables.write_bytes(tables.read_bytes().swapcase())
    assert checked("D=40,2,10") == ["112 parameters", "set() True"]


def test_list_finds_systems_and_equations(command):
    assert {"chapter19", "bptt", "flows:coupling"} <= set(command("list")[1].split())
    assert command("list 7.25")[1].split()[-2:] == ["7.25", "chapter7:backpropagation"]
    assert command("list zzz")[0] == 2


def test_show_prints_an_equation_and_judges_only_its_claims(command):
    def shown(name):
        status, out, _ = command(f"show {name} --timeout 60")
        assert status == 0
        return out, [(line.split()[0], line.split()[2]) for line in out.splitlines() if ".eq:" in line]

    out, verdicts = shown("7.21")
    assert r"\newcommand{\pd}" in out and r"= \boldsymbol{\Omega}_3^T" in out
    assert verdicts == [("refuted", "(7.21-other-layout),"), ("proved", "(7.21)")]
    assert shown("16.18")[1] == [("defined", "(16.18)"), ("defined", "(16.18)"), ("proved", "(16.19)")]
    assert shown("ridge")[1] == [("refuted", "(ridge-as-printed),"), ("proved", "(ridge)")]
    status, _, error = command("show 7.49")
    assert status == 2 and "no equation or system 7.49" in error


def test_an_edge_list_is_a_graph(command, tmp_path):
    (tmp_path / "degrees.eq").write_text(
        "size N\ngiven x \\in \\mathbb{R}^N\ngiven A \\in \\operatorname{Graph}(N)\ny = A x\n"
    )
    np.savez("graph.npz", x=[1, 10, 100, 1000], A_edges=[[0, 1], [2, 1], [1, 0]])
    assert command("run degrees.eq --data graph.npz --output y --backend numpy")[1].split() == [
        "10.0",
        "101.0",
        "10.0",
        "0.0",
    ]


def test_compile_times_each_pass_on_request(command):
    status, out, err = command("compile model.eq --data data.npz -o compiled.py --time-passes")
    header, *rows = (re.split(" {2,}", line) for line in err.splitlines())
    assert (status, out, header) == (0, "", ["phase", "pass", "runs", "ms"])
    runs = {name: int(count) for _, name, count, _ in rows}
    assert next(iter(runs)) == "elaborate" and "end" not in runs
    assert runs["schedule"] == runs["emit"] == Path("compiled.py").read_text().count(" = Plan(")
    assert sum(float(row[3]) for row in rows) > 0


def test_the_compiled_module_runs_without_eqc(command, tmp_path):
    assert command("compile model.eq --data data.npz -o compiled.py")[0] == 0
    assert r"\mathbf{f} = \mathbf{W} \mathbf{x}_i" in (tmp_path / "compiled.py").read_text()
    code = """
import json, sys
sys.modules.update(dict.fromkeys(["eqc", "sympy", "lark", "jinja2"]))
import numpy as np, compiled
data, params = dict(np.load("data.npz")), compiled.init(seed=0)
gradient = compiled.gradient(params, data)["W"].tolist()
compiled.step(params, data, steps=9, batch_size=16)
print(json.dumps([gradient, params["W"].tolist(), compiled.evaluate("y_hat", params, {"x": data["x"]}).tolist()]))
"""
    gradient, weights, predictions = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    model = eqc.loads(CLASSIFIER)
    np.testing.assert_allclose(gradient, model.gradient("L", clusters())["W"], rtol=1e-6)
    model.fit(clusters(), steps=9, batch_size=16)
    np.testing.assert_allclose(weights, model.params["W"], rtol=1e-5)
    assert predictions == model.evaluate("y_hat", clusters()).tolist()


def test_ctrl_c_saves_a_checkpoint(command):
    line = "train model.eq --data data.npz --steps 1000000000000 --batch-size 16 -o a.ckpt"
    environment = os.environ | {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"}
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit deafness to it
    with subprocess.Popen(
        [sys.executable, "-m", "eqc", *line.split()], stderr=subprocess.PIPE, env=environment, preexec_fn=heeding
    ) as process:
        seen = b""
        while b"loss" not in seen and process.poll() is None:
            seen += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        assert b"saved in a.ckpt" in process.communicate()[1]
    assert process.returncode == 130
    assert eqc.load("a.ckpt").evaluate("L", clusters()) < 10


@pytest.mark.parametrize(
    ("lines", "status", "words"),
    [
        ("claim 2 a = a + a\nrefute a = 1", 0, "1 proved, 1 refuted as expected; all passed"),
        ("claim 2 a = a + a = a^2", 1, "link 2 fails: a + a = a^2"),
        ("refute a = a", 1, "`refute` expects a counterexample"),
        ("claim a = 1\nclaim a = c", 2, "unknown name c"),
        ("", 0, "no claims"),
    ],
)
def test_verify_reports_and_sets_the_exit_status(command, tmp_path, lines, status, words):
    (tmp_path / "notes.eq").write_text("given a \\in \\mathbb{R}\n" + lines)
    found, out, _ = command("verify notes.eq")
    assert found == status and words in out
    found, out, _ = command("verify notes.eq --json")
    assert found == status
    assert [(entry["file"], entry["line"]) for entry in json.loads(out)] == [
        ("notes.eq", number) for number, _ in enumerate(lines.splitlines(), 2)
    ]


@pytest.mark.slow
def test_train_in_an_environment_reports_the_returns(command):
    status, out, _ = command("train planning:policy --environment CliffWalking-v1 --backend numpy --json")
    assert status == 0 and json.loads(out)["test"] == {"return": -13}
    line = "train tabular:montecarlo --steps 1 --batch-size 3 --backend numpy --json -o run.safetensors --plot run.png"
    status, out, _ = command(line)
    assert status == 0 and json.loads(out)["train"]["episodes"] == 3


@pytest.mark.parametrize(
    "line",
    [
        "train model.eq --data data.npz --steps 1 -o model.eq",
        "train model.eq --data data.npz --steps 1 --log ./data.npz",
        "run model.eq --data data.npz --output y_hat -o data.npz",
        "report model.eq -o model.eq",
    ],
)
def test_an_input_is_never_written_over(command, tmp_path, line):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, error = command(line)
    assert (status, "is read by this command" in error) == (2, True)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_checkpoint_finds_its_columns_again_in_any_order(command, tmp_path):
    table = np.column_stack([*clusters().values()])
    np.savetxt("a.csv", table, delimiter=",", header="p1,p2,p3,p4,kind", comments="")
    np.savetxt("b.csv", table[:, ::-1], delimiter=",", header="kind,p4,p3,p2,p1", comments="")
    command("train model.eq --data a.csv --bind x=p* --bind y=kind --steps 40 --backend numpy -o a.ckpt")
    for options in ("", "--bind x=p*"):
        predicted = command(f"run a.ckpt --data b.csv {options} --output y_hat --backend numpy")[1]
        assert predicted.split() == list(map(str, clusters()["y"]))


def test_a_last_step_that_makes_the_loss_infinite_is_a_divergence(command, tmp_path):
    (tmp_path / "a.eq").write_text("param a \\in \\mathbb{R} = 1\nminimize e^{a^2} with SGD[\\alpha = 100]")
    status, _, error = command("train a.eq --steps 1 --backend numpy")
    assert (status, "not finite after the last step" in error) == (1, True)


def test_a_checkpoints_spec_names_no_data_outside_the_working_folder(command, tmp_path_factory):
    np.savez(far := tmp_path_factory.mktemp("far") / "data.npz", **clusters())
    eqc.loads(f"train with data = {far}\n{CLASSIFIER}", {"D": 4}, backend="numpy").save("a.ckpt")
    for line in ("run a.ckpt --output y_hat", "train --resume a.ckpt --steps 1"):
        assert "outside the working folder" in command(f"{line} --backend numpy")[2]
        assert command(f"{line} --backend numpy --data {far}")[0] == 0
