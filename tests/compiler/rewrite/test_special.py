"""Whole numbers that must come out whole, sums of log Γ, the ends of domains, and gradients at zero."""

import math

import mpmath as mp
import numpy as np
import pytest
from mpmath import log
from mpmath import loggamma as lgamma
from scipy import special, stats

import eqc

HEAD = "import special\nexamples i \\in \\{1, \\dots, I\\}\n"
EVERYWHERE = pytest.mark.parametrize(
    ("backend", "dtype"),
    [("numpy", "float64"), ("cpu", "float32"), pytest.param("cpu", "float64", marks=pytest.mark.slow)],
)
COMPILED_IS_SLOW = pytest.mark.parametrize(
    ("backend", "dtype"),
    [("numpy", "float64"), *(pytest.param("cpu", dtype, marks=pytest.mark.slow) for dtype in ("float32", "float64"))],
)


def columns(lines, formulas, backend="numpy", dtype="float64", **data):
    """Each formula's values. The data have a row for each example, and are real numbers unless they are called c."""
    givens = [rf"given {name}_i \in " + (r"\{0, 1\}" if name == "c" else r"\mathbb{R}") for name in data]
    text = HEAD + "\n".join([*givens, *lines, f"R = [{'; '.join(formulas)}]"])
    data = {name: np.array(values, dtype) for name, values in data.items()}
    return eqc.loads(text, backend=backend, dtype=dtype).evaluate("R", data).T


def rounded(numbers, dtype):
    return np.array([float(x) for x in numbers]).astype(dtype)


@EVERYWHERE
def test_factorials_and_binomial_coefficients_are_correctly_rounded(backend, dtype):
    pairs = [(n, k) for n in range(34) for k in range(n + 1)] + [(56, 28), (1000, 2), (10**7, 2), (10**7, 10**7 - 1)]
    n, k = zip(*pairs, strict=True)
    found = columns([], ["k!", r"\binom{n}{k}", r"\frac{n!}{k! \, (n - k)!}"], backend, dtype, n=n, k=k)
    np.testing.assert_array_equal(found[0, :-1], rounded(map(math.factorial, k[:-1]), dtype))
    exact = [math.comb(*pair) for pair in pairs]
    held = [int(x) == whole for x, whole in zip(rounded(exact, dtype), exact, strict=True)]
    for row in found[1:]:
        np.testing.assert_array_equal(row[held], rounded(exact, dtype)[held])
        np.testing.assert_allclose(row, rounded(exact, float), rtol=np.finfo(dtype).eps)


@EVERYWHERE
def test_floors_of_logarithms_and_roots(backend, dtype):
    top = 2 ** (np.finfo(dtype).nmant + 1)
    x = sorted({b**k + d for b in (2, 3, 10, 161) for k in range(1, 53) for d in (-1, 0, 1) if b**k + d < top})
    formulas = [
        r"\lfloor \log_{10} x \rfloor",
        r"\lceil \log_2 x \rceil",
        r"\lfloor u \rfloor",
        r"\lfloor \sqrt[3]{x} \rfloor",
    ]
    found = columns([r"u = \frac{\ln x}{\ln 3}"], formulas, backend, dtype, x=x)
    expected = [
        [len(str(n)) - 1 for n in x],
        [(n - 1).bit_length() for n in x],
        [len(np.base_repr(n, 3)) - 1 for n in x],
        [next(r for r in range(round(n ** (1 / 3)) + 1, 0, -1) if r**3 <= n) for n in x],
    ]
    np.testing.assert_array_equal(found, expected)


def test_a_power_of_ten_that_was_rounded_still_has_its_logarithm():
    powers = np.arange(-30, 31)
    lines = [r"a = \log_{10} x", r"b = \sqrt[3]{1000}"]
    formulas = [r"\lfloor \log_{10} x \rfloor", r"\lceil \log_{10} x \rceil", "a", "b"]
    found = columns(lines, formulas, x=[float(f"1e{k}") for k in powers])
    np.testing.assert_array_equal(found, [powers, powers, powers, np.full(61, 10)])


def test_a_poisson_log_probability_in_single_precision():
    k = np.array([0, 3, 9000, 1202604, 1203700])
    rates = np.float32([0.5, 1, 9.1, 14, 14])
    found = columns([], ["k", r"k z - e^z - \log k!"], "cpu", "float32", k=k, z=rates)[1]
    with mp.workdps(40):
        expected = [
            int(n) * mp.mpf(float(z)) - mp.exp(float(z)) - lgamma(int(n) + 1) for n, z in zip(k, rates, strict=True)
        ]
    np.testing.assert_allclose(found, rounded(expected, float), rtol=2e-7)


