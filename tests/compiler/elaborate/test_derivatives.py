"""Derivatives as expressions: their notations, shapes and layouts."""

import numpy as np
from numpy.linalg import inv

from support.specs import A, S, W, a, b, c, cases, check, check_batch, r, softmax, u, v, x, z

QUADRATIC = r"f = x^T A x"


@cases(
    (r"f = a^3 b", r"y = \frac{\partial f}{\partial a}", 3 * a**2 * b),
    (r"f = a^3 b", r"y = \frac{df}{da} + \frac{\mathrm{d} f}{\mathrm{d} b}", 3 * a**2 * b + a**3),
    (r"f = a^3 b", r"y = \partial f / \partial a + 1", 3 * a**2 * b + 1),
    (r"f = a^3 b", r"y = c \, \partial f / \partial b", c * a**3),
    (r"f = a^3 b", r"y = \partial^2 f / \partial a \partial b", 3 * a**2),
    (r"f = a^3 b", r"y = \partial_a f", 3 * a**2 * b),
    (r"f = a^3 b", r"y = \mathrm{d} f / \mathrm{d} b", a**3),
    (r"f = a^3 b", r"y = \frac{\partial f}{\partial a} c", 3 * a**2 * b * c),
    (r"f = a^3 b", r"y = \frac{\partial^2 f}{\partial a \partial b}", 3 * a**2),
    (r"f = a^3 b", r"y = \frac{\partial^2 f}{\partial a^2} + \frac{d^3 f}{da^3}", 6 * a * b + 6 * b),
    (r"f = a^3 b", r"y = \frac{\partial^2}{\partial a^2} f", 6 * a * b),
    (r"f = a^3 b", r"y = \frac{\partial}{\partial a} \frac{\partial}{\partial b} f", 3 * a**2),
    (r"f = a^3 b", r"y = \left(\frac{\partial f}{\partial b}\right)^2", a**6),
    (r"f = a^3 b", r"y = \frac{\partial f}{\partial b}^2", a**6),
    (r"f = a^3 b", r"y = \frac{\partial f}{\partial c}", 0),
    (r"y = \frac{\partial}{\partial a} a^2 b + a", 2 * a * b + a),
    (r"y = \frac{d}{da} \sin a", np.cos(a)),
    (r"y = \frac{d}{da} 2 \sin(a) \cos(a)", 2 * np.cos(2 * a)),
    (r"y = \frac{\partial}{\partial a} \sum_j a x_j + z_j", x.sum()),
    (r"y = \frac{\partial \log \sum_j e^{x_j}}{\partial x}", softmax(x)),
    (QUADRATIC, r"y = \nabla_x f", (A + A.T) @ x),
    (QUADRATIC, r"y = \nabla_{\mathbf{x}}^2 f", A + A.T),
    (QUADRATIC, r"y = \frac{\partial^2 f}{\partial x \partial x^T}", A + A.T),
    (QUADRATIC, r"y = \frac{\partial f}{\partial x^T} z", x @ (A + A.T) @ z),
    (QUADRATIC, r"y = \frac{\partial f}{\partial A}", np.outer(x, x)),
    (QUADRATIC, r"y = \frac{\partial f}{\partial A_{12}}", x[0] * x[1]),
    (QUADRATIC, r"y_j = \frac{\partial f}{\partial x_j}", (A + A.T) @ x),
    (QUADRATIC, r"y = \sum_j \frac{\partial^2 f}{\partial x_j^2}", 2 * np.trace(A)),
    (QUADRATIC, r"y = \frac{\partial f}{\partial x_{1:2}}", ((A + A.T) @ x)[:2]),
    (QUADRATIC, r"y = \frac{\partial}{\partial A} \|\nabla_x f\|^2", 2 * ((g := np.outer((A + A.T) @ x, x)) + g.T)),
    (r"f = u^T W x", r"y = \frac{\partial^2 f}{\partial u \partial x}", W),
    (r"y = \frac{\partial (W x)}{\partial x}", W.T),
    (r"y = \frac{\partial W x}{\partial x}", W.T),
    (r"y = \frac{\partial (a x)}{\partial a}", x),
    (r"y = \frac{\partial (a W)}{\partial a}", W),
    (r"y = \frac{\partial x}{\partial x}", np.eye(3)),
    (r"h = W x", r"y_{mn} = \frac{\partial h_m}{\partial x_n}", W),
    (r"h = W x", r"f = h^T h + x^T z", r"y = \frac{\partial f}{\partial h}", 2 * W @ x),
    (r"h = 2", r"f = h^3", r"y = \frac{\partial f}{\partial h}", 12),
    (r"h = a", r"f = h a", r"y = \frac{\partial f}{\partial h}", a),
    (r"h_0 = 1", r"h_t = x_t h_{t-1}", r"y = \frac{\partial h_3}{\partial h_1}", x[1] * x[2]),
    (r"h_0 = 1", r"h_t = x_t h_{t-1}", r"y_t = \frac{\partial h_t}{\partial h_{t-1}} \quad t \in [N]", x),
    (r"g[t] = \frac{\partial}{\partial t} (t^2 a)", r"y = g[a] + g[2 b]", 2 * a**2 + 4 * a * b),
    (r"g[t] = \frac{\partial \sin t}{\partial t}", r"y = g[x]", np.cos(x)),
    (r"g[\mathbf{t}] = \nabla_t \|t\|^2", r"y = g[W x]", 2 * W @ x),
    (r"f[t] = t^3", r"y = \frac{\partial f[a]}{\partial a}", 3 * a**2),
    (r"y = \frac{\partial S_{12}}{\partial S}", [[0, 1, 0], [0, 0, 0], [0, 0, 0]]),
    (r"y = \nabla_A \log |\det A|", inv(A).T),
    (r"y = \frac{\partial \operatorname{tr}(S^{-1})}{\partial S}", -inv(S @ S)),
    (r"y = ReLU'(0)", 0),
    (r"y = \left. \nabla_x \max_j x_j \right|_{x = \mathbf{1}}", [1, 0, 0]),
    (r"y = \left. \nabla_a \max(a, b) \right|_{a = b}", 1),
    (r"f = a b", r"y = \left. \frac{\partial f}{\partial a} \right|_{b = a}", a),
    (r"f = a b^2", r"g = \left. \partial_a f \right|_{b = a}", r"y = \partial_a g", 2 * a),
    (r"layout numerator", r"y = \frac{\partial (W x)}{\partial x}", W),
    (r"layout numerator", r"y = \frac{\partial (u^T W x)}{\partial x} z", u @ W @ z),
    (r"layout numerator", r"y = z^T \nabla_x (u^T W x)", u @ W @ z),
    (r"layout numerator", r"y = \frac{\partial (u^T W x)}{\partial W}", np.outer(u, x)),
    (r"layout numerator", QUADRATIC, r"y = \frac{\partial^2 f}{\partial x^2}", A + A.T),
    (r"layout numerator", r"y = \frac{\partial^2 (u^T W x)}{\partial u \partial x^T}", W),
    (r"layout sideways", "numerator"),
    (r"y = \frac{\partial a}{\partial (a + b)}", "a name"),
    (r"y = \frac{\partial a}{\partial N}", "cannot be varied"),
    (r"y = \frac{\partial a}{\partial \kappa}", "whole values"),
    (r"y = \frac{\partial^2 a}{\partial a}", "order"),
    (r"y = \nabla a", "needs its variable"),
    (r"y = a + \frac{\partial y}{\partial a}", "itself"),
)
def test_derivatives(case):
    check(case)


@cases(
    (r"\ell = a r^2", r"y = \frac{\partial \ell_i}{\partial a}", r**2),
    (r"\ell = \|W v\|^2", r"y = \frac{\partial \ell_i}{\partial v_i}", 2 * v @ W.T @ W),
    (r"\ell = \|W v\|^2", r"y = \nabla_W \ell", 2 * np.einsum("im,in->imn", v @ W.T, v)),
    (r"L = \sum_i r_i^3", r"y_i = \frac{\partial L}{\partial r_i}", 3 * r**2),
    (r"h = a r", r"L = (\sum_i h_i)^2", r"y = \frac{\partial L}{\partial h}", np.full(4, 2 * a * r.sum())),
    (r"\ell = a r^2", r"y = \frac{\partial}{\partial a} \sum_i (\nabla_r \ell)^2", 8 * a * r @ r),
    (r"\ell = a r^2", r"y = \left. \ell \right|_{r = 2 r}", 4 * a * r**2),
    (r"\ell = a r^2", r"y = \left. \ell \right|_{a = r}", r**3),
)
def test_derivatives_per_example(case):
    check_batch(case)
