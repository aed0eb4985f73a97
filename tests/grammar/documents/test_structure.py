"""Where a document's formulas begin and end, whatever else it holds."""

import json
import random
import re
from itertools import pairwise

import pytest

from eqc.compiler.document.page import read_page
from eqc.grammar.diagnostics import Source, SpecError


def page(text, name):
    return read_page(Source(name, text), lambda *_: None)


def displays(text, name):
    """Each without its spaces, or ! if it cannot be read."""
    return ["!" if x.error else ";".join(x.rows).replace(" ", "") for x in page(text, name).displays]


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]})


TEX = {
    "a display in a comment": ("% \\begin{equation}\n% a = 1 $$\n", []),
    "a closer in a comment": ("$$ a = % 1 $$\n 2 $$", ["a=2"]),
    "escaped marks": (r"\$5, 50\% and \\[2pt] \verb|$$| \url{a%b$}", []),
    "an unclosed dollar": ("It costs $5 and", []),
    "an unclosed dollar before double ones": ("Take $x and\n$$ a = 1 $$", ["a=1"]),
    "inline formulas that touch": ("$a$$b$", []),
    "a formula in text in a formula": (r"$a \text{ if $b$ is}$", []),
    "an unclosed bracket": (r"\[ a = 1", ["!"]),
    "an unclosed environment": ("\\begin{align} a = 1\n\nThen we go on with it.", ["!"]),
    "unclosed double dollars": ("$$ a = 1\n\nThen\n\n$$ b = 2 $$", ["!", "b=2"]),
    "the same in one paragraph": ("$$ a = 1\nand from this we get\n$$ b = 2 $$", ["!", "b=2"]),
    "an unclosed brace in a macro": ("\\newcommand{\\a}{{x}\n", []),
    "a bracket that hides the relation": (r"\[ f(x = 1 \] \[ \frac{u}{ = 1 \]", ["!", "!"]),
    "an unclosed verb": ("\\verb|x\n", []),
    "a macro with an at sign": (r"\def\x{y} \def\x@z{1} \[ \x = 1 \]", ["y=1"]),
    "conditionals": (r"\iffalse \ifx\a\b \else \fi \[ a \iff 1 \] \else \[ a = 2 \] \fi", ["a=2"]),
    "literal text": (r"\begin{verbatim} \[ $ \end{verbatim} \begin{comment} $$ \end{comment}", []),
    "packages and inputs": (r"\usepackage[a=b]{nowhere,else} \input{absent} \includegraphics{x}", []),
    "a theorem": (r"\begin{theorem}[Me] \begin{equation*} a = 1 \end{equation*} \end{theorem}", ["a=1"]),
    "a slide": (
        r"\begin{frame}[t]{T} \item<2-> \[ a = \only<1>{?} \only<2->{1} + \alert<3>{b} \pause \] \end{frame}",
        ["a=1+b"],
    ),
    "the author's environment": (
        r"\newenvironment{eq}{\begin{align}}{\end{align}} \begin{eq} a &= 1 \\ b &= 2 \end{eq}",
        ["a=1;b=2"],
    ),
    "macros for the marks": (r"\def\be{\begin{equation}} \def\ee{\end{equation}} \be \beta = 1 \ee", [r"\beta=1"]),
    "IEEE's array": (r"\begin{IEEEeqnarray}{rCl} a & = & 1 \end{IEEEeqnarray}", ["a=1"]),
    "a macro without end": (r"\def\m{\m\m} \[ \m \]", ["!"]),
    "a display that is too long": (r"\[ " + "a+" * 10_001 + r"a \]", ["!"]),
}
MARKDOWN = {
    "an environment in dollars": ("$$\n\\begin{align}\na &= 1\n\\end{align}\n$$", ["a=1"]),
    "Jekyll's inline dollars": ("Take $$a$$, say $$a = 3$$.", []),
    "a display in a sentence": ("With $a$ and $b$ we get $$a = b$$ at once.", ["a=b"]),
    "prices": ("From $5 to $10, or $ alone.", []),
    "code": ("`$$` and ``a ` $$ b``\n```sh\necho $$\n```\n<pre>$$</pre>\n{% highlight sh %}$${% endhighlight %}", []),
    "a comment over several blocks": ("<!--\n# Old\n$$ a = 1 $$\n```\nx\n```\n$$ a = 2 $$\n-->", []),
    "an unclosed comment": ("<!-- and", []),
    "unclosed dollars": ("$$ a = 1\n\nAnd then some words follow.", ["!"]),
    "a quotation": ("> $$\n> a = 1\n> $$", ["a=1"]),
    "a list": ("1. Thus\n\n    $$\n    a\n    =\n    1\n    $$", ["a=1"]),
    "a fence": ("```math\na = 1\n```", ["a=1"]),
    "MyST": ("````{note}\n{math}`x` is\n```{math}\n:label: one\na = 1\n```\n$$ b = 2 $$\n````", ["a=1", "b=2"]),
    "MyST's colons": (":::{tip}\n:::{math}\n:label: one\na = 1\n:::\n:::", ["a=1"]),
    "MathJax's script": (
        '<script type="math/tex">x</script> is\n<script type="math/tex; mode=display">% <![CDATA[\na < 1 %]]></script>',
        ["a<1"],
    ),
    "another script": ("<script>$$ a = 1 $$</script>", []),
    "Liquid's tags": ("{% m %}x{% em %} is\n{% math %}\n\\begin{align}a &= 1\\end{align}\n{% endmath %}", ["a=1"]),
    "MyST's code": ("```{code-cell} python\n'$$ a = 1 $$'\n```", []),
}


