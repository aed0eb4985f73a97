"""Subscripts, inferred ranges, pieces and recurrences, and the example index."""

import numpy as np
import pytest

import eqc
from support.specs import (
    BATCH_DATA,
    CAST,
    DATA,
    A,
    B,
    W,
    a,
    assert_close,
    cases,
    check,
    check_batch,
    load,
    o,
    r,
    softmax,
    u,
    v,
    x,
    z,
)

FAMILY = r"F_k = k W \quad k \in \{0, \dots, 2\}"


@cases(
    (r"y = W_2", W[1]),
    (r"y = W_2 x^T", np.outer(W[1], x)),
    (r"y = W_{:,2} + W_{\bullet 3} + W_{\cdot, 1}", W.sum(1)),
    (r"y_n = W_{:n}", "one side"),
    (r"y = W_{2,:}", W[1]),
    (r"y_m = W_{m\bullet}", W),
    (r"y = x_{2:3}", x[1:]),
    (r"y = [x_{2:N}]_1", x[1]),
    (r"y = A_{1:2, 2:N}", A[:2, 1:]),
    (r"y_t = \sum_j [x_{1:t}]_j \quad t \in [N]", x.cumsum()),
    (r"y_t = \|x_{t:t+1}\|^2 \quad t \in [2]", x[:2] ** 2 + x[1:] ** 2),
    (r"y_{(n, m)} = W_{(m, n)}", W.T),
    (r"y_{nm} = W_{mn}", W.T),
    (r"y_n = W_{:,n}", W.T),
    (r"y_j = A_{jj}", np.diag(A)),
    (r"[y]_{mn} = [W A]_{mn} + (W B)_{m,n}", W @ (A + B)),
    (r"(y)_{n} = (W^T u)_n", W.T @ u),
    (r"y_n = [x^T]_n", x),
    (r"y_j = (x + z)_j^2", (x + z) ** 2),
    (r"y_j = \tanh(x)_j + |x|_j", np.tanh(x) + abs(x)),
    (r"y = A_{12} + A_{3,1}", A[0, 1] + A[2, 0]),
    (r"y = A_{NN} + A_{N1} + A_{1N} + A_{2N}", A[2, 2] + A[2, 0] + A[0, 2] + A[1, 2]),
    (r"y = A_{N-1,N}", A[1, 2]),
    (r"y_j = A_{2j}", A[1]),
    (r"y_j = A_{j2}", A[:, 1]),
    (r"y_j = x_{2j-1} \quad j \in [2]", x[::2]),
    (r"y_j = x_{2j} \quad j \in [1]", x[1:2]),
    (r"y_j = A_{1, 2j} \quad j \in [1]", A[0, 1:2]),
    (r"y_j = x_{N+1-j} \quad j \in [N]", x[::-1]),
    (r"y_j = x_{\lceil j/2 \rceil} \quad j \in [2N]", np.repeat(x, 2)),
    (r"y_j = x_{\min(j+1, N)} \quad j \in [N]", x[[1, 2, 2]]),
    (r"y_j = x_{|j-2|+1} \quad j \in [N]", x[[1, 0, 1]]),
    (r"y_j = x_{(j+1)/2} \quad j \in [N]", "integer"),
    (r"g_j = j \quad j \in [12]", r"y = g_{10} + g_{12}", 22),
    (r"y = x_\kappa + A_{\kappa\kappa}", x[1] + A[1, 1]),
    (FAMILY, r"y = F_2 x", 2 * W @ x),
    (FAMILY, r"y = F_{213}", 2 * W[0, 2]),
    (FAMILY, r"y = F_{2,1}", 2 * W[0]),
    (FAMILY, r"y = [F_2]_{1,3}", 2 * W[0, 2]),
    (FAMILY, r"y = F_{:,1,1}", W[0, 0] * np.arange(3)),
    (FAMILY, r"y = \sum_k k F_k", 5 * W),
    (r"y_j = \sin(j x_j)", np.sin(np.arange(1, 4) * x)),
    (r"y_{jk} = x_j u_k", np.outer(x, u)),
    (r"y_j = \sum_m u_m \operatorname{pad}[x]_{j+m-2} \quad j \in [N]", u[0] * np.r_[0, x[:2]] + u[1] * x),
    (r"y_j = pad[x]_j \quad j \in \{0, \dots, 4\}", [0, *x, 0]),
    (r"y_j = pad[u]_j + x_j", np.r_[u, 0] + x),
    (r"y_{mn} = pad[W]_{m-1,n+1} \quad m \in [M], n \in [N]", [[0, 0, 0], [*W[0, 1:], 0]]),
    (r"y = pad[x]_{0:2}", [0, *x[:2]]),
    (r"y_j = x_j \quad j \in [2]", x[:2]),
    (r"y_j = x_j + u_j", "cannot run over both"),
    (r"y_j = x_{j+1}", "nothing fixes the range of j"),
    (r"y_j = pad[x]_j", "nothing fixes the range of j"),
    (r"y_j = x_j + x_{j+1}", "out of range"),
    (r"y = x_0", "out of range"),
    (r"y = x_{-1}", "out of range"),
    (r"y = x_{2:4}", "out of range"),
    (r"y = x_{3:1}", "slice"),
    (r"y = x_a", "integer"),
    (r"y = x_{1,2}", "too few"),
    (r"y = a_1", "too few"),
    (r"y = x_j", "unknown name j"),
    (r"y = x_j \quad j \in [N]", "left"),
    (r"y_{jj} = x_j", "gap"),
)
def test_subscripts(case):
    check(case)


