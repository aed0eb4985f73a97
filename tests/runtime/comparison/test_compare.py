"""`Model.compare` on implementations that are written apart from their specs, right and with planted faults."""

import math

import numpy as np
import pytest

import eqc

torch = pytest.importorskip("torch")
nn = torch.nn

ATTENTION = r"""
size N = 5, D = 8, H = 2, Q = D / H
examples i \in \{1, \dots, I\}
given \mathbf{x}_{in} \in \mathbb{R}^D \quad n \in \{1, \dots, N\}
for h \in \{1, \dots, H\}:
    param \mathbf{W}_{qh}, \mathbf{W}_{kh}, \mathbf{W}_{vh} \in \mathbb{R}^{Q \times D}
    param \mathbf{b}_{qh}, \mathbf{b}_{kh}, \mathbf{b}_{vh} \in \mathbb{R}^Q
    load W_{qhjd} = "(self_attn.|)in_proj_weight"_{(h-1)Q + j, d}
    load W_{khjd} = "(self_attn.|)in_proj_weight"_{D + (h-1)Q + j, d}
    load W_{vhjd} = "(self_attn.|)in_proj_weight"_{2D + (h-1)Q + j, d}
    load b_{qhj} = "(self_attn.|)in_proj_bias"_{(h-1)Q + j}
    load b_{khj} = "(self_attn.|)in_proj_bias"_{D + (h-1)Q + j}
    load b_{vhj} = "(self_attn.|)in_proj_bias"_{2D + (h-1)Q + j}
param \mathbf{O} \in \mathbb{R}^{D \times D}, \mathbf{c} \in \mathbb{R}^D
load \mathbf{O} = "(self_attn.|)out_proj.weight"
load \mathbf{c} = "(self_attn.|)out_proj.bias"
for n \in \{1, \dots, N\}:
    for h \in \{1, \dots, H\}:
        \mathbf{q}_{hn} = \mathbf{W}_{qh} \mathbf{x}_n + \mathbf{b}_{qh}
        \mathbf{k}_{hn} = \mathbf{W}_{kh} \mathbf{x}_n + \mathbf{b}_{kh}
        \mathbf{v}_{hn} = \mathbf{W}_{vh} \mathbf{x}_n + \mathbf{b}_{vh}
        s_{hnm} = \mathbf{q}_{hn}^\top \mathbf{k}_{hm} / \sqrt{Q}
        t_{hnm} = \begin{cases} s_{hnm} & m \le n \\ -\infty & \text{otherwise} \end{cases}
        \mathbf{a}_{hn} = \operatorname{softmax}[\mathbf{t}_{hn}]
        \mathbf{o}_{hn} = \sum_m a_{hnm} \mathbf{v}_{hm}
    \mathbf{y}_n = \mathbf{O} \operatorname{concat}_h [\mathbf{o}_{hn}] + \mathbf{c}
"""
ENCODER = (
    ATTENTION
    + r"""
size F = 12
param \mathbf{A} \in \mathbb{R}^{F \times D}, \mathbf{B} \in \mathbb{R}^{D \times F}
param \mathbf{e} \in \mathbb{R}^F, \mathbf{f} \in \mathbb{R}^D
param \boldsymbol{\gamma}, \boldsymbol{\delta}, \boldsymbol{\gamma}', \boldsymbol{\delta}' \in \mathbb{R}^D
load \mathbf{f} = "linear2.bias", \boldsymbol{\gamma} = "norm1.weight", \boldsymbol{\delta} = "norm1.bias"
load \boldsymbol{\gamma}' = "norm2.weight", \boldsymbol{\delta}' = "norm2.bias"
load \mathbf{A} = "linear1.weight", \mathbf{B} = "linear2.weight"
import layers
for n \in \{1, \dots, N\}:
    \mathbf{r}_n = \mathbf{x}_n + \mathbf{y}_n
    \mu_n = \frac{1}{D} \sum_d r_{nd}
    w_n = \frac{1}{D} \sum_d (r_{nd} - \mu_n)^2
    \mathbf{u}_n = \boldsymbol{\gamma} \odot \frac{\mathbf{r}_n - \mu_n}{\sqrt{w_n + 10^{-5}}} + \boldsymbol{\delta}
    \mathbf{g}_n = \mathbf{B} \operatorname{ReLU}[\mathbf{A} \mathbf{u}_n + \mathbf{e}] + \mathbf{f}
    \mathbf{z}_n = \boldsymbol{\gamma}' \odot LayerNorm[\mathbf{u}_n + \mathbf{g}_n] + \boldsymbol{\delta}'
"""
)
CAUSAL = torch.ones(5, 5, dtype=torch.bool).triu(1)


