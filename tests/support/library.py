"""The library's systems, interpreted in double precision so that a test compiles nothing."""

import numpy as np

import eqc


def system(name, *, backend="numpy", seed=0, **settings):
    return eqc.load(name, set=settings, backend=backend, dtype="float64", seed=seed)


def trained(name, data=None, steps=None, **settings):
    """Only the steps are compiled. The model that comes back is interpreted."""
    compiled, model = system(name, backend="cpu", **settings), system(name, **settings)
    compiled.fit(data, steps)
    model.params.update(compiled.params)
    return model


def close(found, expected, tolerance=1e-9):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)