def _recur(step, start, inputs):
    return np.array([start] + [start := step(start, item) for item in inputs])


@cases(
    (r"y_0 = 0", r"y_t = a y_{t-1} + x_t", _recur(lambda h, t: a * h + t, 0, x)),
    (r"y_t = a y_{t-1} + x_t", r"y_0 = 1", _recur(lambda h, t: a * h + t, 1, x)),
    (r"y_0 = \mathbf{0}", r"y_t = \tanh(A y_{t-1} + B_t)", _recur(lambda h, t: np.tanh(A @ h + t), 0 * x, B)),
    (r"y_0 = 0", r"y_t = A y_{t-1} + B_t", _recur(lambda h, t: A @ h + t, 0 * x, B)),
    (r"y_0 = \mathbf{1}", r"y_t = A y_{t-1} \quad t \in [2]", _recur(lambda h, _: A @ h, np.ones(3), "12")),
    (r"y_0 = \mathbf{I}", r"y_t = A y_{t-1} \quad t \in [2]", [np.eye(3), A, A @ A]),
    (r"y_{N+1} = 0", r"y_t = x_t + a y_{t+1}", _recur(lambda h, t: a * h + t, 0, x[::-1])[::-1]),
    (r"y_N = 1", r"y_{t-1} = x_t y_t \quad t \in \{N, N-1, \dots, 1\}", [*np.cumprod(x[::-1])[::-1], 1]),
    (r"y_1 = 1", r"y_{t+1} = y_t + x_t", [1, *(1 + x.cumsum())]),
    (r"y_1 = 1", r"y_2 = 1", r"y_t = y_{t-1} + y_{t-2} \quad t \in \{3, \dots, 6\}", [1, 1, 2, 3, 5, 8]),
    (r"y_t = \begin{cases} x_t & t = 1 \\ y_{t-1} + x_t & t > 1 \end{cases} \quad t \in [N]", x.cumsum()),
    (r"y_t = \begin{cases} x_t & t = 1 \\ y_{t-1} + x_t & t > 1 \end{cases}", x.cumsum()),
    (r"y_t = x_t + pad[y]_{t-1}", x.cumsum()),
    (r"y_t = x_t + \sum_{s < t} y_s", [x[0], x[0] + x[1], 2 * x[0] + x[1] + x[2]]),
    (r"y_t = 1 + \sum_{s=1}^{t-1} y_s \quad t \in [4]", [1, 2, 4, 8]),
    (r"g_t = 2 y_{t-1} \quad t \in [N]", r"y_0 = 1", r"y_t = g_t + 1", [1, 3, 7, 15]),
    (r"g_t = y_{t-1} + x_t", r"y_0 = 0", r"y_t = g_t", [0, *x.cumsum()]),
    (r"y_{2j} = x_j", r"y_{2j-1} = z_j", np.stack([z, x], 1).ravel()),
    (r"y_{t,2j} = A_{tj}", r"y_{t,2j-1} = B_{tj}", np.stack([B, A], 2).reshape(3, 6)),
    (r"y_j = 1 \quad j \in \{1, 3, \dots, 5\}", r"y_j = 2 \quad j \in \{2, 4\}", [1, 2, 1, 2, 1]),
    (r"y_j = x_j", r"y_{N+j} = u_j", [*x, *u]),
    (r"y_{0j} = x_j", r"y_{tj} = y_{t-1,j}^2 \quad t \in [2]", [x, x**2, x**4]),
    (r"y_0 = x", r"y_{tj} = \sum_k A_{jk} y_{t-1,k} \quad t \in [2]", [x, A @ x, A @ A @ x]),
    (r"y_{0j} = x_j", r"y_t = A y_{t-1} \quad t \in [2]", [x, A @ x, A @ A @ x]),
    (r"h_{0j} = x_j", r"h_{tj} = 2 h_{t-1,j} \quad t \in [2], j \in [N]", r"y_j = h_{2,j}", 4 * x),
    (r"h_{0j} = A_j", r"h_{tj} = 2 h_{t-1,j} \quad t \in [2], j \in [N]", r"y_j = h_{Mj}", 4 * A),
    (r"h_0 = 0", r"h_t = h_{t-1} + x_t", r"y = \sum_t h_t z_t", x.cumsum() @ z),
    (r"h_0 = 0", r"h_t = h_{t-1} + x_t", r"y = \sum_t h_t", "nothing fixes the range of t"),
    (
        r"y_{0j} = 1 \quad j \in \{0, 1, 2\}",
        r"y_{k0} = 1 \quad k \in [2]",
        r"y_{kj} = y_{k-1,j} + y_{k,j-1} \quad k, j \in [2]",
        [[1, 1, 1], [1, 2, 3], [1, 3, 6]],
    ),
    (
        r"y_{mn} = A_{mn} \quad m \in [N], n \in \{1, \dots, m\}",
        r"y_{mn} = 0 \quad m \in [N], n \in \{m+1, \dots, N\}",
        np.tril(A),
    ),
    (r"y_0 = 0", r"y_t = y_{t-1} + x_t \quad 1 \le t \le N", [0, *x.cumsum()]),
    (r"y_{0j} = 0", r"y_{tj} = y_{t-1,j} + A_{tj}", [0 * x, *A.cumsum(0)]),
    (r"y_{0mn} = 1", r"y_{tmn} = W_{mn} y_{t-1,m,n} \quad t \in [2]", [W**0, W, W**2]),
    (r"y_{0j} = 0", r"y_{tj} = A_{tj}", [0 * x, *A]),
    (
        r"g[\mathbf{v}, \mathbf{h}] = \tanh(A h + v)",
        r"f_0 = \mathbf{0}",
        r"f_t = g[B_t, f_{t-1}]",
        r"y = W f_N",
        W @ _recur(lambda h, t: np.tanh(A @ h + t), 0 * x, B)[-1],
    ),
    (
        r"g[\mathbf{H}] = H + W",
        r"y_0 = \mathbf{0}",
        r"y_t = g[y_{t-1}] \quad t \in [2]",
        [0 * W, W, 2 * W],
    ),
    (r"y_0 = \mathbf{0}", r"y_t = 2 y_{t-1} \quad t \in [2]", "nothing fixes the size"),
    (
        r"h_1 = 1",
        r"h_k = h_{k-1} \quad k \in \{2, 3\}",
        r"f[V] = V - g where",
        r"    g_k = h_k",
        r"y = f[x]",
        "nothing fixes the range of k",
    ),
    (
        r"y_0 = x",
        r"y_l = y_{l-1} + A g_l \quad l \in [2]",
        r"g_{lj} = y_{l-1, j/2} \quad l \in [2], j \in [N]",
        "must be one integer",
    ),
    (r"y_0 = 0", r"g_0 = 0", r"g_t = g_{t-1} + y_{t-1} + x_t", r"y_t = g_t", "nothing fixes the range of t"),
    (r"y_0 = x", r"y_t = u \quad t \in [2]", "different shapes"),
    (r"y_0 = 0", r"y_t = 1 \quad t \in \{2, 3\}", "gap"),
    (r"y_1 = 0", r"y_t = x_t", "defined twice"),
    (r"y_t = y_t + x_t", "itself"),
    (r"y = h", r"h = y", "itself"),
    (r"y_0 = 0", r"y_4 = 0", r"y_t = y_{t-1} + y_{t+1} + x_t", "only later ones"),
    (r"y_{j+k} = x_j u_k", "defined twice: at j = 1, k = 2 and at j = 2, k = 1"),
    (r"y_{j-k} = x_j u_k", "defined twice"),
    (r"y_{2j+k} = u_j x_k", "defined twice"),
    (r"y_{j-j} = x_j", "defined twice"),
    (r"f[\mathbf{v}] = h where", r"    h_{j+k} = v_j v_k", r"y = f[x]", "defined twice"),
    (r"y_{j+k} = 1 \quad j, k \in [5000]", "defined twice"),
    (r"y_{2j+k} = x_j u_k", np.outer(x, u).ravel()),
    (r"y_{j,j+1} = x_j", "gap"),
    (r"y_{j,4-j} = x_j", "gap"),
    (r"y_{j,j+k} = x_j u_k", "gap"),
)
def test_pieces_and_recurrences(case):
    check(case)


