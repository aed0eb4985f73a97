"""Declarations, sets, quantifiers, sections and imports."""

import numpy as np
import pytest

import eqc
from support.specs import assert_close, cases, check_alone, load, refusal


@cases(
    (r"size D = 5, F = 4D", r"y = F", 20),
    (r"size F = D^2 + 1", r"size D = 5", r"y = F", 26),
    (r"size D = 7, H = \lfloor D / 2 \rfloor, G = \lceil \frac{D}{2} \rceil, F = \max(H, 5)", r"y = H + G F", 23),
    (r"size K = 3, D = 2^K", r"param w \in \mathbb{R}^D = 1", r"y = \sum_j w_j", 8),
    (r"size D = (4, 5, 6), K = len[D] - 1", r"y = D_0 + D_K + \sum_k D_k", 25),
    (r"size H = 2, D = (H, 2H, 1)", r"y = D_1", 4),
    (r"size D = [4, 5]", r"y = D_1", 5),
    (r"size D = (4, 5)", r"y = D_2", "out of range"),
    (r"size A, B = 3", r"y = B", 3),
    (r"size D = 0", "positive integer"),
    (r"size D = 2.5", "positive integer"),
    (r"size D = F, F = D", "itself"),
    (r"size D \in \mathbb{N}", "cannot stand here"),
    (r"const c = 2", r"size D = c", "size"),
    (r"const \lambda = 10^{-4}, \mu = -2 \lambda", r"y = \mu", -2e-4),
    (r"size D = 4", r"const s = 1 / \sqrt{D}, w = 2 \pi", r"y = s w", np.pi),
    (r"const \beta_1 = 0.9, \beta_2 = 0.99", r"y = \beta_2 - \beta_1", 0.09),
    (r"const a, b = 3", "needs a value"),
    (r"param w \in \mathbb{R}", r"const c = w", "made of numbers"),
    (r"param w, v \in \mathbb{R} = 2, u \in \mathbb{R}^2 = 3", r"y = w v u", [12, 12]),
    (r"param w \in [0, 1]", r"state n \in \mathbb{N}", r"y = w + n", 0),
    (
        r"param w \in (0, 1)",
        r"param v \in \mathbb{R}_{>0}",
        r"param u \in \mathbb{R}_{<0}",
        r"y = [w; v; u]",
        [0.5, 1, -1],
    ),
    (r"state s \in \{-1, 1\}", r"state k \in [4]", r"y = [s; k]", [-1, 1]),
    (r"param w \in \Delta^4", r"y = w", [0.25] * 4),
    (r"param W \in \operatorname{SPD}(2)", r"y = W", np.eye(2)),
    (r"param W \in (-0.1, 0.1)^{9 \times 9}", r"y = \max_{m,n} |W_{mn}|", 0.099),
    (r"param w = 3", r"y = w", 3),
    (r"param w \in \mathbb{R}^2 = [1; 2]", r"state s \in \mathbb{R}^2 = 2 w", r"y = s", [2, 4]),
    (r"param W \in \mathbb{R}^{2 \times 2} = 3 \mathbf{I}", r"y = W", 3 * np.eye(2)),
    (r"size D = 2", r"param W \in \mathbb{R}^{2D \times (D + 1)} = 0", r"y = W", np.zeros((4, 3))),
    (r"size D = 2, H = 3", r"param w \in \mathbb{R}^{DH} = 0", r"y = w", np.zeros(6)),
    (r"param w \in \mathbb{R}^1 = 2", r"y = w", [2]),
    (r"param w \in \mathbb{R}^1 = 2", r"y = w^T w", 4),
    (r"param w \in \mathbb{R}^2 = [1; 2; 3]", "cannot"),
    (r"param w \in \mathbb{R}_{>0} = -1", "outside"),
    (r"param w", "needs a set"),
    (r"param w \in \mathbb{Q}", "a set is expected"),
    (r"param w \in \mathbb{R}^D", "unknown name D"),
    (r"given x \in \mathbb{R} = 1", "cannot stand here"),
    (r"random e \in \mathbb{R}", "needs a distribution"),
    (r"random e \sim \mathcal{N}(1, 0)", "needs a set"),
    (r"random e \in \mathbb{R} = 1", "needs a distribution"),
    (r"y := h", r"h \triangleq 2", 2),
    (r"report y = 2", 2),
    (r"y + 1 = 2", "one name"),
    (r"y = 1 = 1", "one ="),
    (r"y \leftarrow 1", "update"),
    (r"parm w \in \mathbb{R}", "did you mean param"),
    (r"examples i \in [I]", r"examples j \in [J]", "one example index"),
    (r"examples i \in \{0, \dots, I\}", "an index and a count"),
)
def test_declarations(case):
    check_alone(case)


