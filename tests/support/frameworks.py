"""Runs what `eqc compile --to` writes, in float64, behind one interface for both frameworks."""

import linecache
import sys
from functools import partial
from types import ModuleType

import numpy as np
import pytest

from eqc.compiler.ir.kinds import Role
from eqc.runtime import feeding
from eqc.runtime.frameworks import framework_source


def module_of(source):
    name = f"exported_{abs(hash(source))}"
    module = sys.modules[name] = ModuleType(name)
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), vars(module))
    return module


class InTorch:
    def __init__(self, source, params):
        self.torch = torch = pytest.importorskip("torch")
        self.module = module_of(source)
        self.model = self.module.Model().double().eval()
        self.model.load_state_dict({name: torch.tensor(value) for name, value in params.items()})

    def tensors(self, data):
        return {name: self.torch.as_tensor(value) for name, value in data.items()}

    @property
    def params(self):
        return {name: value.numpy() for name, value in self.model.state_dict().items()}

    def values(self, data, training=False):
        return {name: x.detach().numpy() for name, x in self.model.train(training)(**self.tensors(data)).items()}

    def gradient(self, of, data, training=False):
        self.model.zero_grad()
        if (value := self.model.train(training)(**self.tensors(data))[of]).requires_grad:
            value.backward()
        return {n: np.zeros(p.shape) if p.grad is None else p.grad.numpy() for n, p in self.model.named_parameters()}

    def train(self, statements, data, steps):
        """Each statement is the name of an update, or an objective with the suffix of its optimiser."""
        model, data = self.model.train(), self.tensors(data)
        optimisers = {x: getattr(self.module, f"Optimiser{x[1]}")(model) for x in statements if isinstance(x, tuple)}

        def closure(name):
            model.zero_grad()
            (loss := model(**data)[name]).backward()
            return loss

        for statement in statements * steps:
            if statement in optimisers:
                optimisers[statement].step(partial(closure, statement[0]))
            else:
                getattr(model, statement)(**data)


class InJax:
    def __init__(self, source, params):
        self.jax = jax = pytest.importorskip("jax")
        jax.config.update("jax_enable_x64", True)
        self.module = module_of(source)
        shapes = jax.eval_shape(self.module.init, jax.random.key(0))
        assert {name: x.shape for name, x in shapes.items()} == {name: np.shape(x) for name, x in params.items()}
        self.params = dict(params)
        self.forward = jax.jit(partial(self.module.forward, key=jax.random.key(0)), static_argnames="training")

    def values(self, data, training=False):
        found = self.forward(self.params, **data, training=training)
        self.params |= found.pop("state", {})
        return {name: np.asarray(value) for name, value in found.items()}

    def gradient(self, of, data, training=False):
        def loss(params):
            return self.forward(params, **data, training=training)[of]

        return self.jax.jit(self.jax.grad(loss, allow_int=True))(self.params)

    def train(self, statements, data, steps):
        jax, optax = self.jax, pytest.importorskip("optax")
        optimisers = {x: getattr(self.module, f"optimiser{x[1]}")() for x in statements if isinstance(x, tuple)}

        @jax.jit
        def step(params, states):
            for statement in statements:
                if statement not in optimisers:
                    params = getattr(self.module, statement)(params, **data)
                    continue

                def loss(params, name=statement[0]):
                    found = self.forward(params, **data, training=True)
                    return found[name], found.get("state", {})

                gradients, stored = jax.grad(loss, has_aux=True)(params)
                more = {"value_fn": lambda params, loss=loss: loss(params)[0], "key": jax.random.key(1)}
                updates, states[statement] = optimisers[statement].update(gradients, states[statement], params, **more)
                params = optax.apply_updates(params, updates) | stored
            return params, states

        states = {statement: optimiser.init(self.params) for statement, optimiser in optimisers.items()}
        for _ in range(steps):
            self.params, states = step(self.params, states)


FRAMEWORKS = {"torch": InTorch, "jax": InJax}


def exported(model, framework, outputs=(), has_optimiser=False, data=None):
    feeding.learn_sizes(model._session, data or {})
    source = framework_source(model._session, framework, outputs, has_optimiser)
    return FRAMEWORKS[framework](source, dict(model.params))


def with_draws(model, data, count):
    """The data, with a pinned value for each random name."""
    names = [name for name in model._session.manifest.having(Role.RANDOM) if "." not in name and name not in data]
    return data | {name: model.evaluate(name, data, count=count) for name in names}


def assert_close(found, expected, what=""):
    scale = max(1e-3, np.abs(expected[np.isfinite(expected)]).max(initial=0))
    assert np.shape(found) == np.shape(expected), what
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8 * scale, err_msg=what)


def assert_agrees(model, framework, data, outputs=(), of="L"):
    """In each output, and in the gradient of one, if it is named."""
    twin = exported(model, framework, outputs, data=data)
    for name, value in twin.values(data).items():
        assert_close(value, model.evaluate(name, data), name)
    expected = model.gradient(of, data) if of else {}
    found = twin.gradient(of, data) if expected else {}
    for name, value in expected.items():
        assert_close(found[name], value, f"the gradient by {name}")
    return twin
