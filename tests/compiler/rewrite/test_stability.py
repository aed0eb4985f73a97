"""Written naively, computed stably: values and derivatives at extreme inputs, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from mpmath import cosh, exp, log, sinh, sqrt, tanh

import eqc

POINTS = [-1000, -200, -90, -30, -12, -1.5, 0.25, 3, 12, 30, 90, 200, 1000]
DIGITS = 1000  # enough for the naive formulas to be their own reference


def sig(z):
    return 1 / (1 + exp(-z))


def normal(x, mean, variance):
    return exp(-((x - mean) ** 2) / (2 * variance)) / sqrt(2 * mp.pi * variance)


def log_gamma(z):
    with mp.workdps(60):
        return mp.loggamma(z)


# Each may use p = σ(z), q = 1 - p, and s = softmax of (z, 0, -z / 2), which are definitions of their own.
FORMULAS = {
    r"\frac{1}{1 + e^{-z}}": sig,
    r"\frac{e^z}{1 + e^z}": sig,
    r"\frac{e^z}{e^z + e^{-z}}": lambda z: sig(2 * z),
    r"1 - p": lambda z: sig(-z),
    r"p q": lambda z: sig(z) * sig(-z),
    r"\frac{e^{-z}}{(1 + e^{-z})^2}": lambda z: sig(z) * sig(-z),
    r"\frac{z}{1 + \exp(-z)}": lambda z: z * sig(z),
    r"\frac{e^z - e^{-z}}{e^z + e^{-z}}": tanh,
    r"\frac{e^{2z} - 1}{e^{2z} + 1}": tanh,
    r"\frac{1}{\cosh(z)}": lambda z: 1 / cosh(z),
    r"\log(1 + e^z)": lambda z: log(1 + exp(z)),
    r"\log_2(1 + 2^z)": lambda z: log(1 + 2**z, 2),
    r"\log(1 + 10^{z})": lambda z: log(1 + 10**z),
    r"\log(3 + 2 e^z + e^{-2z})": lambda z: log(3 + 2 * exp(z) + exp(-2 * z)),
    r"z \tanh(\log(1 + e^z))": lambda z: z * tanh(log(1 + exp(z))),
    r"\log p": lambda z: log(sig(z)),
    r"\log(1 - \sigma(z))": lambda z: log(sig(-z)),
    r"\log q": lambda z: log(sig(-z)),
    r"\log(1 - q)": lambda z: log(sig(z)),
    r"\log \frac{p}{1 - p}": lambda z: z,
    r"\log(p q)": lambda z: log(sig(z) * sig(-z)),
    r"\log(p - p^2)": lambda z: log(sig(z) * sig(-z)),
    r"\log(1 - p^2)": lambda z: log(1 - sig(z) ** 2),
    r"\log(1 - p \sigma(2z))": lambda z: log(1 - sig(z) * sig(2 * z)),
    r"\log(p^{0.3} q^{0.7})": lambda z: 0.3 * log(sig(z)) + 0.7 * log(sig(-z)),
    r"\log \sqrt{p}": lambda z: log(sig(z)) / 2,
    r"\log(0.3 p + 0.7 \sigma(2z))": lambda z: log(0.3 * sig(z) + 0.7 * sig(2 * z)),
    r"-p \log p - q \log q": lambda z: -sig(z) * log(sig(z)) - sig(-z) * log(sig(-z)),
    r"-(1 - p)^2 \log p": lambda z: -(sig(-z) ** 2) * log(sig(z)),
    r"-q^{1.5} \log p": lambda z: -(sig(-z) ** 1.5) * log(sig(z)),
    r"\sqrt{p}": lambda z: sqrt(sig(z)),
    r"\log(1 - \tanh^2(z))": lambda z: -2 * log(cosh(z)),
    r"\log \frac{1 + \tanh(z)}{2}": lambda z: log(sig(2 * z)),
    r"\log(1 - \tanh(z))": lambda z: log(2 * sig(-2 * z)),
    r"\log \cosh(z)": lambda z: log(cosh(z)),
    r"\log |\sinh(z)|": lambda z: log(abs(sinh(z))),
    r"\log(e^{|z|} - 1)": lambda z: log(exp(abs(z)) - 1),
    r"\log(1 - e^{-|z|})": lambda z: log(1 - exp(-abs(z))),
    r"\log(\sigma(z + 0.5) - \sigma(z - 0.5))": lambda z: log(sig(z + 0.5) - sig(z - 0.5)),
    r"\log \max(p, q)": lambda z: log(sig(abs(z))),
    r"\log \min(p, q)": lambda z: log(sig(-abs(z))),
    r"\log \mathcal{N}(z; 1, 4)": lambda z: log(normal(z, 1, 4)),
    r"\log \mathcal{N}(0; 0, e^z)": lambda z: log(normal(0, 0, exp(z))),
    r"\log(p \mathcal{N}(z; 0, 1) + q \mathcal{N}(z; 1, 2))": (
        lambda z: log(sig(z) * normal(z, 0, 1) + sig(-z) * normal(z, 1, 2))
    ),
    r"\frac{\mathcal{N}(z; 0, 1)}{\mathcal{N}(z; 0, 1) + \mathcal{N}(z; 0, 2)}": (
        lambda z: normal(z, 0, 1) / (normal(z, 0, 1) + normal(z, 0, 2))
    ),
    r"\log \operatorname{Bernoulli}(0; p)": lambda z: log(sig(-z)),
    r"\log \operatorname{Poisson}(3; e^{-|z|})": lambda z: -3 * abs(z) - exp(-abs(z)) - log(6),
    r"D_{KL}[\operatorname{Bernoulli}(0.5) \| \operatorname{Bernoulli}(p)]": lambda z: -log(4 * sig(z) * sig(-z)) / 2,
    r"\log \Gamma(|z|)": lambda z: log_gamma(abs(z)),
    r"\log(z^{200})": lambda z: 200 * log(abs(z)),
    r"s_1": lambda z: softmax(z)[0],
    r"\log s_2": lambda z: log(softmax(z)[1]),
    r"\log(s_1 + s_2)": lambda z: log(softmax(z)[0] + softmax(z)[1]),
    r"\log(1 - s_1)": lambda z: log(1 - softmax(z)[0]),
    r"\sum_k \log(1 - s_k)": lambda z: sum(log(1 - s) for s in softmax(z)),
    r"\log(\mathcal{N}(z; 0, 1) + \sum_j s_j \sum_k s_k (\mathcal{N}(z; j, 1) + \mathcal{N}(z; k, 2)))": (
        lambda z: log(
            normal(z, 0, 1) + sum(s * (normal(z, k + 1, 1) + normal(z, k + 1, 2)) for k, s in enumerate(softmax(z)))
        )
    ),
    r"(1 - s_1)^{0.5} \log s_1": lambda z: sqrt(1 - softmax(z)[0]) * log(softmax(z)[0]),
    r"\sum_k \sqrt{s_k}": lambda z: sum(map(sqrt, softmax(z))),
    r"\log(z^{300} + (z + 1)^{300})": lambda z: log(z**300 + (z + 1) ** 300),
    r"\log \sum_k s_k \mathcal{N}(100; k, 1)": (
        lambda z: log(sum(s * normal(100, k + 1, 1) for k, s in enumerate(softmax(z))))
    ),
    r"z + \log \binom{2000}{1000}": lambda z: z + log(mp.binomial(2000, 1000)),
    r"\log \frac{s_1}{s_3}": lambda z: 1.5 * z,
    r"\log \prod_k s_k": lambda z: log(mp.fprod(softmax(z))),
    r"\log \sum_k k s_k^2": lambda z: log(sum((k + 1) * s**2 for k, s in enumerate(softmax(z)))),
    r"\sum_k s_k \log s_k": lambda z: sum(s * log(s) for s in softmax(z)),
    r"\frac{s_2}{s_2 + s_3}": lambda z: sig(z / 2),
    r"\log \frac{\sqrt{s_2}}{\sum_k \sqrt{s_k}}": lambda z: log(softmax(z / 2)[1]),
    r"\log \det \operatorname{diag}(s)": lambda z: log(mp.fprod(softmax(z))),
}


def softmax(z):
    weights = [exp(z), 1, exp(-z / 2)]
    return [weight / sum(weights) for weight in weights]


def computed(formulas, backend, dtype):
    """By formula: its values, and its derivatives."""
    text = r"""