@cases(
    (r"y = W v", v @ W.T),
    (r"y_i = W \mathbf{v}_i", v @ W.T),
    (r"y_i = a", np.full(4, a)),
    (r"y_j = v_j", v),
    (r"y_{ij} = v_{ji} + v_{ij}", 2 * v),
    (r"y_{ji} = v_{i,j}", v),
    (r"y = v_{i2} + v_{2i} + v_2", 3 * v[:, 1]),
    (r"y = v_{i,2:3}", v[:, 1:]),
    (r"y = [W v]_{i1}", v @ W[0]),
    (r"y = v_{o_i} + v_{i, o_i} + v_o", 3 * v[range(4), o]),
    (r"y = v_{io_i}", v[range(4), o]),
    (r"y = softmax_{o_i}[v]", softmax(v, 1)[range(4), o]),
    (r"y = o", o),
    (r"y = o + 0.5", o + 1.5),
    (r"y = \operatorname{argmax}_j v_j", v.argmax(1)),
    (r"y = \left. \operatorname{argmax}_j (a v_j) \right|_{a = -1}", v.argmin(1)),
    (r"c = \operatorname{argmax}_j (a v_j)", r"y = v_{\left. c \right|_{a = -1}}", v.min(1)),
    (r"c = \operatorname{argmax}_j v_j", r"y = \left. c \right|_{c = r}", r),
    (r"y = \mathbb{I}[\operatorname{argmax}_j v_j = o]", 1.0 * (v.argmax(1) == o)),
    (r"y = \frac{1}{I} \sum_i v", v.mean(0)),
    (r"y = \sum_{i=1}^I r_i^2 + a", r @ r + a),
    (r"y = \sum_{i \in [I]} r_i + v_{i1}", r.sum() + v[:, 0].sum()),
    (r"y = \sum_i a", 4 * a),
    (r"y = \sum_{i,j} v_{ij}", v.sum()),
    (r"y = \sum_{i : o_i = 3} r_i", r[o == 2].sum()),
    (r"y = \max_i r_i + \prod_i r_i", r.max() + r.prod()),
    (r"y = \operatorname{argmax}_i r_i", r.argmax()),
    (r"y_i = r_i - \frac{1}{I} \sum_i r_i", r - r.mean()),
    (r"y_i = \frac{e^{r_i}}{\sum_{i'} e^{r_{i'}}}", softmax(r)),
    (r"y_{ii'} = v_i^T v_{i'} + r_i", v @ v.T + r[:, None]),
    (r"y_{i'i} = r_i - r_{i'}", r[:, None] - r),
    (r"h = W v", r"y = \sum_{i' \ne i} h^T h_{i'}", (v @ W.T @ W @ v.T * (1 - np.eye(4))).sum(1)),
    (r"s_{ii'} = r_i - 2 r_{i'}", r"y = s_{i'i}", r - 2 * r[:, None]),
    (r"s_{ii'} = r_i - 2 r_{i'}", r"y_i = s_{ii}", -r),
    (r"s_{i'i} = r_i - 2 r_{i'}", r"y_{ii'} = s_{i'i}", r[:, None] - 2 * r),
    (r"h_{i'} = 2 r_{i'}", r"y_i = h_i + r", 3 * r),
    (r"y = \sum_{i < i'} r_i r_{i'}", (r.sum() ** 2 - r @ r) / 2),
    (r"y_{i'} = \sum_{i \ne i'} r_i", r.sum() - r),
    (r"size D = 2 i", "positive integer"),
    (r"y_{ii'} = \delta_{ii'}", np.eye(4)),
    (r"h^{(i)} = W v_i", r"y = \sum_i h^{(i)}_2 + h_1^{(i)}", (v @ W.T).sum()),
    (r"f[t] = t r_i", r"y = f[a]", a * r),
    (r"f_i[t] = t r_i", r"y = \sum_i f_i[a]", a * r.sum()),
    (r"f[\mathbf{t}] = \mathbf{t} - \frac{1}{I} \sum_i \mathbf{t}_i", r"y = f[v]", v - v.mean(0)),
    (r"f[t] = t - \frac{1}{I} \sum_i t", r"y = f[v]", v - v.mean(0)),
    (r"y_0 = r", r"y_t = y_{t-1} + v_t", np.c_[r, v].cumsum(1)),
    (r"y_0 = 0", r"y_t = y_{t-1} + v_{it}", np.c_[0 * r, v].cumsum(1)),
    (r"y = r_{i-1}", "no arithmetic"),
    (r"y = v_{2i+1}", "no arithmetic"),
    (r"y = \sum_{i=2}^{I} r_i", "no other range"),
    (r"y_i = r_i \quad i \in [2]", "no other range"),
    (r"y_i = r_i \quad i \in \{1, \dots, I\}", r),
    (r"y = \sum_{j=1}^{I} v_j", "with a prime"),
    (r"y = \sum_{j=1}^{I} j", "number of examples"),
    (r"y = a_i", "does not vary"),
    (r"y = r_1", "too few"),
    (r"param w \in \mathbb{R}^I", "number of examples"),
    (r"f[t] = \sum_{i'} t r_{i'}", r"y = \sum_{i'} f[r_{i'}]", "that of example i'"),
    (r"f[t] = \sum_{i''} t r_{i''}", r"y = \sum_{i'} f[r_{i'}]", r.sum() ** 2),
    (r"f[t] = \sum_{i'} t r_{i'}", r"g[t] = f[2 t]", r"y = \sum_{i'} g[r_{i'}]", "that of example i'"),
    (r"f[t] = \sum_i (t - r_i)^2", r"y_i = f[r_i]", "that of example i"),
    (r"f[t] = \sum_{i'} (t - r_{i'})^2", r"y_i = f[r_i]", ((r[:, None] - r) ** 2).sum(1)),
    (r"f[t] = \sum_i (t - r_i)^2", r"y = f[2 r]", r @ r),
    (r"f[t] = \sum_i d where", r"    d = (t - r_i)^2", r"y_i = f[r_i]", "that of example i"),
    (r"f[t] = \sum_{i'} d_{i'} where", r"    d_i = (t - r_i)^2", r"y_i = f[r_i]", "that of example i"),
    (r"g[s] = (s - r_i)^2", r"f[t] = \sum_i g[t]", r"y_i = f[r_i]", "that of example i"),
    (r"f[t] = d / \sum_i d_i^2 where", r"    d = t - 1", r"y_i = f[r_i]", (r - 1) / ((r - 1) ** 2).sum()),
    (r"y = \sum_{1 \le i, i' \le I} r_i r_{i'}", r.sum() ** 2),
    (r"f[t] = t - \frac{1}{I} \sum_i t_i", r"y_i = f[r_i]", r - r.mean()),
    (r"f[t] = t - \frac{1}{I} \sum_i t", r"y_i = f[r_i]", r - r.mean()),
    (r"h = r^2", r"y = \sum_{i'} \left. h_{i'} \right|_{r = 2 r}", 4 * r @ r),
    (r"L = \sum_i r^2", r"y = \left. L \right|_{r = 2 r}", 4 * r @ r),
    (r"h = r^2", r"y_i = \left. h_i \right|_{r_i = r_i + 1}", (r + 1) ** 2),
    (r"h = r^2", r"y_{ii'} = \left. h_i \right|_{r_i = r_i + r_{i'}}", (r[:, None] + r) ** 2),
    (r"s_{ii'} = r_i + r_{i'}", r"y_{ii'} = \left. s_{ii'} \right|_{r_{i'} = 0}", "in one example or in all"),
    (r"L = \sum_i r^2", r"y_i = \left. L \right|_{r_i = 0}", "in one example or in all"),
    (r"h_0 = r", r"h_t = r h_{t-1} \quad t \in [3]", r"y = \left. h_3 \right|_{h_1 = a}", a * r**2),
)
def test_the_example_index(case):
    check_batch(case)


