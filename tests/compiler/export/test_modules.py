"""What `eqc compile --to` writes, as its readers and the frameworks' own tools meet it."""

import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

import eqc
from eqc.runtime.frameworks import framework_source
from support.frameworks import FRAMEWORKS, assert_close, exported, module_of

each_framework = pytest.mark.parametrize("framework", FRAMEWORKS)
GPT = {"V": 7, "N": 5, "K": 2, "D": 8, "H": 2}
RNG = np.random.default_rng(0)
CASES = {
    "gpt": (GPT, {key: RNG.integers(0, 7, (4, 5)) for key in "xy"}),
    "lstm": ({"T": 4, "H": 3}, {"x": RNG.standard_normal((4, 4)), "y": RNG.integers(0, 10, 4)}),
    "resnet": ({"N": 6, "B": 2, "C": 3}, {"x": RNG.standard_normal((4, 6)), "y": RNG.integers(0, 10, 4)}),
    "lenet": ({}, {"x": RNG.standard_normal((4, 8, 8)), "y": RNG.integers(0, 10, 4)}),
}


def source(spec, framework, *outputs, has_optimiser=False, **sizes):
    model = eqc.loads(spec, set=sizes) if "\\" in spec else eqc.load(spec, set=sizes)
    return framework_source(model._session, framework, outputs, has_optimiser)


def twin_of(name, framework):
    sizes, data = CASES[name]
    model = eqc.load(name, set=sizes, backend="numpy", dtype="float64")
    return model, exported(model, framework), data


@each_framework
@pytest.mark.parametrize(("name", "most"), [("mlp", 39), ("gpt", 119)])
def test_the_source_is_short_and_cites_its_equations(name, most, framework):
    lines = source(name, framework).splitlines()
    assert len(lines) <= most
    assert max(map(len, lines)) <= 120
    cited = {"mlp": r"# \mathbf{h}_k = \operatorname{ReLU}[\mathbf{f}_{k-1}]", "gpt": r"# \mathbf{a}_{lhn} = "}[name]
    (position,) = (k for k, line in enumerate(lines) if line.strip().startswith(cited))
    assert lines[position + 1].strip().startswith({"mlp": "h_1 = ", "gpt": "a_l = "}[name])
    assert {"mlp": "relu(", "gpt": "softmax("}[name] in lines[position + 1]
    assert not any("eqc" in line for line in lines[1:])


def test_routines_are_found_by_structure_and_not_by_name():
    text = source(
        r"""
given X \in \mathbb{R}^{3 \times 9}
param K \in \mathbb{R}^{4 \times 3 \times 3}
a_{cj} = \sum_{d,m} K_{cdm} X_{d, 2j+m-2} \quad j \in [4]
m_c = \frac{1}{4} \sum_j a_{cj}
b_{cj} = (a_{cj} - m_c) / \sqrt{0.1 + \frac{1}{4} \sum_k (a_{ck} - m_c)^2}
g_{cj} = b_{cj} (1 + \operatorname{erf}[b_{cj} / \sqrt{2}])
e_{cj} = \exp[g_{cj}]
p_{cj} = e_{cj} / \sum_k e_{ck}
""",
        "torch",
    )
    assert all(routine in text for routine in ("conv1d(", "stride=2", "layer_norm(", "gelu(", "softmax("))


