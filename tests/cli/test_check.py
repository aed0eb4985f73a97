"""`eqc check --json`, and `--watch`."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

END = "watching for changes; Ctrl-C stops\n"
SPEC = "size D, H = 4\nexamples i \\in [I]\ngiven x_i \\in \\mathbb{R}^D\nparam W \\in \\mathbb{R}^{H \\times 2D}\n"


def test_json_has_names_and_shapes(command):
    Path("a.eq").write_text(SPEC)
    status, out, err = command("check a.eq --json")
    found = json.loads(out)
    assert (status, err, found["diagnostics"], found["parameters"]) == (0, "", [], None)
    shapes = {x["name"]: (x["kind"], x["shape"], x.get("examples"), x["line"]) for x in found["names"]}
    assert (shapes["x"], shapes["W"]) == (("given", ["D"], 1, 3), ("param", [4, "2 D"], 0, 4))
    found = json.loads(command("check a.eq --json --set D=3 --explain")[1])
    assert (found["parameters"], found["names"][-1]["shape"]) == (24, [4, 6]) and found["readings"]


def test_json_has_errors_beside_the_names_that_were_read(command):
    Path("a.eq").write_text(SPEC + "h = \\tahn(x)\n")
    status, out, err = command("check a.eq --json")
    (error,) = json.loads(out)["diagnostics"]
    assert (status, err, error["code"], error["severity"]) == (2, "", "unknown_command", "error")
    place = {"file": "a.eq", "line": 5, "column": 5, "end_line": 5, "end_column": 10}
    assert error.items() >= place.items() and error["fixes"][0]["edits"] == [place | {"text": "\\tanh"}]
    assert "W" in [x["name"] for x in json.loads(out)["names"]]


def test_json_has_warnings_and_errors_with_no_place(command):
    Path("a.eq").write_text("param w \\in \\mathbb{R}\nminimize 1\n")
    status, out, _ = command("check a.eq --json")
    assert (status, [(x["code"], x["severity"]) for x in json.loads(out)["diagnostics"]]) == (
        0,
        [("objective", "warning")],
    )
    status, out, _ = command("check missing.eq --json")
    assert (status, [(x["code"], x["line"]) for x in json.loads(out)["diagnostics"]]) == (2, [("usage", None)])


def test_what_is_missing_at_first_is_not_watched(command):
    assert command("check missing.eq --watch")[0] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "before", "after"), [("check a.eq", "= 2", "= 3"), ("verify .", "all passed", "1 did not pass")]
)
def test_watch_outlives_errors_and_follows_imports(tmp_path, words, before, after):
    (tmp_path / "a.eq").write_text("import b\nclaim N = 2\n")
    (tmp_path / "b.eq").write_text("size N = 2\n")
    line = [sys.executable, "-m", "eqc", *words.split(), "--watch"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:

        def next_run():
            return "".join(iter(lambda: process.stdout.readline() or END, END))

        def save(text):
            (tmp_path / "b.new").write_text(text)
            (tmp_path / "b.new").replace(tmp_path / "b.eq")

        try:
            assert before in next_run()
            save("size N = (\n")
            assert "never closed" in next_run()
            save("size N = 3\n")
            assert after in next_run()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_an_import_is_found_whatever_ends_the_lines(command, ending):
    Path("a.eq").write_bytes(ending.join(["% A remark.", "import layers", "y = SiLU[1]"]).encode())
    assert command("check a.eq")[0] == 0