def test_the_example_index_as_a_superscript():
    model = load(r"examples n \in [N]", r"given \mathbf{v}^{(n)} \in \mathbb{R}^3", r"y = \sum_n v^{(n)}_2 v_1")
    assert_close(model.evaluate("y", BATCH_DATA), v[:, 0] @ v[:, 1])


def test_an_index_from_data_is_checked_when_the_data_is_loaded():
    model = load(CAST, r"y = u_\kappa")
    assert_close(model.evaluate("y", DATA), u[1])
    with pytest.raises(eqc.DataError, match="kappa"):
        model.evaluate("y", DATA | {"kappa": 2})


def test_members_of_differing_shapes_are_arrays_of_their_own():
    model = load("size D = (2, 3, 4)", r"param W_k \in \mathbb{R}^{D_k \times D_{k-1}} \quad k \in \{1, 2\}")
    assert {name: value.shape for name, value in model.params.items()} == {"W_1": (3, 2), "W_2": (4, 3)}


SHAPED = (r"given \mathbf{x} \in \mathbb{R}^P", r"given \mathbf{z} \in \mathbb{R}^Q")


@pytest.mark.parametrize("formula", ["x + z", r"\sum_j x_j z_j", "x^T z"])
def test_sizes_that_agree_by_chance_are_warned_of(formula):
    with pytest.warns(UserWarning, match="happen to be equal"):
        eqc.loads("\n".join(["size P = 3, Q = 3", *SHAPED, f"y = {formula}"]), backend="numpy")


@pytest.mark.parametrize("sizes", ["P = 3, Q = P", "R = 1, P = 3R, Q = R + 2R", "R = 6, P = R / 2, Q = R - P"])
def test_sizes_that_agree_by_name_are_not(sizes):
    assert_close(load(f"size {sizes}", *SHAPED, "y = x + z").evaluate("y", DATA), x + z)


@cases(
    (r"f_m = x^T W_m", "y = u - f", u - W @ x),
    (r"g_m[v] = v^T W_m", "y = u - g[x]", u - W @ x),
)
def test_a_family_of_inner_products_is_a_column(case):
    check(case)
