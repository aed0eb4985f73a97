"""The prelude's functions, densities and divergences, and formulas that must be computed stably."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from eqc.compiler.elaborate.constructs.table import builtin_entities
from eqc.compiler.elaborate.names.prelude import Prelude
from eqc.compiler.elaborate.names.scopes import Scope
from eqc.compiler.elaborate.names.symbol_table import collect
from eqc.equations import PRELUDE
from eqc.grammar.diagnostics import DiagnosticSink, Source
from eqc.grammar.parse import parse
from support.specs import A, B, S, W, a, assert_close, b, c, cases, check, load, p, sigmoid, softmax, x, z

I3 = np.eye(3)


@cases(
    (r"y = \exp(x) + \log(p) + \ln(p) + \log_2(p)", np.exp(x) + 2 * np.log(p) + np.log2(p)),
    (r"y = \log_{10} c + \log_2 8", np.log10(c) + 3),
    (r"y = \sin(x) + 2 \cos(x) + 3 \tan(x)", np.sin(x) + 2 * np.cos(x) + 3 * np.tan(x)),
    (r"y = \sinh(x) + 2 \cosh(x) + 3 \tanh(x)", np.sinh(x) + 2 * np.cosh(x) + 3 * np.tanh(x)),
    (r"y = \arctan(x) + 2 \arcsin(p) + 3 \arccos(p)", np.arctan(x) + 2 * np.arcsin(p) + 3 * np.arccos(p)),
    (r"y = \Gamma(x)", special.gamma(x)),
    (r"y = \log \Gamma(500 c)", special.gammaln(500 * c)),
    (r"y = erf(x) + sign(x) + abs(x)", special.erf(x) + np.sign(x) + abs(x)),
    (r"y = \operatorname{abs}[A]", abs(A)),
    (r"y = ReLU(A)", np.maximum(A, 0)),
    (r"y = sig(x) + \sigma(z)", sigmoid(x) + sigmoid(z)),
    (r"y = softplus(x) + GELU(z)", np.log1p(np.exp(x)) + z * stats.norm.cdf(z)),
    (r"y = softmax(x)", softmax(x)),
    (r"y = softmax(x^T) z", softmax(x) @ z),
    (r"y = colsoftmax(W) + 2 rowsoftmax(W)", softmax(W, 0) + 2 * softmax(W, 1)),
    (r"y = tr(A) + Tr(A A) + trace(S) + \operatorname{tr} A^T", 2 * np.trace(A) + np.trace(A @ A + S)),
    (r"y = diag(x)", np.diag(x)),
    (r"y = diag(A)", np.diag(A)),
    (r"y = flatten(W)", W.ravel()),
    (r"y = \operatorname{onehot}[\kappa]", [0, 1, 0]),
    (r"y = \operatorname{onehot}[a]", "declared in a range of integers"),
    (r"y = flatten(W^T)", W.T.ravel()),
    (r"y = len(x) + 10 len(W)", 23),
    (r"y = \frac{\partial}{\partial a} (a \, sg(a))", a),
    (r"y = \det A + \pi + e", np.linalg.det(A) + np.pi + np.e),
    (r"y = \mathrm{training}", 0),
    (r"y = tr(W)", "tr takes"),
    (r"y = \det W", "square"),
    (r"y = \sin(a, b)", "takes 1 argument"),
)
def test_functions(case):
    check(case)


def _gaussian_divergence(offset, first, second):
    inverse = np.linalg.inv(second)
    return (np.trace(inverse @ first) - 3 + offset @ inverse @ offset - np.linalg.slogdet(inverse @ first)[1]) / 2


@cases(
    (r"y = \mathcal{N}(a; b, c)", stats.norm.pdf(a, b, np.sqrt(c))),
    (r"y = \mathcal{N}(a \mid b, c^2)", stats.norm.pdf(a, b, c)),
    (r"y = \operatorname{Norm}_a[b, c]", stats.norm.pdf(a, b, np.sqrt(c))),
    (r"y = \operatorname{Norm}_{x_2}[b, c]", stats.norm.pdf(x[1], b, np.sqrt(c))),
    (r"y = \operatorname{Norm}_{a + b}[b, c]", stats.norm.pdf(a, 0, np.sqrt(c))),
    (r"y = \operatorname{Norm}_{W x}[0, c]", stats.norm.pdf(W @ x, 0, np.sqrt(c)).prod()),
    (r"y = \mathcal{N}(x; z, S)", stats.multivariate_normal.pdf(x, z, S)),
    (r"y = \mathcal{N}(x; z, c)", stats.multivariate_normal.pdf(x, z, c)),
    (r"y = \mathcal{N}(x; \mathbf{0}, c \mathbf{I})", stats.multivariate_normal.pdf(x, 0 * x, c)),
    (r"y = \log \mathcal{N}(x | z, diag(p))", stats.multivariate_normal.logpdf(x, z, p)),
    (r"y = \operatorname{Uniform}(a; b, c) + \operatorname{Uniform}_c[b, a]", 1 / (c - b)),
    (r"y = \operatorname{Bernoulli}(1; a) - \operatorname{Bernoulli}_0[a]", 2 * a - 1),
    (r"y = \operatorname{Categorical}(\kappa; p) + \operatorname{Categorical}_3[p]", p[1] + p[2]),
    (r"y = \operatorname{Poisson}(4; c)", stats.poisson.pmf(4, c)),
    (r"y = D_{KL}[\mathcal{N}(a, c) \,\|\, \mathcal{N}(0, 1)]", (c + a**2 - 1 - np.log(c)) / 2),
    (r"y = D_{\mathrm{KL}}(\mathcal{N}(x, S) || \mathcal{N}(z, c))", _gaussian_divergence(x - z, S, c * I3)),
    (r"y = D_{KL}[Norm(x, diag(p)) \| Norm(\mathbf{0}, \mathbf{I})]", _gaussian_divergence(x, np.diag(p), I3)),
    (r"y = D_{KL}[Norm(x, p) \| Norm(0, 1)]", _gaussian_divergence(x, np.diag(p), I3)),
    (r"y = D_{KL}[Norm_x[z, S] \| Norm_x[\mathbf{0}, \mathbf{I}]]", _gaussian_divergence(z, S, I3)),
    (r"y = D_{KL}[Categorical(p) \| Categorical(softmax(x))]", stats.entropy(p, softmax(x))),
    (r"y = D_{KL}[Bernoulli(a) \| Bernoulli(0.5)]", stats.entropy([a, 1 - a], [0.5, 0.5])),
    (r"size D = 2", r"y = D_{KL}[Poisson(a) \| Poisson(c)]", c - a + a * np.log(a / c)),
    (r"y = \mathcal{N}(a, c)", "density"),
    (r"y = D_{KL}[Poisson(a) \| Bernoulli(a)]", "one family"),
    (r"y = D_{KL}[Norm(0, S) \| Norm(0, 2 S)]", 1.5 * (np.log(2) - 0.5)),
    (r"y = D_{KL}[Norm(0, S) \| Norm(0, \mathbf{I})]", _gaussian_divergence(0 * x, S, I3)),
    (r"y = Norm(0; 0, S)", stats.multivariate_normal(cov=S).pdf(0 * x)),
    (r"y = Norm(A; B, \mathbf{I}_N)", stats.norm(B).pdf(A).prod()),
    (r"random w \in \{-1, 1\} \sim Bernoulli(0.5)", "not both in the declared set"),
)
def test_distributions(case):
    check(case)


@cases(
    (r"y = \log softmax(2000 x)", special.log_softmax(2000 * x)),
    (r"q_j = e^{2000 x_j}", r"Z = \sum_j q_j", r"y = \log \frac{q_2}{Z}", special.log_softmax(2000 * x)[1]),
    (r"y_k = e^{2000 x_k} / \sum_j e^{2000 x_j}", special.softmax(2000 * x)),
    (r"y = \log \sum_j \exp(-2000 p_j - 1000)", special.logsumexp(-2000 * p - 1000)),
    (r"y = \log \sigma(1000 b) + \log(1 - \sigma(2000 a))", 1000 * b - 2000 * a),
    (r"y = \log(1 + e^{1000 c})", 1000 * c),
    (r"y = \frac{\partial}{\partial b} \frac{1}{1 + e^{-1000 b}}", 0),
    (r"y = \log \prod_{j=1}^{5000} a", 5000 * np.log(a)),
    (r"y = \log \det(10^{200} S)", 600 * np.log(10) + np.linalg.slogdet(S)[1]),
    (r"y = \log \sum_j p_j Norm(90; x_j, 1)", special.logsumexp(stats.norm.logpdf(90, x), b=p)),
    (r"q = ReLU(b)", r"y = q \log q", 0),
    (r"q = \sqrt{b}", r"f = \begin{cases} q & b > 0 \\ 2 b & b \le 0 \end{cases}", r"y = \nabla_b f", 2),
    (r"y = \left. \nabla_x \|x\| \right|_{x = \mathbf{0}}", [0, 0, 0]),
)
def test_written_naively_computed_stably(case):
    check(case)


@pytest.mark.parametrize(
    ("declared", "mean", "variance"),
    [
        (r"\mathbb{R}^K \sim \mathcal{N}(1, 4)", 1, 4),
        (r"\mathbb{R}^K \sim \operatorname{Norm}[\mathbf{0}, 4 \mathbf{I}]", 0, 4),
        (r"\mathbb{R}^K \sim \operatorname{Uniform}(1, 4)", 2.5, 0.75),
        (r"(1, 4)^K \sim \operatorname{Uniform}", 2.5, 0.75),
        (r"\{-1, 1\}^K \sim \operatorname{Uniform}", 0, 1),
        (r"\{2, \dots, 4\}^K \sim \operatorname{Uniform}", 3, 2 / 3),
        (r"\{2, \dots, 4\}^K \sim \operatorname{Uniform}(2, 4)", 3, 2 / 3),
        (r"[3]^K \sim \operatorname{Uniform}", 1, 2 / 3),
        (r"\{0, 1\}^K \sim \operatorname{Bernoulli}(0.3)", 0.3, 0.21),
        (r"[2]^K \sim \operatorname{Categorical}([0.2; 0.8])", 0.8, 0.16),
        (r"\mathbb{N}^K \sim \operatorname{Poisson}(3)", 3, 3),
    ],
)
def test_draws_have_their_moments(declared, mean, variance):
    model = load("size K = 1500", rf"random q, s \in {declared}")
    first, second, other = (model.evaluate(name) for name in "qqs")
    assert abs(first.mean() - mean) < 4 * np.sqrt(variance / 1500)
    assert first.var() == pytest.approx(variance, rel=0.2)
    assert np.abs(np.corrcoef([first, second, other]) - I3).max() < 0.11


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\mathbb{E}[q^2]", 1.25),
        (r"\mathbb{E}(q s) + \mathbb{E}\{s\}", 4),
        (r"\mathbb{E}[q]^2", 1),
        (r"\mathbb{E}_q[q + s] - s", 1),
        (r"\mathbb{E}_{q, s}[q + s]", 3),
        (r"\operatorname{Var}[q + s]", 0.5),
        (r"\operatorname{Cov}[q, 2 q + s]", 0.5),
        (r"\operatorname{Var}[[q; q + s]]", [[0.25, 0.25], [0.25, 0.5]]),
        (r"\mathbb{E}[\mathbf{g} \mathbf{g}^T]", [[0.5, 0.25], [0.25, 0.5]]),
        (r"\mathbb{E}_{\mathbf{g}}[g_1^2]", 0.5),
        (r"\mathbb{E}[k]", 1.75),
        (r"\operatorname{Var}[\left. q \right|_{m = 5}] + \mathbb{E}[\left. q \right|_{m = 5}]", 5.25),
        (r"\frac{\partial}{\partial m} \mathbb{E}[q^2]", 2),
    ],
)
def test_moments_are_estimated_from_draws(formula, expected):
    model = load(
        r"size draws = 20000",
        r"param m \in \mathbb{R} = 1",
        r"random q \in \mathbb{R} \sim \mathcal{N}(m, 0.25)",
        r"random s \in \mathbb{R} \sim \mathcal{N}(2, 0.25)",
        r"random \mathbf{g} \in \mathbb{R}^2 \sim \mathcal{N}(0, \begin{bmatrix} 2 & 1 \\ 1 & 2 \end{bmatrix} / 4)",
        r"random k \in [2] \sim \operatorname{Categorical}([0.25; 0.75])",
        f"y = {formula}",
    )
    np.testing.assert_allclose(model.evaluate("y"), expected, atol=0.05)


def test_a_draw_can_be_pinned_under_an_expectation():
    model = load(
        r"given S \in \operatorname{SPD}(3)", r"random q \in \mathbb{R}^3 \sim Norm(0, S)", r"y = \mathbb{E}[q]"
    )
    assert_close(model.evaluate("y", {"q": x, "S": S}), x)


def test_a_draw_can_be_pinned():
    assert_close(load(r"random q \in \mathbb{R}^3 \sim \mathcal{N}(0, 1)", "y = 2 q").evaluate("y", {"q": x}), 2 * x)


def test_reading_a_name_at_a_time_gives_what_reading_the_whole_file_does():
    source = Source("prelude", "".join(path.read_text(encoding="utf-8") for path in PRELUDE))
    whole, sink = Scope(prelude=True), DiagnosticSink()
    for entity in builtin_entities():
        whole.add(entity)
    clauses = collect(parse(source, sink), whole, sink).clauses
    sink.raise_any()
    lazy = Prelude(builtin_entities(), [source])
    assert not lazy.clauses
    lazy.word("softmax")
    assert [entity.key for entity in lazy.clauses] == ["softmax"]

    def described(scope, clauses):
        return [
            (vars(entity), [replace(clause, scope=None) for clause in clauses.get(entity, ())])
            for stem in scope.stems()
            for entity in scope.own(stem)
        ]

    assert list(lazy.stems()) == list(whole.stems())
    assert described(lazy, lazy.clauses) == described(whole, clauses)
