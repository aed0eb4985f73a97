"""A graph that is stored on its edges gives what the same spec gives with a dense matrix, at a cost linear in edges."""

import numpy as np
import pytest
from scipy import sparse

import eqc
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.pipeline import lower
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.build import Build
from eqc.runtime.manifest import Request, RequestKind

HEAD = r"""
size N, D = 3
given X \in \mathbb{R}^{N \times D}
given A \in \operatorname{Graph}(N)
param W, V \in \mathbb{R}^{D \times D}
\operatorname{ne}[n] = \{m : A_{mn} \ne 0\}
H = X W
K = X V
"""
TAIL = "\n" + r"L = \sum_{n,d} \sin[Y_{nd} + d]"
LAYERS = {
    "sum": "Y = A H + K",
    "two hops": r"Y = A (A H) - A^\top K",
    "normalised": r"""E = \operatorname{diag}((A + \mathbf{I}) \mathbf{1})
Y = E^{-1/2} (A + \mathbf{I}) E^{-1/2} H + K""",
    "laplacian": r"Y = (\operatorname{diag}(A \mathbf{1}) - A) H + K",
    "mean": r"Y_n = K_n + \frac{1}{|\operatorname{ne}[n]|} \sum_{m \in \operatorname{ne}[n]} H_m",
    "maximum": r"Y_n = \max_{m \in \operatorname{ne}[n]} [H_m \odot K_n]",
    "messages": r"""M_{nm} = \tanh[H_n - K_m]
Y_n = \sum_m A_{nm} M_{nm}""",
    "attention": r"""s_{nm} = H_n \cdot K_m
\alpha_{nm} = \frac{e^{s_{nm}}}{\sum_{k \in \operatorname{ne}[n]} e^{s_{nk}}}
Y_n = \sum_{m \in \operatorname{ne}[n]} \alpha_{nm} H_m""",
    "both ways and itself": r"""s_{nm} = \tanh[H_n \cdot K_m]
Y_n = s_{nn} K_n + \sum_{m \in \operatorname{ne}[n]} (s_{nm} - 2 s_{mn}) H_m""",
    "masked softmax": r"""S_{mn} = \begin{cases} H_m \cdot K_n & A_{mn} + \delta_{mn} > 0 \\ -\infty & \text{otherwise} \end{cases}
Y = \operatorname{rowsoftmax}[S] H""",  # noqa: E501
    "element-wise mask": r"Y = (A \odot (H K^\top)) H",
    "layers": r"""Z_0 = H
Z_l = \tanh[A Z_{l-1} V] \quad l \in \{1, \dots, 3\}
Y = Z_3""",
}
DENSE_BY_NATURE = {
    "complement": r"Y_n = \sum_m (1 - A_{nm}) \tanh[H_m + K_n]",
    "square": r"Y = (A A) H + K",
    "inverse": r"Y = (9 \mathbf{I} - A)^{-1} H + K",
}


def graph(nodes=11):
    rng = np.random.default_rng(0)
    half = np.roll(np.eye(nodes), 1, axis=0) + (rng.random((nodes, nodes)) < 0.1)
    return {"X": rng.standard_normal((nodes, 3)), "A": (half + half.T) * (1 - np.eye(nodes)) > 0}


def compare(layer, backend):
    text, data = HEAD + layer + TAIL, graph()
    dense = eqc.loads(
        text.replace(r"\operatorname{Graph}(N)", r"\{0, 1\}^{N \times N}"), backend="numpy", dtype="float64"
    )
    model = eqc.loads(text, backend=backend, dtype="float64")
    model.params.update(dense.params)
    given = {**data, "A": sparse.coo_matrix(data["A"])}
    gradient = model.gradient("L", given)
    for name, want in dense.gradient("L", data).items():
        np.testing.assert_allclose(gradient[name], want, atol=1e-10)
    if backend == "numpy":
        np.testing.assert_allclose(model.evaluate("Y", given), dense.evaluate("Y", data), atol=1e-10)


@pytest.mark.parametrize("name", [*LAYERS, *DENSE_BY_NATURE])
def test_sparse_equals_dense(name):
    compare({**LAYERS, **DENSE_BY_NATURE}[name], "numpy")


@pytest.mark.parametrize("name", ["normalised", "both ways and itself"])
def test_generated_code(name):
    compare(LAYERS[name], "cpu")


def largest_equation(spec, sizes, request):
    return max(volume(equation.loops) for equation in lower(Build(spec, {}, sizes).entry(request)).program.equations)


@pytest.mark.parametrize("name", LAYERS)
def test_no_equation_is_quadratic_in_the_nodes(name):
    spec = loader.gather("layer", HEAD + LAYERS[name] + TAIL, None)
    request = Request(RequestKind.GRADIENT, ("L", "W", "V"), graphs=(("A", 5_000_000),))
    assert largest_equation(spec, {"N": 1_000_000}, request) <= 5_000_000 * 9


@pytest.mark.parametrize("name", ["gcn", "gat"])
def test_the_library_models_are_linear_in_the_edges(name):
    request = Request(RequestKind.STEP, graphs=(("A", 5_000_000),))
    assert largest_equation(loader.find(name), {"N": 1_000_000, "F": 4}, request) <= 5_000_000 * 100


def test_a_restricted_tensor_can_still_be_asked_for_whole():
    data, model = graph(), eqc.loads(HEAD + LAYERS["masked softmax"] + TAIL, backend="numpy", dtype="float64")
    scores = data["X"] @ model.params["W"] @ (data["X"] @ model.params["V"]).T
    np.testing.assert_allclose(model.evaluate("S", data), np.where(data["A"] + np.eye(11), scores, -np.inf))


@pytest.mark.parametrize(
    ("place", "value", "words"), [((2, 2), 1, "self-loops"), ((0, 5), 2, "0 or 1"), ((0, 5), 1, "mirror")]
)
def test_a_matrix_that_is_no_graph_is_refused(place, value, words):
    matrix = np.zeros((11, 11))
    matrix[place] = value
    with pytest.raises(eqc.DataError, match=rf"A has .* row {place[0]}.*{words}"):
        eqc.loads(HEAD + "Y = A H", backend="numpy").evaluate("Y", {**graph(), "A": sparse.csr_matrix(matrix)})