examples i \in \{1, \dots, I\}
given z_i \in \mathbb{R}
p = \sigma(z)
q = 1 - p
s = \operatorname{softmax}([z; 0; -z / 2])
"""
    rows = []
    for name, formula in zip((f"\\mathrm{{y{chr(97 + k)}}}" for k in range(26)), formulas, strict=False):
        text += f"{name} = {formula}\n"
        rows += [name, rf"\frac{{\partial {name}}}{{\partial z}}"]
    model = eqc.loads(f"{text}R = [{'; '.join(rows)}]", backend=backend, dtype=dtype)
    return model.evaluate("R", {"z": np.array(POINTS)}).T.reshape(len(formulas), 2, -1)


def exact(formula):
    with mp.workdps(DIGITS):
        function, step = FORMULAS[formula], mp.mpf(10) ** -25
        pairs = [(function(mp.mpf(z)), function(z + step)) for z in POINTS]
        return np.array([[float(here), float((ahead - here) / step)] for here, ahead in pairs]).T


@pytest.mark.parametrize("formula", FORMULAS)
def test_in_double_precision(formula):
    np.testing.assert_allclose(computed([formula], "numpy", "float64")[0], exact(formula), rtol=1e-9, atol=1e-12)


@pytest.mark.slow
def test_compiled_in_single_precision():
    formulas = list(FORMULAS)[1::5]
    for formula, found in zip(formulas, computed(formulas, "cpu", "float32"), strict=True):
        np.testing.assert_allclose(found, exact(formula), rtol=2e-4, atol=2e-5, err_msg=formula)
