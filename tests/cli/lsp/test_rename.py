"""A rename reaches every spelling, and is refused unless the meaning stays."""

import numpy as np
import pytest
from pygls.exceptions import JsonRpcException

import eqc
from support.editor import edited

SPELLINGS = r"""\newcommand{\mW}{\mathbf{W}}
size T = 2
examples i \in [I]
given \mathbf{x}_i \in \mathbb{R}^T
param \mathbf{W} \in \mathbb{R}^{T \times T}
param \mathbf{W}_{qk} \in \mathbb{R}^{T \times T} \quad k \in [2]
const \gamma = 0.5
f[z] = 2 z
y = Wx + \mW^T x + 𝐖 x + {\bf W}^2 x + \gamma^T W_{q1} x + \sum_k \mathbf{W}_{qk}^T x_i
L = \sum_i \sum_{m} W_{mm} f[y_m] + \sum_i (\log\gamma) f'[x_{i1}]
"""


def loss(text):
    model = eqc.loads(text, backend="numpy", dtype="float64")
    for number, (key, value) in enumerate(model.params.items()):
        model.params[key] = np.arange(value.size).reshape(value.shape) / (number + 2)
    given = text.split("given ")[1]
    name = {r"\mathbf{x": "x", r"\mathbf{v": "v"}[given[:9]]
    return float(model.evaluate("L", {name: [[1.0, 2.0], [3.0, -1.0]]}))


@pytest.mark.parametrize(
    ("marked", "name", "expected"),
    [
        ("y = §Wx", "U", [r"{\mW}{\mathbf{U}}", r"Ux + \mW^T x + \mathbf{U} x + {\bf U}^2", "U_{mm}", "W_{q1}"]),
        ("y = §Wx", r"\Omega", [r"\Omega x + ", r"param \boldsymbol{\Omega} \in", r"\Omega_{mm}"]),
        ("§W_{q1}", "Q", [r"param \mathbf{Q}_k \in", "Q_1 x", r"\mathbf{Q}_k^T", "y = Wx"]),
        ("§W_{q1}", r"W_{\text{in}}", [r"W_{\text{in}, 1}", r"\mathbf{W}_{\text{in}k}^T"]),
        ("size §T", "N", [r"\mathbb{R}^N", r"\mW^T", r"\gamma^N", r"\mathbf{W}_{qk}^T"]),
        ("size §T", "width", [r"\mathbb{R}^{\mathrm{width}}"]),
        (r"const §\gamma", "c", [r"(\log c)", "c^T"]),
        ("§f[z]", "g", ["g[y_m]", "g'[x"]),
        ("examples §i", "n", [r"\mathbf{x}_n", r"\sum_n", "x_{n1}"]),
        (r"given §\mathbf{x}", "v", ["y = Wv", "v_{i1}"]),
        (r"\sum_§k", "j", [r"\sum_j \mathbf{W}_{qj}", r"\mathbf{W}_{qk} \in"]),
    ],
)
def test_every_spelling_is_renamed_and_the_value_stays(editor, buffer, marked, name, expected):
    text = editor.renamed(buffer(SPELLINGS), marked, name)
    assert [part for part in expected if part not in text] == [], text
    assert loss(text) == pytest.approx(loss(SPELLINGS), rel=1e-12)


def test_the_name_is_offered_without_its_indices(editor, buffer):
    assert editor.placeholder(buffer(SPELLINGS), "§W_{q1}") == "W_q"


@pytest.mark.parametrize(
    ("text", "marked", "name", "reason"),
    [
        (SPELLINGS, "y = §Wx", "y", "a name already"),
        (SPELLINGS, "y = §Wx", "W_q", "a name already"),
        (SPELLINGS, "y = §Wx", "a + b", "not a name"),
        (SPELLINGS, "y = §Wx", "", "not a name"),
        (SPELLINGS, r"§\log", "f", "belongs to the language"),
        (SPELLINGS + "u = (", "y = §Wx", "U", "mend the error"),
        ("const c = 2\nf[z] = c z\ny = f[1]", "const §c", "z", "change how"),
        ("const c = 2\ny = \\sum_{k=1}^3 c k", "const §c", "k", "change how"),
        ("const c = 2\ny = c \\pi", "const §c", r"\pi", "change how"),
        ("const a = 2, b = 3, c = 4\ny = ab + c", "§c = 4", "ab", "change how"),
        (
            "size n = 2\nrandom z \\in \\mathbb{R} \\sim \\mathcal{N}(0, 1)\ny = n \\mathbb{E}[z]",
            "§n",
            "draws",
            "change",
        ),
        ("const c = 2\nrule R:\n    \\phi \\leftarrow c \\phi\n", "const §c", "d", "cannot tell"),
        ("import layers\ny = \\operatorname{SiLU}[1]", "§SiLU", "g", "its library"),
    ],
)
def test_a_rename_that_could_change_the_meaning_is_refused(editor, buffer, text, marked, name, reason):
    with pytest.raises(JsonRpcException, match=reason):
        editor.rename(buffer(text), marked, name)


def test_a_setting_and_a_rule_s_argument_follow(editor, buffer):
    text = (
        "train with stop-on = gap\nrule R[\\rho = 0.1]:\n    \\phi \\leftarrow \\rho \\phi\n"
        "param w \\in \\mathbb{R}\nminimize w^2 with R[\\rho = 0.5]\nreport \\mathrm{gap} = w\n"
    )
    assert editor.renamed(buffer(text), "{§gap}", "error") == text.replace("gap", "error")
    assert editor.renamed(buffer(text), "with R[§\\rho", r"\eta") == text.replace("rho", "eta")


def test_a_rename_reaches_the_files_that_import_the_name(editor, buffer, tmp_path):
    files = {"parts.eq": "f[z] = 2 z\n", "other.eq": "import parts\nu = f[3]\n", "apart.eq": "f[z] = z\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    changes = editor.rename(uri := buffer("import parts\ny = f[1]\n"), "§f[1]", "g")
    assert edited(editor.texts[uri], changes.pop(uri)) == "import parts\ny = g[1]\n"
    by_name = {key.rpartition("/")[2]: own for key, own in changes.items()}
    assert {name: edited(files[name], own) for name, own in by_name.items()} == {
        "parts.eq": "g[z] = 2 z\n",
        "other.eq": "import parts\nu = g[3]\n",
    }
    with pytest.raises(JsonRpcException, match=r"other\.eq:2"):
        editor.rename(uri, "§f[1]", "u")
