"""Convolutions agree with SciPy's, and the networks made of them with the same networks in NumPy."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, ndimage, signal, special, stats

import eqc
from eqc.runtime.data.datasets import built_in
from support.library import close, normal, system

x, w = normal(9), normal(3)
IMAGE = normal(8, 8)


def relu(z):
    return np.maximum(z, 0)


def conv(weights, biases, channels):
    sums = [sum(signal.correlate2d(*pair, "same") for pair in zip(channels, row, strict=True)) for row in weights]
    return biases[:, None, None] + sums


def blocks(channels):
    return sliding_window_view(channels, (2, 2), (1, 2))[:, ::2, ::2]


def pool(channels):
    return blocks(channels).max(axis=(3, 4))


def randomised(name, **settings):
    """The biases start at 0, where a mistake in their use would not show."""
    model = system(f"convnets:{name}", **settings)
    for seed, (key, value) in enumerate(dict(model.params).items()):
        model.params[key] = value + 0.3 * np.abs(normal(*value.shape, seed=seed)) * (value.ndim <= 1 or not value.any())
    return model, SimpleNamespace(**model.params)


@pytest.mark.system("1-D/2-D/N-D convolution, cross-correlation")
def test_convolution_in_one_two_and_three_dimensions():
    data = {"x": x[:4], "w": w, "X": normal(4, 4), "W": normal(3, 3), "U": normal(4, 4, 4), "V": normal(3, 3, 3)}
    model = system("convolutional:discrete")
    close(model.evaluate("correlation", data), np.correlate(x[:4], w))
    for name, pair in {"line": "xw", "plane": "XW", "volume": "UV"}.items():
        close(model.evaluate(name, data), signal.convolve(*map(data.get, pair)))


@pytest.mark.system("Stride, padding, dilation")
@pytest.mark.parametrize(("stride", "padding", "dilation"), [(2, 1, 2), (3, 2, 1)])
def test_stride_padding_and_dilation(stride, padding, dilation):
    found = system("convolutional:strided", S=stride, P=padding, R=dilation).evaluate("y", {"x": x, "w": w})
    close(found, np.correlate(np.pad(x, padding), signal.upfirdn([1], w, up=dilation))[::stride])


@pytest.mark.system("Toeplitz form")
def test_a_convolution_is_a_toeplitz_matrix():
    model, data = system("convolutional:toeplitz"), {"x": x, "w": w}
    close(model.evaluate("A", data), linalg.convolution_matrix(w, 9))
    close(model.evaluate("y", data), np.convolve(x, w))


@pytest.mark.system("FFT convolution")
def test_a_product_of_transforms_is_a_convolution():
    close(system("convolutional:fourier").evaluate("y", {"x": x, "w": normal(4)}), np.convolve(x, normal(4)))


@pytest.mark.system("Transposed convolution")
def test_the_transposed_convolution_is_the_adjoint_of_a_strided_one():
    y = system("convolutional:transposed").evaluate("y", {"x": x, "w": w})
    close(y @ normal(19), x @ np.correlate(normal(19), w)[::2])


@pytest.mark.system("Continuous convolution, integral transform")
def test_convolving_normal_densities_adds_their_variances():
    model, u = system("convolutional:continuous"), np.array([-0.7, 0, 0.4])
    close(model.evaluate("convolution", {"u": u}), stats.norm.pdf(u, 0, np.sqrt(1.5)))
    close(model.evaluate("fourier", {"u": u}), np.exp(-((np.pi * u) ** 2)), 1e-7)


@pytest.mark.system("Max over a transformation group")
def test_the_best_of_four_turns_is_invariant():
    model, turns = system("convolutional:invariant", N=8), [np.rot90(IMAGE / 4, k) for k in range(4)]
    best = max(np.tanh(np.sum(model.params["W"] * turn)) for turn in turns)
    close([model.evaluate("y", {"X": turn}) for turn in turns], [best] * 4)


@pytest.mark.system("Locally connected layer")
def test_a_locally_connected_layer():
    model = system("convolutional:local", N=9)
    model.params["b"] = normal(7)
    close(model.evaluate("y", {"x": x}), relu(normal(7) + np.sum(model.params["W"] * sliding_window_view(x, 3), 1)))


@pytest.mark.system("Max/min/average/softmax pooling")
def test_pooling_leaves_out_an_odd_row():
    text = r"""
import convolutions
given X \in \mathbb{R}^{2 \times 5 \times 4}
Y = \operatorname{concat}[MaxPool[X], MinPool[X], AveragePool[X], SoftmaxPool[X]]
"""
    z = blocks(normal(2, 5, 4)).reshape(2, 2, 2, 4)
    expected = np.concatenate([z.max(3), z.min(3), z.mean(3), np.sum(z * special.softmax(z, 3), 3)])
    close(eqc.loads(text, backend="numpy", dtype="float64").evaluate("Y", {"X": normal(2, 5, 4)}), expected)


def test_a_layer_on_signals_keeps_their_length():
    text = r"""