@COMPILED_IS_SLOW
def test_log_probabilities_of_large_counts(backend, dtype):
    n, k, p = [1e6, 1e7, 2.0**40, 10, 10], [3, 2.5e6 + 900, 2.0**39 + 2**20, 0, 10], [2.0**-18, 0.25, 0.5, 0, 1]
    lines = [r"a = \log[n!]", r"b = \log \Gamma(k + 1) + \log \Gamma(n - k + 1)", r"\lambda = n p"]
    formulas = [
        r"a - b + k \log[p] + (n - k) \log[1 - p]",
        r"\log[\binom{n}{k} p^k (1 - p)^{n - k}]",
        r"\log \operatorname{Poisson}(k; \lambda)",
        r"\binom{n}{k} p^k (1 - p)^{n - k}",
        r"\frac{\lambda^k e^{-\lambda}}{k!}",
    ]
    with mp.workdps(50):
        rows = [[*map(mp.mpf, row)] for row in zip(n, k, p, strict=True)]
        binomial = rounded((log(mp.binomial(n, k) * p**k * (1 - p) ** (n - k)) for n, k, p in rows), float)
        poisson = rounded((log((n * p) ** k) - n * p - lgamma(k + 1) for n, k, p in rows), float)
    expected = [binomial, binomial, poisson, np.exp(binomial), np.exp(poisson)]
    found = columns(lines, formulas, backend, dtype, n=n, k=k, p=p)
    np.testing.assert_allclose(found, expected, rtol=32 * np.finfo(dtype).eps, atol=1e-20)


@COMPILED_IS_SLOW
def test_a_multinomial_log_probability(backend, dtype):
    text = r"""
given k, p \in \mathbb{R}^{64}
L = \log \Gamma(1 + \sum_j k_j) - \sum_j \log \Gamma(k_j + 1) + \sum_j k_j \log[p_j]"""
    k = np.random.default_rng(0).multinomial(10**7, np.full(64, 1 / 64))
    with mp.workdps(40):
        expected = float(lgamma(10**7 + 1) - sum(lgamma(int(x) + 1) for x in k) - 10**7 * log(64))
    found = eqc.loads(text, backend=backend, dtype=dtype).evaluate("L", {"k": k, "p": np.full(64, 1 / 64)})
    assert found == pytest.approx(expected, rel=16 * float(np.finfo(dtype).eps))


def test_the_slope_of_a_probability_where_its_base_is_zero():
    slopes = columns(
        [r"P = \binom{5}{k} p^k (1 - p)^{5 - k}"],
        ["P", r"\frac{\partial P}{\partial p}"],
        k=[0, 1, 2, 4],
        p=[0, 0, 0, 1],
    )
    np.testing.assert_allclose(slopes, [[1, 0, 0, 0], [-5, 5, 0, -5]], rtol=1e-14)