@cases(
    (r"y_k = k \quad k \in \{1, \dots, 3\}", [1, 2, 3]),
    (r"y_k = k, \qquad k \in \{1, 2, \ldots, 3\}.", [1, 2, 3]),
    (r"y_k = k \quad \forall k \in [3]", [1, 2, 3]),
    (r"y_k = k \; \forall\, k \in \{3, 2, \dots, 1\}", [1, 2, 3]),
    (r"y_k = k \quad k = 1, \dots, 3", [1, 2, 3]),
    (r"y_k = k \quad (k = 1, \dots, 3)", [1, 2, 3]),
    (r"y_k = k \quad \text{for } k \in \{1 \dots 3\}", [1, 2, 3]),
    (r"y_k = k \quad \text{for all } k \in \{-1, ..., 1\}", [-1, 0, 1]),
    (r"y_k = k, \; k \in [3]", [1, 2, 3]),
    (r"size K = 3", r"y_k = k \quad k \in \{K, \dots, 1\}", [1, 2, 3]),
    (r"size K = 3", r"y_k = k \quad k \in \{K, \dots, 2\}", [2, 3]),
    (r"y_t = \sum_{s \in \{t - 1, \dots, 1\}} s \quad t \in [4]", [0, 1, 3, 6]),
    (r"size T = 3", r"y_t = \sum_{s \in \{T, \dots, t\}} s \quad t \in [T]", [6, 5, 3]),
    (r"size T = 3", r"y_t = \sum_{s \in \{t + 1, \dots, T\}} s \quad t \in [T]", [5, 3, 0]),
    (r"y_t = \sum_{s \in \{t + 1, \dots, 3\}} s \quad t \in [3]", [5, 3, 0]),
    (r"size K = 2", r"y = \sum_{s \in \{K + 1, \dots, 4\}} s", 7),
    (r"y_k = k \quad k > 0", "quantifier"),
    (r"size K = 1", r"g_1 = 5", r"g_k = k \quad k \in \{2, \dots, K\}", r"y = g", [5]),
    (r"size K = 1", r"y = \sum_{k \in \{1, \dots, K - 1\}} k", 0),
    (r"size K = 3", r"y_k = k \quad k \in \{K-1, K-2, \dots, 0\}", [0, 1, 2]),
    (r"y_{mn} = m - n \quad m, n \in [2]", [[0, -1], [1, 0]]),
    (r"y_{mn} = m - n \quad n \in [1] \quad m \in [2]", [[0], [1]]),
    (r"y_{mn} = m - n \quad \forall m \in [2], \forall n \in [1]", [[0], [1]]),
    (r"for m \in [2], n \in [1]:", r"    y_{mn} = m - n", [[0], [1]]),
    (r"for m \in [2]:", r"  for n \in [1]:", r"    g_{mn} = m - n", r"  y_m = g_{m1}", [0, 1]),
    (r"for m \in [2]:", r"    y_{mn} = m - n \quad n \in [1]", [[0], [1]]),
    (r"for m \in [2]:", r"    c = 3", r"    y_m = c m", [3, 6]),
    (r"for m = 1, \dots, 2:", r"    y_m = m", [1, 2]),
    (r"for m \in [2]:", r"    c = m", "left"),
    (r"for m \in [2]:", r"    param w \in \mathbb{R}^m", "left"),
    (r"for m \in [2]", r"    y_m = m", "colon"),
    (r"for m \in [2]:", r"y_m = m", "indented"),
    (r"y_k = k \quad k \in \mathbb{R}", "set of integers"),
    (r"y_k = k \quad k \in [2], k \in [3]", "two quantifiers"),
    (r"y_k = k \quad k \in \{1, 2, 4, \dots, 16\}", "evenly"),
)
def test_quantifiers(case):
    check_alone(case)


