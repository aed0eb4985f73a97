"""A passing verdict says where it holds, if that is less than what was declared."""

from dataclasses import replace

import eqc
from eqc.cli.verify import print_verdict
from eqc.compiler.ir import ops

CAST = r"""size n
given x, y \in \mathbb{R}
given a \in \mathbb{R}_{>0}
given r \in \mathbb{R}_{\ge 0}
given u \in \mathbb{R}^n
given p \in \Delta^n
given A \in \mathbb{R}^{n \times n}
given S \in \operatorname{SPD}(n)
given q(s, t) \quad s \in [n], t \in [n]
h = \log(x - 1)
f[t] = \frac{1}{t}
"""
CONDITIONS = {
    r"\log(x^2) = 2 \log x": ["x > 0"],
    r"\log(x y) = \log x + \log y": ["x > 0", "y > 0"],
    r"x / x = 1": ["x ≠ 0"],
    r"u / u = \mathbf{1}": ["no element of u is 0"],
    r"\sqrt{x}^2 = x": ["x ≥ 0"],
    r"x^{-2} x^2 = 1": ["x ≠ 0"],
    r"e^h = x - 1": ["x - 1 > 0"],
    r"f[x + y] (x + y) = 1": ["x + y ≠ 0"],
    r"A A^{-1} = \mathbf{I}": ["A is invertible"],
    r"\tan x \cos x = \sin x": [r"\tan x is defined"],
    r"q(s | t) q(t) = q(s, t)": ["q(s | t) is defined"],
    r"\begin{cases} x & x > 0 \\ -x & x < 0 \end{cases} = |x|": ["one of the cases applies"],
    r"\lim_{h \to 0} \sqrt{h - 1}^2 = -1": ["both sides are defined"],
    r"\left. \log a \right|_{a = x} = \left. \log a \right|_{a = x}": ["both sides are defined"],
    r"\sum_{k=0}^{\infty} x^k = \frac{1}{1 - x}": ["1 - x ≠ 0", "its integrals and series converge"],
    r"\log[r e^{\imath}] = \log r + \imath": ["r > 0", r"r e^{\imath} ≠ 0"],
    r"x \propto_x y x": ["both sides and their ratio are defined"],
    r"x \propto_x a x": [],
    r"\log(a^2) = 2 \log a": [],
    r"\log(x^2) = 2 \log x \quad x > 0": [],
    r"S S^{-1} = \mathbf{I}": [],
    r"\sum_j p_j \log p_j \le 0": [],
    r"\sum_j \operatorname{softmax}_j[u] = 1": [],
    r"\frac{1}{x^2 + 1} \le 1": [],
    r"\begin{cases} \log x & x > 0 \\ 0 & \text{otherwise} \end{cases} \le |x|": [],
}


def test_each_verdict_has_the_conditions_that_it_needs_and_no_others(tmp_path, capsys):
    (path := tmp_path / "claims.eq").write_text(CAST + "".join(f"claim {claim}\n" for claim in CONDITIONS), "utf-8")
    verdicts = eqc.verify(path)
    assert {v.text.removeprefix("claim "): sorted(v.conditions) for v in verdicts if v.passed} == CONDITIONS
    print_verdict(verdicts[1], steps=False)
    assert "where x > 0 and y > 0" in capsys.readouterr().out


def test_a_function_whose_row_says_that_it_is_partial_must_be_defined(tmp_path, monkeypatch):
    (path := tmp_path / "partial.eq").write_text("given u \\in \\mathbb{R}\nclaim \\arctan[u] + \\arctan[-u] = 0")
    assert eqc.verify(path)[0].conditions == ()
    monkeypatch.setitem(ops.OPERATORS, "arctan", replace(ops.ARCTAN, is_partial=True))
    assert eqc.verify(path)[0].conditions == (r"\arctan[u] is defined", r"\arctan[-u] is defined")


def test_a_ratio_that_never_has_a_value_does_not_pass(tmp_path):
    (path := tmp_path / "zero.eq").write_text(CAST + "claim x \\propto_x y - y")
    assert not eqc.verify(path)[0].passed