@COMPILED_IS_SLOW
def test_the_ends_of_domains(backend, dtype):
    formulas = [r"\operatorname{probit}[(1 + z) / 2]", r"\operatorname{erfinv}[z]", r"\frac{e^z - 1}{z}"]
    formulas += [r"\operatorname{BesselI}[0, z]", r"\operatorname{BesselJ}[1, z]"]
    ends = [-np.inf, 0, np.inf]
    expected = [ends, ends, special.exprel([-1, 0, 1]), special.i0([-1, 0, 1]), special.j1([-1, 0, 1])]
    found = columns([], formulas, backend, dtype, z=[-1, 0, 1])
    np.testing.assert_allclose(found, expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("formula", [r"\operatorname{BesselJ}[z, 1]", r"\operatorname{BesselI}[z, 1]"])
def test_an_order_that_has_no_routine_is_an_error(formula):
    with pytest.raises(eqc.Failed):
        columns([], [formula], z=[-2.5])


@pytest.mark.parametrize("rate", [1500, 30_000, 1e7, 1e13])
def test_poisson_draws_at_large_rates(rate):
    text = "given r \\in \\mathbb{R}_{>0}\nrandom k \\in \\mathbb{R}^{20000} \\sim \\operatorname{Poisson}(r)"
    draws = eqc.loads(text).evaluate("k", {"r": rate}).astype(float)
    deviations = (draws - np.float32(rate)) / np.sqrt(rate)
    assert (deviations.mean(), deviations.var()) == (pytest.approx(0, abs=0.03), pytest.approx(1, abs=0.04))
    if rate < 1e8:
        assert np.mean(draws != eqc.loads(text, backend="numpy").evaluate("k", {"r": rate})) < 1e-4


@pytest.mark.parametrize(
    "loss",
    [
        r"\sqrt{\frac{1}{3} \sum_j (w_j - m)^2}",
        r"\sqrt{v}",
        r"((w_1 - w_2)^2 + (w_1 - w_3)^2)^{1/2}",
        r"\sqrt{(w - m)^T (w - m)}",
        r"\left(\sum_j |w_j - m|^3\right)^{1/3}",
        r"v^{0.75}",
    ],
)
def test_a_root_of_a_sum_of_powers_has_the_gradient_zero_at_zero(loss):
    lines = [
        r"param w \in \mathbb{R}^3",
        r"m = \frac{1}{3} \sum_j w_j",
        r"v = \frac{1}{2} \sum_j (w_j - m)^2",
        f"L = {loss}",
    ]
    model = eqc.loads("\n".join(lines), backend="numpy")
    model.params["w"] = np.ones(3)
    np.testing.assert_array_equal([model.evaluate("L"), *model.gradient("L")["w"]], np.zeros(4))


@pytest.mark.parametrize(
    "truth",
    [
        r"y p + (1 - y) (1 - p)",
        r"\begin{cases} p & y = 1 \\ 1 - p & \text{otherwise} \end{cases}",
        "p^c (1 - p)^{1 - c}",
    ],
)
@pytest.mark.parametrize("power", ["0.5", r"\gamma"])
def test_a_focal_loss_at_confident_examples(truth, power):
    z, y = np.array([50.0, -50, 50, -800, 800, 1]), np.array([1, 0, 0, 0, 1, 0])
    lines = [r"const \gamma = 0.5", r"p = \sigma(z)", f"q = {truth}", rf"L = -(1 - q)^{{{power}}} \log[q]"]
    found = columns(lines, ["L", r"\frac{\partial L}{\partial z}"], z=z, y=y, c=y)
    margin = (2 * y - 1) * z
    q, root, loss = special.expit(margin), np.exp(special.log_expit(-margin) / 2), -special.log_expit(margin)
    np.testing.assert_allclose(found, [root * loss, (1 - 2 * y) * (q * root * loss / 2 + root**3)], rtol=1e-12)


def test_a_probit_likelihood_in_the_tails():
    z = np.array([-40.0, -9, 9, 40])
    lines = [r"p = \operatorname{NormalCDF}[z]", r"L = y \log[p] + (1 - y) \log[1 - p]"]
    found = columns(lines, ["L", r"\frac{\partial L}{\partial z}"], z=z, y=z < 0)
    tail = special.log_ndtr(-abs(z))
    np.testing.assert_allclose(found, [tail, -np.sign(z) * np.exp(stats.norm.logpdf(z) - tail)], rtol=1e-12)


def test_normalising_a_vector_whose_squares_overflow():
    text = r"""
param x \in \mathbb{R}^3
const \epsilon = 10^{-5}
y = \frac{x}{\sqrt{\frac{1}{3} \sum_j x_j^2 + \epsilon}}
L = y_1
minimize L"""
    model = eqc.loads(text, backend="numpy", dtype="float64")
    model.params["x"] = np.array([1e200, 1e200, -1e200])
    np.testing.assert_allclose(model.evaluate("y"), [1, 1, -1])
    with pytest.raises(eqc.Error):
        model.fit(steps=1)


def test_a_cosine_of_vectors_whose_squares_leave_the_format():
    cosine = r"\frac{a b}{\sqrt{(a^2 + (2 a)^2) ((2 b)^2 + b^2)}}"
    np.testing.assert_allclose(columns([], ["a", cosine], a=[1e-200, 1], b=[1e190, -1])[1], [0.2, -0.2])


def test_a_sum_of_log_gammas_that_no_precision_could_hold_is_an_error():
    with pytest.raises(eqc.Failed, match="too few digits"):
        columns([], [r"\binom{n}{2}"], n=[1e25])


@pytest.mark.parametrize("loss", [r"-(1 - q)^{0.5} \log[q]", r"(1 - e^{-c})^{0.3} c"])
def test_a_focal_loss_over_classes_is_flat_where_its_probability_rounds_to_one(loss):
    lines = [r"p = \operatorname{softmax}[[z; 0; 1]]", r"q = p^T [y; 1 - y; 0]", r"c = -\log[q]", f"L = {loss}"]
    values, slopes = columns(lines, ["L", r"\frac{\partial L}{\partial z}"], z=[60, 2 - 1e-6, 2, 2 + 1e-6], y=[1] * 4)
    np.testing.assert_allclose(slopes[[0, 2]], [0, (values[3] - values[1]) / 2e-6], rtol=1e-7, atol=1e-30)


@pytest.mark.parametrize("share", ["p_1", "p^T [y; 1 - y; 0]"])
def test_a_power_of_what_a_softmax_leaves_over(share):
    lines, z = [r"p = \operatorname{softmax}[[z; 0; 1]]", f"L = (1 - {share})^{{0.1}}"], np.array([-3, 2, 30, 60.0])
    rest = (1 + np.e) / (1 + np.e + np.exp(z))
    np.testing.assert_allclose(columns(lines, ["L"], z=z, y=[1] * 4), rest**0.1, rtol=1e-13)
    slopes = columns(lines, [r"\frac{\partial L}{\partial z}"], z=z, y=[1] * 4)
    np.testing.assert_allclose(slopes, -0.1 * rest**0.1 * (1 - rest), rtol=1e-12)


def test_a_binomial_coefficient_that_has_a_name_of_its_own():
    lines = [r"C = \binom{n}{k}", r"a = \log \binom{n}{k}", "b = p^k (1 - p)^{n - k}", "P = C b"]
    formulas = [r"\log[C b]", r"a + k \log[p] + (n - k) \log[1 - p]", r"\log[P]", r"\log[C] + \log[b]", "P"]
    found = columns(lines, formulas, n=[2.0**40], k=[2.0**39], p=[0.5])[:, 0]
    with mp.workdps(40):
        expected = float(lgamma(2**40 + 1) - 2 * lgamma(2**39 + 1) - 2**40 * log(2))
    np.testing.assert_allclose(found, [*[expected] * 4, np.exp(expected)], rtol=1e-13)
