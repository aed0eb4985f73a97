"""How an error is laid out, and that one run shows all of a file's."""

import pytest

from support.specs import refusal

PRODUCT = (
    r"size D = 5, H = 7",
    r"given \mathbf{h} \in \mathbb{R}^H",
    r"param \Omega \in \mathbb{R}^{H \times D}",
    r"f = \Omega \mathbf{h}",
)


def test_an_error_shows_its_place_both_operands_and_a_fix():
    assert str(refusal(*PRODUCT)).split("\n") == [
        "error: cannot multiply a 7×5 matrix by a 7-vector",
        " --> <text>:4:5",
        "  |",
        r"4 | f = \Omega \mathbf{h}",
        r"  |     ^^^^^^ ---------- \mathbf{h} is 7 (H), declared on line 2",
        "  |     |",
        r"  |     \Omega is 7×5 (H × D), declared on line 3",
        r"  = did you mean \Omega^T?",
    ]


def test_an_error_on_two_lines_shows_both():
    assert str(refusal("h = 1", *[""] * 8, "h = 2")).split("\n") == [
        "error: h is already defined",
        "  --> <text>:10:1",
        "   |",
        "10 | h = 2",
        "   | ^",
        " 1 | h = 1",
        "   | - here",
        "   = a name has one value: give this one another, such as a prime or a label",
    ]


@pytest.mark.parametrize(
    ("text", "line", "column", "culprit"),
    [
        ("y = 1 + q", 1, 9, "q"),
        ("\ufeffy = q", 1, 5, "q"),
        ("h = 1\r\ny = h +\r\n\t2 q", 3, 4, "q"),
        ("α = 1\ny = α² + β", 2, 10, "β"),
        ("a = 1\ny = aqa", 2, 6, "q"),
        ("\\def\\h{2 q}\ny = 1 + \\h", 2, 9, "\\h"),
        ("y = (1 + [2)", 1, 5, "("),
        ("y = \\tilde{\\mathbf{q}}_2", 1, 5, "\\tilde{\\mathbf{q}}_2"),
    ],
)
def test_the_culprit_is_marked_where_it_was_written(text, line, column, culprit):
    span = refusal(text).diagnostics[0].labels[0].span
    assert (span.line, span.column, span.text) == (line, column, culprit)


def test_independent_errors_of_every_stage_come_in_the_order_of_the_file():
    error = refusal(*PRODUCT, r"g = h_9", r"k = (1", r"m = \nothing", r"n = q", r"\def\h")
    assert [found.labels[0].span.line for found in error.diagnostics] == [4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize("broken", ["h = (1", "h = q", r"given h \in \mathbb{R}^Q", r"given h \in \nothing"])
def test_what_uses_a_broken_name_is_not_reported_again(broken):
    assert len(refusal(broken, "g = 2 h", "f[t] = t g", "y = f[1] + h").diagnostics) == 1


def test_an_error_inside_a_function_shows_the_call():
    (error,) = refusal(r"f[\mathbf{v}] = \mathbf{v} \mathbf{v}", "y = f[[1; 2]]").diagnostics
    assert [(label.span.line, label.text) for label in error.labels][-1] == (2, "in this call")
