"""Times `eqc verify` on a page with no comments: cold, after a change to one display, and at ten times the length.

python benchmarks/pages.py
"""

from __future__ import annotations

import tempfile
from pathlib import Path

from limits import cost

_SECTION = r"""
\section{Model @}
For $X \in \mathbb{R}^{n \times p}$ and a weight $\lambda > 0$, let
\[ J = \|X \mathbf{w} - \mathbf{y}\|^2 + @ \lambda \|\mathbf{w}\|^2 . \]
Then
\[ \nabla_{\mathbf{w}} J = 2 X^T (X \mathbf{w} - \mathbf{y}) + 2 \cdot @ \lambda \mathbf{w} . \]
Let
\[ u = \frac{1}{1 + e^{-@ z}} . \]
Then
\[ \frac{\partial u}{\partial z} = \frac{@ e^{-@ z}}{(1 + e^{-@ z})^2} = @ u (1 - u) , \]
and
\[ \log \frac{u}{1 - u} = @ z . \]
"""
_DISPLAYS = _SECTION.count(r"\[")


def page(displays: int) -> str:
    """Each section has its own constant, so that no verdict serves two."""
    return "".join(_SECTION.replace("@", str(k + 2)) for k in range(displays // _DISPLAYS))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        edited = page(50).replace("= 2 z .", "= z + z .")
        for what, text, cache in (
            ("50 displays", page(50), "kept"),
            ("one changed", edited, "kept"),
            ("500 displays", page(500), ""),
        ):
            (folder / "page.tex").write_text(text)
            seconds, _ = cost(folder, "verify page.tex", 0, cache)
            print(f"{what:14} {seconds:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
