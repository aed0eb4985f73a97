"""Each claim of the library says something that could be false: none only repeats a definition."""

import pytest

from eqc.equations import library_files
from support.claims import sections, theory
from support.repetition import repeats_a_definition

FILES = library_files("chapters") | library_files("notes")
MERE_NOTATION = {
    "3.12-matrix": "indices against matrices",
    "4.6-rank": "the order of factors",
    "6.18-square": "terms that cancel",
    "12.1-columns": "columns against a matrix",
    "13.4-undirected": "the order of factors",
    "16.19": "terms that cancel",
    "conditional-independence": "factors that cancel",
    "trace-dot": "an inner against an outer product",
    "trace-transpose": "the order of indices",
}
"""Claims whose sides read alike because elaboration takes the very step that they state."""

HEAD = r"""
size n, K
given A \in \mathbb{R}^{n \times n}
given \mathbf{x} \in \mathbb{R}^n
given t \in \mathbb{R}
given \mathbf{g} : \mathbb{R}^n \to \mathbb{R}^n
given p(a), p(b | a) \quad a, b \in [n]
f[u] = u^2 + 1
\mathbf{y} = \mathbf{g}[A \mathbf{x}]
L = \sum_j f[y_j]
\mathbf{h}_0 = \mathbf{x}
\mathbf{h}_k = \mathbf{g}[\mathbf{h}_{k-1}] \quad k \in [K]
"""


@pytest.mark.parametrize(
    ("claim", "repeats"),
    [
        (r"f[t] = 1 + t^2", True),
        (r"f[t] = (t + 1)^2 - 2 t", False),
        (r"\operatorname{sig}[t] = \frac{1}{1 + \exp[-t]}", True),
        (r"\operatorname{sig}[t] = \frac{\exp[t]}{1 + \exp[t]}", False),
        (r"\operatorname{softmax}_k[\mathbf{x}] = \frac{\exp[x_k]}{\sum_m \exp[x_m]}", True),
        (r"L = \sum_m (g_m[A \mathbf{x}]^2 + 1)", True),
        (r"L = n + \|\mathbf{y}\|^2", False),
        (r"\mathbf{h}_K = \mathbf{g}[\mathbf{g}[\mathbf{h}_{K-2}]] \quad K \ge 2", True),
        (r"p(a, b) = p(a) p(b | a)", True),
        (r"p(a, b) = p(b) p(a | b)", False),
        (r"f[t] = t^2 + 1 \ge 2 t", False),
    ],
)
def test_a_repetition_is_told_from_a_consequence(claim, repeats):
    found, (lowered,) = theory(f"{HEAD}claim {claim}")
    assert repeats_a_definition(found, lowered) == repeats


@pytest.mark.slow
def test_no_claim_of_the_library_only_repeats_a_definition():
    every = (section for path in FILES.values() for section in sections(path.read_text(encoding="utf-8")))
    repeated = {c.tag for section in every for c in section.claims if repeats_a_definition(section.theory, c)}
    assert repeated == set(MERE_NOTATION)
