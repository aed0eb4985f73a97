"""The macros that a document may use without defining them: those of well-known packages and shared notation files."""

from __future__ import annotations

from functools import cache
from string import ascii_lowercase, ascii_uppercase

from eqc.grammar.diagnostics import Source, Span
from eqc.grammar.macros import Macro, define
from eqc.grammar.scan import atoms_in

_LAYOUT = r"""
\def\ensuremath#1{#1} \def\xspace{} \def\lefteqn#1{#1} \def\MoveEqLeft{} \def\qedhere{} \def\qed{} \def\protect{}
\def\intertext#1{\\ \text{#1 } \\} \def\shortintertext#1{\\ \text{#1 } \\} \def\vspace#1{} \def\hfill{\quad}
\def\mathclap#1{#1} \def\mathrlap#1{#1} \def\mathllap#1{#1} \def\cancel#1{#1} \def\bcancel#1{#1} \def\cancelto#1#2{#2}
\def\alert#1{#1} \def\pause{} \def\small{} \def\footnotesize{} \def\large{} \def\Large{} \def\normalsize{}
\def\colorbox#1#2{#2} \def\textcolor#1#2{#2} \def\color#1{} \def\footnote#1{} \def\hphantom#1{} \def\displaybreak{}
\def\only#1{#1} \def\uncover#1{#1} \def\visible#1{#1} \def\action#1{#1} \def\onslide{} \def\IEEEnonumber{}
\def\nicefrac#1#2{\frac{#1}{#2}} \def\sfrac#1#2{\frac{#1}{#2}} \def\Bbb#1{\mathbb{#1}} \def\bold#1{\mathbf{#1}}
\def\defeq{\coloneqq} \def\eqdef{\coloneqq} \def\vcentcolon{:} \def\simeq{\approx} \def\therefore{\Rightarrow}
"""
_PHYSICS = r"""
\newcommand{\pdv}[3][]{\frac{\partial^{#1} #2}{\partial {#3}^{#1}}}
\newcommand{\dv}[3][]{\frac{\mathrm{d}^{#1} #2}{\mathrm{d} {#3}^{#1}}}
\def\dd{\mathrm{d}} \def\diff{\mathrm{d}} \def\grad{\nabla} \def\vb#1{\mathbf{#1}} \def\qty{}
\def\triangledown{\nabla} \def\bigtriangledown{\nabla}
\def\ip#1#2{\langle #1, #2 \rangle} \def\order#1{O(#1)}
\DeclarePairedDelimiter{\norm}{\|}{\|} \DeclarePairedDelimiter{\abs}{|}{|}
"""
_SHORTHANDS = r"""
\def\R{\mathbb{R}} \def\E{\mathbb{E}} \def\Z{\mathbb{Z}} \def\Ls{\mathcal{L}} \def\eps{\epsilon}
\def\KL{D_{\mathrm{KL}}} \def\sigmoid{\sigma} \def\T{\top} \def\transpose{\top}
\def\vzero{\mathbf{0}} \def\vone{\mathbf{1}} \def\vtheta{\mathbf{\theta}} \def\vmu{\mathbf{\mu}}
\def\mSigma{\mathbf{\Sigma}} \def\mLambda{\mathbf{\Lambda}} \def\mPhi{\mathbf{\Phi}}
"""
_OPERATORS = ("Tr", "tr", "trace", "diag", "Var", "Cov", "softmax", "sign", "erf")


@cache
def usual_macros() -> dict[str, Macro]:
    vectors = (rf"\def\v{letter}{{\mathbf{{{letter}}}}}" for letter in ascii_lowercase)
    matrices = (rf"\def\m{letter}{{\mathbf{{{letter}}}}}" for letter in ascii_uppercase)
    operators = (rf"\def\{word}{{\operatorname{{{word}}}}}" for word in _OPERATORS)
    text, macros = " ".join((_LAYOUT, _PHYSICS, _SHORTHANDS, *vectors, *matrices, *operators)), dict[str, Macro]()
    define(atoms_in(Span(Source("", text), 0, len(text))), macros)
    return macros
