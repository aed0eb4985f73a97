"""What `train` writes when it does not finish, and what `--resume` keeps."""

import json
from pathlib import Path

import pytest

import eqc
from eqc.cli import train
from eqc.runtime.train import saving

LINE = r"""
const \eta = 0.1
examples i \in [I]
given x_i, y_i \in \mathbb{R}
param a \in \mathbb{R} = 0
L = \frac{1}{I} \sum_i (a x_i - y_i)^2
minimize L with \operatorname{SGD}[\alpha = \eta]
report s = \sum_i y_i
"""
ROWS = "x,y\n" + "".join(f"{k / 8},{2**k}\n" for k in range(8))
TRAIN = "train line.eq --data a.csv"


@pytest.fixture
def run(command, monkeypatch):
    """A run saves after each chunk, and is interrupted once it has reached the step `until`."""
    Path("line.eq").write_text(LINE)
    Path("a.csv").write_text(ROWS)
    monkeypatch.setattr(saving, "_LEAST_SECONDS", 0)

    def call(line, until=10**9):
        def log(_, step, **__):
            if step >= until:
                raise KeyboardInterrupt

        monkeypatch.setattr(train, "_log", log)
        return command(f"{line} --backend numpy")

    return call


def written():
    return sorted(path.name for path in Path().glob("m.ckpt*"))


def test_only_a_finished_run_replaces_a_checkpoint(run):
    run(f"{TRAIN} --steps 9 -o m.ckpt")
    finished = Path("m.ckpt").read_bytes()
    for start in (TRAIN, "train --resume m.ckpt", "train m.ckpt") * 2:
        assert run(f"{start} --steps 99 --set eta=1e4 -o m.ckpt")[0] == 1
        assert run(f"{start} --steps 1 --set eta=1e30 -o m.ckpt")[0] == 1
        status, _, error = run(f"{start} --steps 40 -o m.ckpt", until=1)
        assert (status, "saved in m.ckpt.unfinished" in error) == (130, True)
        assert Path("m.ckpt").read_bytes() == finished
    assert json.loads(run("train --resume m.ckpt.unfinished -o m.ckpt --json")[1])["steps"] == 49
    assert written() == ["m.ckpt"] and Path("m.ckpt").read_bytes() != finished


def test_an_interrupted_run_goes_on_in_its_own_file(run):
    run(f"{TRAIN} --steps 400 -o m.ckpt", until=1)
    run("train --resume m.ckpt -o m.ckpt", until=2)
    assert json.loads(run("train --resume m.ckpt -o m.ckpt --json")[1])["steps"] == 400
    assert written() == ["m.ckpt"]


def test_a_run_that_took_no_step_writes_nothing(run):
    assert run(f"{TRAIN} --steps 0 -o m.ckpt")[0] == 0
    assert run(f"{TRAIN} --steps 9 --set eta=1e38 -o m.ckpt --plot m.ckpt.png")[0] == 1
    assert written() == []


@pytest.mark.parametrize("test", ["--test-fraction 0.25", "--test b.csv"])
@pytest.mark.parametrize("options", ["", "--data a.csv", "--data copy.tsv", "--seed 5"])
def test_resume_keeps_the_held_out_rows(run, test, options):
    Path("b.csv").write_text("x,y\n1,3\n")
    Path("copy.tsv").write_text(ROWS.replace(",", "\t"))
    first = json.loads(run(f"{TRAIN} {test} --steps 1 -o m.ckpt --json")[1])
    _, out, error = run(f"train --resume m.ckpt {options} --steps 1 --json")
    assert (json.loads(out)["train"], json.loads(out)["test"]) == (first["train"], first["test"])
    assert "changed" not in error


def test_resume_notices_other_data(run):
    Path("b.csv").write_text("x,y\n1,3\n")
    run(f"{TRAIN} --test b.csv --steps 1 -o m.ckpt")
    for name, option in (("b.csv", "--test"), ("a.csv", "--data")):
        Path(name).write_text(Path(name).read_text().replace(",3", ",4"))
        status, _, error = run("train --resume m.ckpt --steps 1")
        assert (status, f"{name} is not the data that the checkpoint had" in error) == (2, True)
        status, _, error = run(f"train --resume m.ckpt --steps 1 {option} {name} -o m.ckpt")
        assert (status, "y has changed" in error) == (0, True)


def test_rows_that_were_trained_on_do_not_become_the_test(run):
    run(f"{TRAIN} --test-fraction 0.25 --steps 1 -o m.ckpt")
    assert "was trained on" in run("train --resume m.ckpt --steps 1 --test-fraction 0.5")[2]
    Path("a.csv").write_text(ROWS + "1,1\n")
    assert "cannot be found again" in run("train --resume m.ckpt --steps 1 --data a.csv")[2]
    assert json.loads(run("train --resume m.ckpt --steps 0 --data a.csv --json")[1])["train"] == {"s": 256}


def test_early_stopping_keeps_its_best_through_ctrl_c_and_names_its_set(run):
    Path("line.eq").write_text(LINE + "train with stop-on = L, patience = 30")
    Path("b.csv").write_text("x,y\n1,20\n")
    whole = run(f"{TRAIN} --test b.csv --epochs 99 -o whole.ckpt")[1]
    assert "validation s 20" in whole and "test" not in whole
    run(f"{TRAIN} --test b.csv --epochs 99 -o m.ckpt", until=20)
    best = eqc.load("whole.ckpt").params["a"]
    assert eqc.load("m.ckpt").params["a"] == best == pytest.approx(20, abs=3)
    assert run("train --resume m.ckpt -o m.ckpt")[1].split()[0] == whole.split()[0]
    assert eqc.load("m.ckpt").params["a"] == best


def test_a_report_that_is_nan_is_an_error_and_the_model_is_kept(run):
    Path("line.eq").write_text(LINE + r"report r = \sqrt{-L}")
    status, _, error = run(f"{TRAIN} --steps 1 -o m.ckpt")
    assert (status, "report r is not a number" in error, written()) == (1, True, ["m.ckpt"])