@pytest.mark.parametrize(
    ("members", "inside", "outside"),
    [
        (r"\mathbb{R}_{>0}", 0.1, 0),
        (r"\mathbb{R}_{\ge 0}^2", [0, 1], [-1, 1]),
        (r"\mathbb{R}_{++}", 0.1, 0),
        (r"(0, 1)", 0.5, 1),
        (r"[-1, 2]", 2, 2.5),
        (r"(0, 1]^{2}", [1, 1], [0, 1]),
        (r"[0, \infty)", 9, -1),
        (r"[0, 2\pi]", 6.2, 6.3),
        (r"\{0, 1\}", 1, 0.5),
        (r"\{-1, +1\}", -1, 0),
        (r"\{2, \dots, 4\}^{1 \times 2}", [[2, 4]], [[2, 5]]),
        (r"\mathbb{N}", 7, -1),
        (r"\mathbb{Z}", -7, 0.5),
        (r"[3]", 0, 3),
        (r"\Delta^{2}", [0, 1], [0.5, 0.6]),
        (r"(\Delta^2)^{1}", [[0, 1]], [[0.5, 0.6]]),
        (r"\operatorname{Sym}(2)", [[1, 2], [2, 1]], [[1, 2], [3, 1]]),
        (r"\operatorname{SPD}(2)", [[2, 1], [1, 2]], [[1, 2], [2, 1]]),
        (r"\operatorname{Orth}(2)", [[0, -1], [1, 0]], [[1, 1], [0, 1]]),
        (r"\operatorname{Perm}(2)", [[0, 1], [1, 0]], [[1, 0], [1, 0]]),
        (r"\operatorname{Graph}(2)", [[0, 1], [1, 0]], [[1, 1], [1, 0]]),
    ],
)
def test_an_input_must_lie_in_its_set(members, inside, outside):
    model = load(rf"given x \in {members}", "y = x")
    assert_close(model.evaluate("y", {"x": inside}), inside)
    with pytest.raises(eqc.DataError):
        model.evaluate("y", {"x": outside})


@pytest.mark.parametrize(
    ("declared", "variance"),
    [
        (r"w \in \mathbb{R}^{30 \times 50}", 1 / 50),
        (r"w \in \mathbb{R}^{30 \times 10 \times 5}", 1 / 50),
        (r"w_k \in \mathbb{R}^{20 \times 10} \quad k \in [8]", 1 / 10),
        (r"w_{jk} \in \mathbb{R} \quad k \in [50], j \in [30]", 1 / 50),
        (r"w_{jk} \in \mathbb{R}^{5} \quad j, k \in [3]", 0),
        (r"w \in [-1, 1]^{30 \times 50}", 1 / 50),
        (r"w \in \mathbb{R}^{30}", 0),
        (r"w \in \mathbb{R}^{30 \times 50} \sim \mathcal{N}(0, 2^2)", 4),
        (r"w \in \mathbb{R}^{30 \times 50} \sim \mathcal{N}(\mathbf{0}, 4 \mathbf{I})", 4),
    ],
)
def test_first_values(declared, variance):
    assert (load(f"param {declared}").params["w"] ** 2).mean() == pytest.approx(variance, rel=0.15)


def test_sizes_and_constants_can_be_set_and_those_made_of_them_follow():
    lines = "size D = 2, F = 2D, G = (1, 2)", "const a = 1, b = 2a", "y = F b + len[G]"
    assert_close(load(*lines, set={"D": 3, "a": 0.25, "G": (4, 5, 6)}).evaluate("y"), 6)


def test_a_size_without_a_value_is_read_from_the_data():
    model = load("size N", r"given x \in \mathbb{R}^N", r"y = \frac{1}{N} \sum_j x_j")
    assert_close(model.evaluate("y", {"x": [1, 2, 6]}), 3)