class Encoder(nn.TransformerEncoderLayer):
    """PyTorch's parameters, with a forward pass of its own."""

    def __init__(self, fault):
        super().__init__(8, 2, 12)
        self.fault = fault

    def forward(self, tokens):
        fault, attention = self.fault, self.self_attn
        joined = nn.functional.linear(tokens, attention.in_proj_weight, attention.in_proj_bias)
        q, k, v = joined.unflatten(-1, (3, 2, 4)).permute(2, 0, 3, 1, 4)
        scores = k @ q.mT * (1 if fault == "no scale" else 0.5)
        scores = scores.masked_fill(torch.ones(5, 5).tril(-2 if fault == "mask" else -1) > 0, -1e9)
        heads = v.mT @ scores.softmax(-1 if fault == "axis" else -2)
        r = tokens + attention.out_proj(heads.flatten(1, 2).mT)
        variance = r.var(-1, keepdim=True, correction=fault == "unbiased")
        u = self.norm1.weight * (r - r.mean(-1, keepdim=True)) * (variance + 1e-5).rsqrt() + self.norm1.bias
        g = self.linear2(self.linear1(u).relu())
        return self.norm2(u + (g.detach() if fault == "detached" else g))


@pytest.mark.parametrize(
    ("fault", "name"),
    [(None, None), ("no scale", "s"), ("mask", "t"), ("axis", "a"), ("unbiased", "w"), ("detached", "g")],
)
def test_a_planted_fault_is_found_at_its_equation(fault, name):
    found = eqc.loads(ENCODER).compare(Encoder(fault))
    assert (bool(found), found.name) == (fault is None, name), found
    if fault:
        assert ENCODER.splitlines()[found.line - 1].strip() in str(found)
        with pytest.raises(AssertionError, match="appears nowhere"):
            found.check()


def test_pytorchs_attention_and_encoder_layer():
    attention, layer = (
        nn.MultiheadAttention(8, 2, batch_first=True),
        nn.TransformerEncoderLayer(8, 2, 12, batch_first=True),
    )
    before = {name: value.clone() for name, value in layer.state_dict().items()}
    eqc.loads(ATTENTION).compare(attention, call=lambda module, x: module(x, x, x, attn_mask=CAUSAL)).check()
    found = eqc.loads(ENCODER).compare(layer, {"x": torch.randn(4, 5, 8)}, call=lambda module, x: module(x, CAUSAL))
    assert found, found
    assert "13 gradients" in str(found)
    assert layer.training and all(torch.equal(value, before[name]) for name, value in layer.state_dict().items())
    assert eqc.loads(ENCODER).compare(layer).name == "t"


LSTM = r"""
size T = 6, D = 3, H = 4
examples n \in \{1, \dots, N\}
given \mathbf{x}_{nt} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
for k \in \{1, \dots, 4\}:
    param \mathbf{W}_k \in \mathbb{R}^{H \times D}, \mathbf{U}_k \in \mathbb{R}^{H \times H}
    param \mathbf{a}_k, \mathbf{b}_k \in \mathbb{R}^H
    load W_{kjd} = "weight_ih_l0"_{(k-1)H + j, d}, U_{kjd} = "weight_hh_l0"_{(k-1)H + j, d}
    load a_{kj} = "bias_ih_l0"_{(k-1)H + j}, b_{kj} = "bias_hh_l0"_{(k-1)H + j}
    \mathbf{z}_{tk} = \mathbf{W}_k \mathbf{x}_t + \mathbf{U}_k \mathbf{h}_{t-1} + \mathbf{a}_k + \mathbf{b}_k
        \quad t \in \{1, \dots, T\}
\mathbf{h}_0 = \mathbf{0}
\mathbf{c}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{i}_t = \sigma(\mathbf{z}_{t,1})
    \mathbf{f}_t = \sigma(\mathbf{z}_{t,2})
    \mathbf{g}_t = \tanh(\mathbf{z}_{t,3})
    \mathbf{o}_t = \sigma(\mathbf{z}_{t,4})
    \mathbf{c}_t = \mathbf{f}_t \odot \mathbf{c}_{t-1} + \mathbf{i}_t \odot \mathbf{g}_t
    \mathbf{h}_t = \mathbf{o}_t \odot \tanh(\mathbf{c}_t)
"""


