"""A smooth operator that the prover has never heard of: it proves what the row implies, and nothing more."""

from dataclasses import replace

import numpy as np
import pytest

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Op, Operator, is_op
from eqc.compiler.ir.traversal import transform
from eqc.compiler.verify.prove import prove
from support.claims import theory

ARTANH = Operator("artanh", 1, slope=lambda x, y: 1 / (1 - x**2), numpy=np.arctanh)
TAN = Operator("tan", 1, slope=lambda x, y: 1 + y**2, numpy=np.tan)
SINC = Operator(
    "sinc", 1, slope=lambda x, y: ops.select(ops.EQ(x, 0), 0, (ops.COS(x) - y) / x), numpy=lambda x: np.sinc(x / np.pi)
)
CAST = r"""size n
given x, y \in \mathbb{R}
given u \in \mathbb{R}^n
h = \tanh[x y]
"""


def is_proved(row, text):
    """The text has tanh in the place of the new function."""

    def renamed(expr):
        return transform(expr, lambda node: Op(row, *node.args) if is_op(node, ops.TANH) else node)

    known, (claim,) = theory(f"{CAST}claim {text}")
    program = known.program.with_equations(equation.map(renamed) for equation in known.program.equations)
    (link,) = claim.links
    left, right = (replace(side, body=renamed(side.body)) for side in (link.left, link.right))
    return prove(replace(known, program=program), claim, replace(link, left=left, right=right), 20) is not None


@pytest.mark.parametrize(
    ("row", "claim"),
    [
        (ARTANH, r"(\tanh[x] + 1)^2 = \tanh[x]^2 + 2 \tanh[x] + 1"),
        (ARTANH, r"\tanh[\frac{x^2 - 1}{x - 1}] = \tanh[x + 1]"),
        (ARTANH, r"\frac{\partial h}{\partial x} = \frac{y}{1 - x^2 y^2}"),
        (ARTANH, r"\frac{\partial}{\partial u_k} \sum_j \tanh[u_j] = \frac{1}{1 - u_k^2} \quad k \in [n]"),
        (TAN, r"\frac{\partial^2}{\partial x^2} \tanh[x] = 2 \tanh[x] \cdot (1 + \tanh[x]^2)"),
        (SINC, r"\frac{\partial}{\partial y} (y \tanh[x]) = \tanh[x]"),
    ],
)
def test_what_follows_from_the_row_is_proved(row, claim):
    assert is_proved(row, claim)


@pytest.mark.parametrize(
    ("row", "claim"),
    [
        (ARTANH, r"\frac{\partial h}{\partial x} = y \cdot (1 - h^2)"),
        (ARTANH, r"\tanh[x] = \tanh[y]"),
        (TAN, r"\tanh[x] < 1"),
        (TAN, r"x \tanh[x] \ge 0"),
        (SINC, r"\tanh[-x] = -\tanh[x]"),
        # The second derivative is −1/3 at 0, where the slope's own branch is flat.
        (SINC, r"\left. \frac{\partial^2}{\partial x^2} \tanh[x] \right|_{x = 0} = 0"),
    ],
)
def test_a_false_claim_is_not_proved(row, claim):
    assert not is_proved(row, claim)
