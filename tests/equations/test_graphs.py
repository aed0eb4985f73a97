"""The layers on sets and graphs agree with loops over each node's neighbours, and with SciPy."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import linalg
from scipy.sparse import csgraph
from scipy.special import eval_chebyt, expit, softmax

from support.library import close, normal, system

pytestmark = pytest.mark.slow

EDGES = np.array([[0, 1], [1, 2], [2, 0], [2, 3], [3, 4]])


def adjacency(edges):
    A = np.zeros((np.max(edges) + 1,) * 2)
    A[tuple(np.transpose(edges))] = 1
    return A + A.T


A, X = adjacency(EDGES), normal(3, 5)
DATA, NEIGHBOURS = {"A": A, "X": X}, [np.flatnonzero(row) for row in A]


def random(name):
    model = system(f"graphs:{name}", N=5)
    for seed, key in enumerate(model.params):
        model.params[key] = normal(*model.params[key].shape, seed=seed)
    return model, SimpleNamespace(**model.params)


def relu(z):
    return np.maximum(z, 0)


def by_node(function):
    """A column for each node, from its number and its neighbours'."""
    return np.transpose([function(n, others) for n, others in enumerate(NEIGHBOURS)])


@pytest.mark.system("Deep Sets (sum, max, equivariant)")
def test_deep_sets_do_not_see_the_order():
    model, p = random("sets")
    h, order = relu(p.Phi @ X), [3, 0, 4, 1, 2]
    shuffled = {"X": X[:, order]}
    close(model.evaluate("summed", shuffled), np.tanh(p.R @ h.sum(1)))
    close(model.evaluate("largest", shuffled), np.tanh(p.R @ h.max(1)))
    close(model.evaluate("each", shuffled), np.tanh(X.T @ p.S.T + p.R @ h.sum(1))[order])


@pytest.mark.system("PointNet")
def test_pointnet_does_not_see_the_order():
    model, p = random("pointnet")
    T = np.eye(3) + np.tensordot(relu(p.U @ X).max(1), p.V, 1)
    expected = 0.001 * np.sum((T @ T.T - np.eye(3)) ** 2) - np.log(softmax(p.Omega @ relu(p.W @ T @ X).max(1))[1])
    close(model.evaluate("L", {"X": X[:, ::-1], "y": 1}), expected)


@pytest.mark.system("Graph, node and edge heads")
def test_the_heads():
    model, p = random("heads")
    close(model.evaluate("graph", DATA), expit(p.beta + p.omega @ X.mean(1)))
    close(model.evaluate("node", DATA), expit(p.beta + p.omega @ X))
    close(model.evaluate("edge", DATA)[1, 3], expit(X[:, 1] @ X[:, 3]))


@pytest.mark.system(
    "Sum-aggregation GCN, diagonal enhancement",
    "Concatenating / residual GCN",
    "Mean-aggregation GCN",
    "Kipf-normalised GCN",
    "Max-aggregation GCN",
)
def test_the_ways_to_gather_neighbours():
    model, p = random("convolutions")
    sums, degrees = by_node(lambda n, others: X[:, others].sum(1)), A.sum(0) + 1

    def layer(H, extra=0):
        return relu(p.beta[:, None] + p.Omega @ H + extra)

    expected = {
        "summed": layer(sums + (1 + p.epsilon) * X),
        "concatenated": layer(sums, p.Psi @ X),
        "residual": np.r_[layer(sums), X],
        "mean": layer(X + by_node(lambda n, others: X[:, others].mean(1))),
        "kipf": layer(by_node(lambda n, others: sum(X[:, m] / np.sqrt(degrees[[m, n]].prod()) for m in (n, *others)))),
        "largest": layer(X + by_node(lambda n, others: X[:, others].max(1))),
    }
    for name, value in expected.items():
        close(model.evaluate(name, DATA), value)


@pytest.mark.system("Graph attention")
def test_graph_attention():
    model, p = random("attention")
    h = p.Omega @ X

    def attended(n, others):
        near = h[:, [n, *others]]
        return relu(near @ softmax(relu(p.phi[:4] @ near + p.phi[4:] @ h[:, n])))

    close(model.evaluate("g", DATA).T, by_node(attended))


@pytest.mark.system("Recurrent GNN")
def test_a_recurrent_network_reaches_its_fixed_point():
    model, p = random("recurrent")
    W, H = 0.9 * p.W / (3 * np.linalg.norm(p.W)), normal(4, 5)
    for _ in range(300):
        H = np.tanh(p.U @ X + W @ H @ A)
    close(model.evaluate("H", DATA), H, 1e-5)


@pytest.mark.system("GIN")
def test_the_isomorphism_network():
    model, p = random("isomorphism")
    expected = by_node(lambda n, others: p.W @ relu(p.U @ ((1 + p.epsilon) * X[:, n] + X[:, others].sum(1))))
    close(model.evaluate("H", DATA), expected)


@pytest.mark.system("General message passing")
def test_message_passing():
    model, p = random("messages")
    messages = by_node(lambda n, others: sum(np.tanh(p.U @ np.r_[X[:, n], X[:, m]]) for m in others))
    close(model.evaluate("h", DATA).T, relu(p.W @ np.r_[X, messages]))


@pytest.mark.system("Laplacian, incidence matrix")
def test_the_laplacians():
    model, data = system("graphs:laplacian"), {"A": A, "s": EDGES[:, 0], "t": EDGES[:, 1]}
    B = model.evaluate("B", data)
    close(B.T @ B, csgraph.laplacian(A))
    close(model.evaluate("L", data), csgraph.laplacian(A))
    close(model.evaluate("L_tilde", data), csgraph.laplacian(A, normed=True))


@pytest.mark.system("Spectral convolution")
def test_the_spectral_filter_is_the_heat_kernel():
    close(system("graphs:spectral").evaluate("H", DATA), X @ linalg.expm(-csgraph.laplacian(A)))


@pytest.mark.system("Polynomial filter / ChebNet")
def test_the_recurrence_applies_chebyshev_s_polynomials_to_the_spectrum():
    model, p = random("chebyshev")
    values, U = np.linalg.eigh(csgraph.laplacian(A, normed=True))
    expected = sum(Theta @ (X @ U * eval_chebyt(k, values - 1)) @ U.T for k, Theta in enumerate(p.Theta))
    close(model.evaluate("H", DATA), expected)


@pytest.mark.system("Weisfeiler-Lehman test")
def test_refinement_tells_two_trees_apart_but_not_a_hexagon_from_two_triangles():
    model, path = system("graphs:refinement"), [[0, 1], [1, 2], [2, 3], [3, 4]]

    def different(first, second):
        both = linalg.block_diag(adjacency(first), adjacency(second))
        return model.evaluate("different", {"A": both, "g": np.repeat([1, -1], 6)})

    assert different([*path, [1, 5]], [*path, [2, 5]]) == 1  # their degrees are the same
    assert different([*path, [1, 5]], [*path, [3, 5]]) == 0
    assert different([*path, [4, 5], [5, 0]], [[0, 1], [1, 2], [2, 0], [3, 4], [4, 5], [5, 3]]) == 0