class Cell(nn.LSTM):
    def __init__(self, order):
        super().__init__(3, 4)
        self.order = order

    def forward(self, x):
        h = c = torch.zeros(len(x), 4)
        states = []
        for step in x.unbind(1):
            z = step @ self.weight_ih_l0.T + self.bias_ih_l0 + h @ self.weight_hh_l0.T + self.bias_hh_l0
            gates = dict(zip(self.order, z.chunk(4, 1), strict=True))
            c = gates["f"].sigmoid() * c + gates["i"].sigmoid() * gates["g"].tanh()
            states.append(h := gates["o"].sigmoid() * c.tanh())
        return torch.stack(states)


def test_pytorchs_lstm_and_swapped_gates():
    model = eqc.loads(LSTM)
    model.compare(nn.LSTM(3, 4, batch_first=True)).check()
    model.compare(Cell("ifgo")).check()
    assert model.compare(Cell("figo")).name == "c"
    assert model.compare(Cell("ifog")).name in ("g", "o")


def perceptron(last=nn.ReLU, bias=True):
    return nn.Sequential(nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, 6), last(), nn.Linear(6, 3, bias=bias))


def test_parameters_are_paired_by_shape():
    model = eqc.load("mlp", set={"D": [4, 6, 6, 3]})
    model.compare(perceptron(), output="f_2").check()
    found = model.compare(perceptron(nn.Tanh), output="f_2")
    assert (found.name, "beta_1 is 2.bias" in str(found)) == ("h_2", True)
    assert "no parameter for beta_2" in str(model.compare(perceptron(bias=False), output="f_2"))
    assert not model.compare(perceptron(), output="f_2", params={"beta_0": "2.bias"})
    found = model.compare(perceptron())
    assert (found.name, 'output="f_2"' in str(found)) == ("p", True)


def test_shapes_that_leave_much_open_are_refused():
    layers = nn.Sequential(*(nn.Linear(4, 4) for _ in range(4)))
    with pytest.raises(eqc.UsageError, match=r"leave it open(.|\n)*params="):
        eqc.load("mlp", set={"D": [4] * 5}).compare(layers, output="f_3")


NORM = r"""
size D
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{w} \in \mathbb{R}^D = 1
random \boldsymbol{\epsilon}_i \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
\mathbf{z} = \mathbf{w} \odot \mathbf{x}_i + \boldsymbol{\epsilon}_i
\mu = \frac{1}{D} \sum_d z_d
v = \frac{1}{D} \sum_d (z_d - \mu)^2
L = \sum_i \log[v]
"""


@pytest.mark.parametrize("library", ["numpy", "torch", "jax.numpy"])
def test_a_plain_function(library):
    xp, model = pytest.importorskip(library), eqc.loads(NORM)

    def loss(x, epsilon, w, correction=0):
        z = w * x + epsilon
        return xp.log(((z - z.mean(1)[:, None]) ** 2).sum(1) / (z.shape[1] - correction)).sum()

    model.compare(loss).check()
    assert model.compare(lambda x, epsilon, params: xp.asarray(1) * loss(x, epsilon, params["w"], 1)).name == "v"
    assert model.compare(lambda x, epsilon, w: loss(x, epsilon, xp.ones_like(w))).name == "z"
    with pytest.raises(eqc.UsageError, match="draws epsilon"):
        model.compare(lambda x, w: xp.sum(w * x))


def test_a_stopped_gradient_within_a_jax_scan():
    jax = pytest.importorskip("jax")
    model = eqc.loads(
        r"given \mathbf{x} \in \mathbb{R}^5" "\n" r"param a \in \mathbb{R} = 0.7" "\nh_0 = 0\n"
        r"u_t = \sin[a x_t] \quad t \in [5]" "\n" r"h_t = \tanh[a h_{t-1} + u_t] \quad t \in [5]" "\nL = h_5^2"
    )  # fmt: skip

    def loss(x, a, stop=lambda u: u, squash=jax.numpy.tanh):
        return jax.lax.scan(lambda h, x: (squash(a * h + stop(jax.numpy.sin(a * x))), None), 0.0, x)[0] ** 2

    model.compare(loss).check()
    assert model.compare(lambda x, a: loss(x, a, squash=jax.nn.sigmoid)).name == "h"
    assert "gradient" in str(model.compare(lambda x, a: loss(x, a, jax.lax.stop_gradient)))


def test_a_small_slip_is_seen():
    model = eqc.loads(r"given \mathbf{x} \in \mathbb{R}^9" "\n" r"\mathbf{y} = \operatorname{GELU}[\mathbf{x}]")
    data = {"x": np.linspace(-2, 2, 9)}
    assert model.compare(nn.GELU(), data)
    assert not model.compare(nn.GELU("tanh"), data)
    assert model.compare(nn.GELU("tanh"), data, tolerance=1e-2)
    assert not model.compare(lambda x: torch.nn.functional.gelu(x) * math.nan, data)
