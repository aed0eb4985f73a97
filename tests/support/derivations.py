"""Reads a printed derivation back as claims, and has the refuter, which has its own calculus, evaluate them."""

from pathlib import Path

import eqc
from eqc.compiler.elaborate.claims import theories
from eqc.compiler.ir.theory import Claim
from eqc.compiler.verify.refute import Held, search
from eqc.runtime.compilation import loader

CAST = r"""size N, M, T
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^N
given y_i \in [M]
given r_i \in \mathbb{R}
param \mathbf{W} \in \mathbb{R}^{M \times N}
"""


def written(folder: Path, *lines: str) -> Path:
    path = folder / "spec.eq"
    path.write_text("\n".join(lines) + "\n")
    return path


def assert_holds(path: Path, **options) -> None:
    """Appends the claims to the file."""
    claims = eqc.derive(path, format="eq", **options)
    path.write_text(path.read_text() + claims)
    (section,) = theories(*loader.find(str(path)).sources())
    assert not section.errors, (claims, *map(str, section.errors))
    assert len(section.claims) == claims.count("\nclaim ") > 0
    for claim in section.claims:
        assert isinstance(claim, Claim), (claims, *map(str, claim.errors))
        outcome = search(section.theory, claim, claim.links[0], 600, thorough=False)
        assert isinstance(outcome, Held), (claim.span.text, outcome)
