"""The verdicts of `eqc.verify`, and that an error, a hang or a crash in one place costs nothing elsewhere."""

import os
import signal

import pytest

import eqc
from eqc.compiler.verify import judge
from eqc.runtime.workers import FORKS

CAST = "given a, b \\in \\mathbb{R}\n"
SQUARE = r"(a + b)^2 = a^2 + 2 a b + b^2"
needs_fork = pytest.mark.skipif(not FORKS, reason="only a forked worker has the replaced function")


@pytest.fixture
def verify(tmp_path):
    def run(*lines, **options):
        (tmp_path / "claims.eq").write_text(CAST + "\n".join(lines))
        return eqc.verify(tmp_path / "claims.eq", **options)

    return run


def hang(*_):
    while True:
        pass


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def fail(*_):
    raise KeyError("lost")


def test_the_verdict_is_about_the_statement_and_passing_about_the_keyword(verify):
    found = verify(f"claim {SQUARE} \\tag{{1}}", f"refute {SQUARE}", "claim a = b", "refute a = b")
    assert [(v.line, v.verdict, v.passed) for v in found] == [
        (2, "proved", True), (3, "proved", False), (4, "refuted", False), (5, "refuted", True),
    ]  # fmt: skip
    assert found[0].tag == "1" and found[0].steps


def test_a_chain_names_the_link_that_fails_and_the_counterexample_is_one(verify):
    (found,) = verify(r"claim (a + b)^2 = (a + b) (b + a) = a^2 + b^2 = b^2 + a^2")
    assert (found.verdict, found.link, found.link_text) == ("refuted", 2, "(a + b) (b + a) = a^2 + b^2")
    a, b = (float(found.counterexample["values"][name].replace("−", "-")) for name in "ab")
    sides = [float(found.counterexample[side]) for side in ("left", "right")]
    assert sides == pytest.approx([(a + b) ** 2, a**2 + b**2]) and a * b != 0


def test_a_wrong_derivative_is_shown_the_right_one(verify):
    wrong, plain = verify(r"claim \frac{\partial}{\partial a} \sin(a b) = \cos(a b)", "claim a = b", timeout=60)
    assert (wrong.derived, plain.derived) == (("left side = b cos[a b]",), ())


def test_a_fault_costs_only_its_claim_or_its_section(verify):
    found = verify(
        "section one", r"claim a = (b \tag{unclosed}", "claim a = c", f"claim {SQUARE}",
        "section two", "y = c", "claim a = a",
        "section three", "y = ]",
        "section four", "claim a = b",
    )  # fmt: skip
    assert [(v.section, v.verdict, len(v.errors)) for v in found] == [
        ("one", "unknown", 1), ("one", "unknown", 1), ("one", "proved", 0),
        ("two", "unknown", 1), ("three", "unknown", 1), ("four", "refuted", 0),
    ]  # fmt: skip
    assert found[0].tag == "unclosed" and "unknown name c" in found[1].errors[0]


@needs_fork
@pytest.mark.parametrize("prover", [hang, die, fail])
def test_without_the_prover_the_refuter_still_decides(verify, monkeypatch, prover):
    monkeypatch.setattr(judge, "prove", prover)
    monkeypatch.setattr(judge, "PROVER_SHARE", 0.02)
    assert [v.verdict for v in verify("claim a + b = b + a", "claim a = b")] == ["checked", "refuted"]


@needs_fork
@pytest.mark.parametrize(("search", "reason"), [(hang, "time limit of 0.5 s"), (die, "died"), (fail, "KeyError")])
def test_a_search_that_does_not_end_gives_unknown_and_the_run_goes_on(verify, monkeypatch, search, reason):
    monkeypatch.setattr(judge, "search", search)
    monkeypatch.setattr(judge, "prove", lambda theory, claim, link, seconds: ("step",) if claim.tag else None)
    first, second = verify("claim a = b", r"claim a = a \tag{1}", timeout=0.5 if search is hang else 10)
    assert first.verdict == "unknown" and reason in first.reason
    assert second.line == 3


@needs_fork
def test_a_false_proof_is_reported_as_a_bug(verify, monkeypatch):
    search = judge.search
    monkeypatch.setattr(judge, "prove", lambda *_: ("wishful thinking",))
    monkeypatch.setattr(judge, "search", lambda *given: search(*given) if given[4] else judge.Inconclusive("hasty"))
    (found,) = verify("claim a = b", timeout=100)
    assert (found.verdict, found.passed) == ("unknown", False) and "bug" in found.reason


def test_where_there_is_no_fork(verify, monkeypatch):
    monkeypatch.setattr("eqc.runtime.workers.FORKS", False)
    monkeypatch.setenv("EQC_THREADS", "1")
    lines = r"examples i \in [I]", r"given x_i \in \mathbb{R}", r"claim \sum_i a = I a", r"claim \sum_i x_i = 0"
    assert [v.verdict for v in verify(*lines)] == ["proved", "refuted"]


def test_folders_and_sections(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "b.eq").write_text(CAST + "section x\nclaim a = b\nsection y\nrefute a = b")
    (tmp_path / "a.eq").write_text(CAST + "refute a = 1")
    (tmp_path / "c.eq").write_bytes(b"\xff\x00\xfa")
    found = eqc.verify(tmp_path)
    assert [(os.path.basename(v.file), v.section, v.verdict) for v in found] == [
        ("a.eq", "", "refuted"), ("c.eq", "", "unknown"), ("b.eq", "x", "refuted"), ("b.eq", "y", "refuted"),
    ]  # fmt: skip
    assert [v.section for v in eqc.verify(f"{tmp_path}/inner/b.eq:y")] == ["y"]


@pytest.mark.parametrize(
    ("files", "timeout", "words"),
    [
        (["chapter77"], 10, "did you mean chapter7"),
        (["chapter7:absent"], 10, "no section absent"),
        ([], 10, "name one or more"),
        (["chapter7"], 0, "time limit"),
        (["chapter7"], float("nan"), "time limit"),
    ],
)
def test_bad_arguments(files, timeout, words):
    with pytest.raises(eqc.Error, match=words):
        eqc.verify(*files, timeout=timeout)


def test_open_sizes_may_have_to_lie_far_apart(tmp_path):
    lines = "size N, F", "size O = N - 3 F", r"given x \in \mathbb{R}^O", r"claim x^T x \ge 0"
    (tmp_path / "apart.eq").write_text("\n".join(lines))
    assert [verdict.passed for verdict in eqc.verify(tmp_path / "apart.eq", timeout=60)] == [True]
