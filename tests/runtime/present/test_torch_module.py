"""With other tools: PyTorch, and plain safetensors."""

import numpy as np
import pytest
import safetensors.numpy

import eqc

SPEC = r"""
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^3
given y_i \in [2]
param \mathbf{W} \in \mathbb{R}^{2 \times 3}
param \mathbf{b} \in \mathbb{R}^2
random \epsilon_i \in \mathbb{R} \sim \mathcal{N}(0, 1)
\mathbf{f} = \tanh[\mathbf{b} + \mathbf{W} \mathbf{x}_i]
g_i = \epsilon_i b_1
L = -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[\mathbf{f}]
minimize L
"""


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_a_module_passes_gradcheck(backend):
    torch = pytest.importorskip("torch")
    module = eqc.loads(SPEC, dtype="float64", backend=backend).to_torch("f")
    x = torch.linspace(-1, 1, 12, dtype=torch.float64).reshape(4, 3).requires_grad_()
    torch.testing.assert_close(module(x), torch.tanh(module.b + x @ module.W.T))

    def call(x, w, b):
        return torch.func.functional_call(module, {"W": w, "b": b}, (x,))

    assert torch.autograd.gradcheck(call, (x, module.W, module.b))


def test_the_objective_and_a_draw_in_pytorch():
    torch = pytest.importorskip("torch")
    model, data = eqc.loads(SPEC, dtype="float64", backend="numpy"), {"x": np.eye(3), "y": np.array([0, 1, 1])}
    module = model.to_torch()
    module(**{name: torch.tensor(array) for name, array in data.items()}).backward()
    np.testing.assert_allclose(module.W.grad, model.gradient("L", data)["W"], atol=1e-14)
    model.params["b"] = [2.0, 3.0]
    noisy = model.to_torch("g")
    (value := noisy()).sum().backward()
    assert noisy.b.grad[0].item() == pytest.approx(value.item() / 2) and value.item() != noisy().item()


def test_weights_go_by_name(tmp_path):
    model, other, path = (
        eqc.loads(SPEC, backend="numpy"),
        eqc.loads(SPEC, backend="numpy", seed=1),
        tmp_path / "w.safetensors",
    )
    model.save_weights(path)
    assert sorted(safetensors.numpy.load_file(path)) == ["W", "b"]
    other.load_weights(path)
    np.testing.assert_array_equal(other.params["W"], model.params["W"])
    safetensors.numpy.save_file({"W": np.zeros((2, 3)), "b": np.zeros(5)}, path)
    with pytest.raises(eqc.Error, match="b has the shape"):
        other.load_weights(path)
    np.testing.assert_array_equal(other.params["W"], model.params["W"])


def test_a_second_derivative_is_refused_and_its_cure_works():
    torch = pytest.importorskip("torch")
    text = "given x \\in \\mathbb{R}\nparam w \\in \\mathbb{R} = 3\ny = w x^2\ng = \\frac{\\partial y}{\\partial x}"
    model, x = eqc.loads(text, backend="numpy"), torch.tensor(2.0, requires_grad=True)
    y = model.to_torch("y")(x)
    (slope,) = torch.autograd.grad(y, x, create_graph=True)
    assert slope.item() == 12
    with pytest.raises(eqc.UsageError, match="no second derivative"):
        (y + slope**2).backward()
    with pytest.raises(eqc.UsageError, match="no second derivative"):
        torch.autograd.functional.hessian(model.to_torch("y"), x)
    module = model.to_torch("g")
    (module(x) ** 2).backward()
    assert module.w.grad == 96


def test_a_nan_is_an_error_unless_pytorch_gave_what_is_not_finite():
    torch = pytest.importorskip("torch")
    text = "given x \\in \\mathbb{R}\nh = \\sqrt{x}\ny = \\cos h"
    module = eqc.loads(text, backend="numpy").to_torch("y")
    with pytest.raises(eqc.Failed, match=r"(?s)y is not a number.*2 \| h = "):
        module(torch.tensor(-1.0))
    with pytest.raises(eqc.Failed, match=r"(?s)derivative of y by x is not a number.*2 \| h = "):
        module(torch.tensor(0.0, requires_grad=True)).backward()
    x = torch.tensor(4.0, requires_grad=True)
    module(x).backward(torch.tensor(torch.nan))
    assert x.grad.isnan()