@pytest.mark.parametrize(("text", "expected"), TEX.values(), ids=TEX)
def test_latex_goes_on_as_if_nothing_had_happened(text, expected):
    assert displays(text + "\nSo $y$ is \\[ z = 0 \\] and $w$.", "a.tex") == [*expected, "z=0"]


@pytest.mark.parametrize(("text", "expected"), MARKDOWN.values(), ids=MARKDOWN)
def test_so_does_markdown(text, expected):
    assert displays(text + "\n\n$$\nz = 0\n$$\n", "a.md") == [*expected, "z=0"]


def test_a_notebook_counts_all_cells_and_a_fault_stays_in_its_own():
    text = notebook(("markdown", "$$ a ="), ("code", "'$$ b = 1 $$'"), ("markdown", "Then\nwe get $$c = 1$$ here."))
    found = [(x.span.source.cell, x.span.line, bool(x.error)) for x in page(text, "a.ipynb").displays]
    assert found == [(1, 1, True), (3, 2, False)]


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', '{"cells": [{"cell_type": "markdown", "source": 1}]}'])
def test_what_is_no_notebook_is_refused(text):
    with pytest.raises(SpecError, match="is not a notebook"):
        page(text, "a.ipynb")


@pytest.mark.parametrize(
    ("display", "links"),
    [
        (r"a &= b \\ &= a \\ &\le b", [3]),
        (r"a &= b \\ -a &= -b", [1, 1]),
        (r"a &= b \\ &\quad - a", [1]),
        (r"a &= b + \\ & a = b", [2]),
        (r"a &= (b \\ & a) \\ \Rightarrow b &= a", [1, 1]),
        (r"a &= b \\ &\vdots \\ &= a", [2]),
        (r"a = b \quad \text{and} \quad b = a", [1, 1]),
        (r"a = b, \quad \text{if } b = 1", [1]),
        (r"a^2 = b. (3.1)", [1]),
        (r"\sum_j {a_j \le t}", [1]),
        (r"\sum_{j = 1}^n a_j \overset{d}{=} b", [1]),
        (r"\boxed{a_n \xrightarrow[n]{} b}", [1]),
    ],
)
def test_rows_are_joined_or_parted(display, links):
    formulas = page(rf"\begin{{align}}{display}\end{{align}}", "a.tex").formulas
    assert [len(formula.relations) for formula in formulas] == links
    assert not any(member.error for formula in formulas for member in formula.members)


@pytest.mark.parametrize(("name", "samples"), [("a.tex", TEX), ("a.md", MARKDOWN), ("a.ipynb", MARKDOWN)])
def test_a_damaged_document_gives_a_page_or_an_error(name, samples):
    rng, text = (
        random.Random(0),
        "\n\n".join(text for text, _ in samples.values() if len(text) < 200 and r"\m\m" not in text),
    )
    words, read = re.findall(r"\\[a-zA-Z]+|[a-zA-Z]+|.", text, re.DOTALL), 0
    for _ in range(25):
        damaged = "".join(rng.choice([rng.choice(words), ""]) if rng.random() < 0.05 else word for word in words)
        try:
            found = page(notebook(("markdown", damaged)) if name == "a.ipynb" else damaged, name).displays
        except SpecError:
            continue
        assert all(a.span.end <= b.span.start for a, b in pairwise(found))
        read += bool(found)
    assert read > 15


def test_macros_are_limited():
    names = ("".join("abcdefghij"[int(digit)] for digit in str(number)) for number in range(5001))
    with pytest.raises(SpecError, match="5,000 macros"):
        page("".join(rf"\def\zz{name}{{}}" for name in names), "a.tex")