@each_framework
@pytest.mark.parametrize(
    ("line", "named"),
    [
        (r"y = \int_0^1 \sin[w t] \, dt", "an integral"),
        (r"y = \operatorname{fix}_{z \leftarrow 0} [\cos[w z]]", "fix"),
        ("import special\n" r"y = \operatorname{BesselJ}[1, w]", "Bessel"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(line, named, framework):
    with pytest.raises(eqc.SpecError, match=rf"(?s){named}.* cannot be exported.*\| y = "):
        source(r"param w \in \mathbb{R}" + "\n" + line, framework)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (r"param s \in \mathbb{R}_{>0}", "keeps s in its set"),
        (
            "param s \\in \\mathbb{R}\nrule R[a = 1]:\n"
            "    \\phi \\leftarrow \\phi - (\\nabla_\\phi^2 L)^{-1} \\nabla_\\phi L",
            "derivative",
        ),
    ],
)
def test_an_optimiser_that_would_step_otherwise_is_refused(line, named):
    with pytest.raises(eqc.SpecError, match=named):
        source(line + "\nminimize (s - 2)^4" + (" with R" if "rule" in line else ""), "torch", has_optimiser=True)


@each_framework
def test_names_that_python_or_the_framework_has_taken(framework):
    model = eqc.loads(
        r"""
given \lambda, F, \mathrm{math} \in \mathbb{R}^2
param \mathrm{in} \in \mathbb{R}^2 = 2
const \mathrm{torch} = 0.5
\mathrm{jnp} = \operatorname{softplus}[\pi \lambda \odot F + \mathrm{torch} \cdot \mathrm{math} \odot \mathrm{in}]
""",
        backend="numpy",
        dtype="float64",
    )
    data = {name: RNG.standard_normal(2) for name in ("lambda", "F", "math")}
    assert_close(exported(model, framework).values(data)["jnp"], model.evaluate("jnp", data))


@each_framework
def test_first_values_and_draws_have_their_distributions(framework):
    text = r"""
examples i \in \{1, \dots, I\}
param W \in \mathbb{R}^{200 \times 100} \sim \mathcal{N}(3, 4)
param V \in \mathbb{R}^{200 \times 100} \sim \mathcal{N}(3, 4)
param U \in \mathbb{R}^{200 \times 100} = W
random c_i \in [3] \sim \operatorname{Categorical}([0.2; 0.3; 0.5])
random n_i \in \mathbb{N} \sim \operatorname{Poisson}(4)
random b_i \in \{0, 1\} \sim \operatorname{Bernoulli}(0.1)
"""
    library, module = pytest.importorskip(framework), module_of(source(text, framework, "c", "n", "b"))
    if framework == "torch":
        library.manual_seed(0)
        model = module.Model()
        assert model.U.data_ptr() != model.W.data_ptr()
        params, found = model.state_dict(), model(count=20_000)
    else:
        found = module.forward(params := module.init(library.random.key(0)), count=20_000, key=library.random.key(1))
    w, v, u, c, n, b = (np.asarray(x, float) for x in (*(params[k] for k in "WVU"), *(found[k] for k in "cnb")))
    assert np.array_equal(u, w)
    assert [w.mean(), w.std(), np.corrcoef(w.ravel(), v.ravel())[0, 1]] == pytest.approx([3, 2, 0], abs=0.06)
    assert [*(np.mean(c == k) for k in range(3)), b.mean()] == pytest.approx([0.2, 0.3, 0.5, 0.1], abs=0.015)
    assert [n.mean(), n.var()] == pytest.approx([4, 4], abs=0.15)


def test_the_command_and_weights_both_ways(tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import load_file

    command = [sys.executable, "-m", "eqc", "compile", "resnet", "--to", "torch", "--output", "p", "--output", "y_hat"]
    subprocess.run([*command, "-o", tmp_path / "model.py"], check=True)
    module, model = module_of((tmp_path / "model.py").read_text()).Model(), eqc.load("resnet", backend="numpy")
    model.save_weights(tmp_path / "ours.safetensors")
    module.load_state_dict(load_file(tmp_path / "ours.safetensors"))
    x = RNG.standard_normal((5, 40)).astype(np.float32)
    module(torch.tensor(x))  # which moves its running averages
    save_file({name: value.numpy() for name, value in module.state_dict().items()}, tmp_path / "theirs.safetensors")
    model.load_weights(tmp_path / "theirs.safetensors")
    found = module.eval()(x=torch.tensor(x))
    assert model.params["mu_bar"].any()
    np.testing.assert_allclose(found["p"].detach(), model.evaluate("p", {"x": x}), atol=1e-5)
    np.testing.assert_array_equal(found["y_hat"], model.evaluate("y_hat", {"x": x}))


@pytest.mark.parametrize("name", [pytest.param(x, marks=[] if x == "lstm" else [pytest.mark.slow]) for x in CASES])
def test_pytorchs_transforms(name):
    torch = pytest.importorskip("torch")
    model, twin, data = twin_of(name, "torch")
    module, inputs, expected = twin.model, twin.tensors(data), model.evaluate("L", data)
    batch = torch.export.Dim("batch")
    program = torch.export.export(module, (), inputs, dynamic_shapes={key: {0: batch} for key in inputs}).module()
    fewer = {key: value[:3] for key, value in data.items()}
    assert_close(program(**twin.tensors(fewer))["L"].detach().numpy(), model.evaluate("L", fewer))
    assert_close(torch.compile(module, fullgraph=True, backend="aot_eager")(**inputs)["L"].detach().numpy(), expected)
    each = torch.vmap(lambda x, y: module(x=x[None], y=y[None])["L"])(inputs["x"], inputs["y"])
    assert_close(each.mean().detach().numpy(), expected)

    key = next(key for key, value in module.named_parameters() if value.ndim > 1)
    start, direction = model.params[key], RNG.standard_normal(model.params[key].shape)
    (slope,) = torch.autograd.grad(module(**inputs)["L"], getattr(module, key), create_graph=True)
    (curvature,) = torch.autograd.grad((slope * torch.tensor(direction)).sum(), getattr(module, key))
    slopes = []
    for step in (1e-7, -1e-7):
        model.params[key] = start + step * direction
        slopes.append(model.gradient("L", data, [key])[key])
    np.testing.assert_allclose(curvature, (slopes[0] - slopes[1]) / 2e-7, atol=1e-5 * max(1, curvature.abs().max()))

    with torch.autocast("cpu", torch.bfloat16):
        narrow = {key: x.float() if x.is_floating_point() else x for key, x in inputs.items()}
        assert module.float()(**narrow)["L"].item() == pytest.approx(expected, rel=0.05)
        module.train()(**narrow)["L"].backward()
    assert {x.dtype for x in module.state_dict().values()} == {torch.float32}


@pytest.mark.slow
def test_pytorchs_own_compiler_in_training_mode():
    torch = pytest.importorskip("torch")
    model, twin, data = twin_of("resnet", "torch")
    loss = torch.compile(twin.model.train(), fullgraph=True)(**twin.tensors(data))["L"]
    loss.backward()
    assert loss.item() == pytest.approx(model.fit(data, steps=1, batch_size=None)["loss"][0])
    assert_close(twin.params["v_bar"], model.params["v_bar"])


@pytest.mark.parametrize("name", ["gpt", "lstm"])
def test_jaxs_transforms(name):
    jax = pytest.importorskip("jax")
    model, twin, data = twin_of(name, "jax")
    slopes = jax.jit(jax.vmap(jax.grad(lambda p, x, y: twin.module.forward(p, x[None], y[None])["L"]), (None, 0, 0)))
    found = slopes(twin.params, data["x"], data["y"])
    for key, expected in model.gradient("L", data).items():
        assert_close(np.asarray(found[key].mean(0)), expected, key)


RANK = """
import sys, numpy as np, torch
from safetensors.torch import load_file, save_file
from model import Model, Optimiser

rank = int(sys.argv[1])
torch.distributed.init_process_group("gloo", f"file://{sys.argv[2]}", rank=rank, world_size=2)
module = Model()
module.load_state_dict(load_file("first.safetensors"))
shared, optimiser = torch.nn.parallel.DistributedDataParallel(module), Optimiser(module)
data = {name: torch.tensor(array[rank::2]) for name, array in np.load("data.npz").items()}
for _ in range(4):
    optimiser.zero_grad()
    shared(**data)["L"].backward()
    optimiser.step()
save_file(module.state_dict(), f"last{rank}.safetensors")
torch.distributed.destroy_process_group()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it names the loopback interface")
@pytest.mark.slow
def test_two_processes_train_as_one_does(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from safetensors.numpy import load_file

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    sizes, data = CASES["lstm"]
    model = eqc.load("lstm", set=sizes, backend="numpy", dtype="float64")
    (tmp_path / "model.py").write_text(framework_source(model._session, "torch", has_optimiser=True))
    model.save_weights(tmp_path / "first.safetensors")
    np.savez(tmp_path / "data.npz", **data)
    ranks = [subprocess.Popen([sys.executable, "-c", RANK, str(k), tmp_path / "meet"], cwd=tmp_path) for k in range(2)]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    model.fit(data, steps=4, batch_size=None)
    for k in range(2):
        for name, value in load_file(tmp_path / f"last{k}.safetensors").items():
            assert_close(value, model.params[name], name)