import convolutions
given W \in \mathbb{R}^{1 \times 2 \times 3}, b \in \mathbb{R}^1, X \in \mathbb{R}^{2 \times 9}
Y = \operatorname{Conv1D}[W, b, X]
"""
    data = {"W": [[w, w**2]], "b": [5], "X": [x, x[::-1]]}
    expected = 5 + np.correlate(x, w, "same") + np.correlate(x[::-1], w**2, "same")
    close(eqc.loads(text, backend="numpy", dtype="float64").evaluate("Y", data), [expected])


@pytest.mark.system("AlexNet")
@pytest.mark.slow
def test_alexnet():
    model, v = randomised("alexnet", C=3, D=5)
    h = pool(relu(conv(v.U, v.u, [IMAGE])))
    for weights, biases in zip(v.W, v.b, strict=True):
        h = relu(conv(weights, biases, h))
    z = relu(v.beta + v.B @ relu(v.alpha + v.A @ pool(h).ravel()))
    close(model.evaluate("p", {"x": [IMAGE]}), [special.softmax(v.omega + v.Omega @ z)])


@pytest.mark.system("VGG")
def test_vgg():
    model, v = randomised("vgg", C=2)
    h = pool(relu(conv(v.U_prime, v.u_prime, relu(conv(v.U, v.u, [IMAGE])))))
    h = pool(relu(conv(v.V_prime, v.v_prime, relu(conv(v.V, v.v, h)))))
    close(model.evaluate("p", {"x": [IMAGE]}), [special.softmax(v.omega + v.Omega @ h.ravel())])


@pytest.mark.system("Inception")
@pytest.mark.slow
def test_inception():
    model, v = randomised("inception", C=3, B=2)
    h = relu(conv(v.U, v.u, [IMAGE]))
    inputs = [h, h, h, ndimage.maximum_filter(h, (1, 3, 3), mode="constant")]
    a, b, c, d = (relu(conv(*layer)) for layer in zip(v.W, v.b, inputs, strict=True))
    z = pool(np.concatenate([a, relu(conv(v.V, v.v, b)), relu(conv(v.V_prime, v.v_prime, c)), d]))
    close(model.evaluate("p", {"x": [IMAGE]}), [special.softmax(v.omega + v.Omega @ z.ravel())])


@pytest.mark.system("U-Net")
@pytest.mark.slow
def test_unet():
    model, v = randomised("unet", C=2, sigma=0)
    h = relu(conv(v.U, v.u, [IMAGE]))
    bottom = relu(conv(v.V, v.v, pool(h)))
    up = v.q[:, None, None] + [sum(map(np.kron, bottom, kernels)) for kernels in v.Q]
    g = relu(conv(v.W, v.w, np.concatenate([h, up])))
    close(model.evaluate("p", {"x": [IMAGE]}), [special.expit(v.beta + np.tensordot(v.omega, g, 1))])


@pytest.mark.system("Text CNN")
@pytest.mark.slow
def test_the_text_network_finds_a_phrase_wherever_it_is():
    """Both classes have the same words, so only their order tells them apart."""
    generator, y = np.random.default_rng(0), np.arange(150) % 2
    words = generator.integers(2, 5, (150, 7))
    for sentence, label, place in zip(words, y, generator.integers(0, 6, 150), strict=True):
        sentence[place : place + 2] = label, 1 - label
    model = system("convnets:text", V=5, D=4, C=4, N=7)
    model.fit({"x": words[:120], "y": y[:120]}, steps=60)
    assert model.evaluate("accuracy", {"x": words[120:], "y": y[120:]}) == 1


@pytest.mark.system("WaveNet")
@pytest.mark.slow
def test_wavenet():
    def causal(weights, biases, h, dilation):
        return biases[:, None] + weights[..., 1] @ h + weights[..., 0] @ np.pad(h, [(0, 0), (dilation, 0)])[:, :12]

    (model, v), levels = randomised("wavenet", V=4, N=12, C=3), np.random.default_rng(0).integers(0, 4, 12)
    h, skips = v.E[levels].T, 0
    for k in range(3):
        z = np.tanh(causal(v.U[k], v.u[k], h, 2**k)) * special.expit(causal(v.W[k], v.w[k], h, 2**k))
        h, skips = h + v.R[k] @ z, skips + v.S[k] @ z
    close(model.evaluate("P", {"x": [levels]}), [special.softmax(v.Omega @ relu(skips), axis=0)])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("alexnet", 0.93), ("inception", 0.95), ("unet", 0.87)])
def test_a_network_learns_the_digits(name, least):
    digits, names = built_in("digits"), "x" if name == "unet" else "xy"
    model, compiled = eqc.load(f"convnets:{name}", backend="numpy"), eqc.load(f"convnets:{name}")
    compiled.fit({key: digits[key] for key in names})
    model.params.update(compiled.params)
    assert model.evaluate("accuracy", {key: digits[f"{key}_test"] for key in names}) > least