@cases(
    (r"claim y = 3 \le 4 < 5", r"refute y > 2 \tag{1}", r"assume y \succ 0", r"y = 2", 2),
    (r"claim y \propto_x 1", r"claim y \propto_{x, z} 1", r"y = 2", 2),
    (r"size n", r"given f : \mathbb{R}^n \to \mathbb{R}", r"claim f(x) = f(x)", r"y = 2", 2),
    (r"given f, g : \mathbb{R} \to \mathbb{R}", r"y = f(1)", "only a claim"),
    (r"for k \in [2]:", r"    claim y = k", r"y = 2", 2),
    (r"claim y = (", r"y = 2", "never closed"),
)
def test_claims_are_read_and_change_no_value(case):
    check_alone(case)


@pytest.fixture
def folder(tmp_path):
    def write(name, **files):
        for stem, text in files.items():
            (tmp_path / f"{stem}.eq").write_text(text)
        return eqc.load(tmp_path / name, backend="numpy", dtype="float64")

    return write


SECTIONS = "c = 2\nh = 3 c\nsection one\ny = c\nsection two words\nc = 5\ny = c + h\nsection bad\ny = q +\n"


@pytest.mark.parametrize(("section", "expected"), [("one", 2), ("two words", 11)])
def test_a_section_sees_what_stands_above_the_first(folder, section, expected):
    assert_close(folder(f"a.eq:{section}", a=SECTIONS).evaluate("y"), expected)


@pytest.mark.parametrize("name", ["a.eq", "a.eq:three"])
def test_the_sections_are_listed_when_none_of_them_is_named(folder, name):
    with pytest.raises(eqc.SpecError, match="one, two words, bad"):
        folder(name, a=SECTIONS)


def test_hiding_does_not_reach_inside_an_import(folder):
    model = folder("a.eq", a="import b\nc = 10\ny = f[c]", b="c = 2\nf[t] = c t")
    assert_close(model.evaluate("y"), 20)


@pytest.mark.parametrize(("own", "imported"), [("numerator", "denominator"), ("denominator", "numerator")])
def test_each_file_has_its_own_layout(folder, own, imported):
    library = f"layout {imported}\n" + r"J[\mathbf{v}] = \frac{\partial [v_1; v_1; v_2]}{\partial v}"
    model = folder("a.eq", a=f"import b\nlayout {own}\ny = J[[1; 2]]", b=library)
    assert model.evaluate("y").shape == ((3, 2) if imported == "numerator" else (2, 3))


def test_an_import_shares_the_example_index(folder):
    library = "examples n \\in [N]\nmean[t] = \\frac{1}{N} \\sum_n t"
    model = folder("a.eq", a="import b\nexamples i \\in [I]\ngiven x_i \\in \\mathbb{R}\ny = mean[x]", b=library)
    assert_close(model.evaluate("y", {"x": [1, 2, 6]}), 3)


def test_an_import_brings_its_macros(folder):
    model = folder("a.eq", a="import b\ny = \\twice{3}", b="\\newcommand{\\twice}[1]{2 \\cdot #1}")
    assert_close(model.evaluate("y"), 6)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "import nowhere"}, "no file nowhere.eq"),
        ({"a": "import b", "b": "import a"}, "never ends"),
        ({"a": "import b\nimport c", "b": "h = 1", "c": "h = 2"}, "two imports define h"),
        ({"a": "import b\nh = 1", "b": "g = h"}, "unknown name h"),
    ],
)
def test_broken_imports(folder, files, message):
    with pytest.raises(eqc.SpecError, match=message):
        folder("a.eq", **files)


@pytest.mark.parametrize(
    ("line", "message"),
    [("steps 5", "cannot be read"), ("speed = 5", "no setting speed"), ("steps = 0", "positive integer")],
)
def test_broken_training_settings(line, message):
    assert message in str(refusal(f"train with {line}"))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_fault_is_placed_alike_under_every_line_ending(ending):
    assert "<text>:3:9" in str(refusal(ending.join(["a = 1", "", "y = a + q", "b = 2"])))
