import numpy as np
import pytest

import eqc

SPEC = "examples i \\in [I]\ngiven s_i, t_i \\in \\mathbb{R}\nd = t_i - s_i\nu = t - \\min_i t_i"
NOW, RANDOM = 1_700_000_000, np.random.default_rng(0)


@pytest.mark.parametrize(
    "times",
    [
        NOW + np.array([0, 10, 60, 100]),
        NOW + np.array([0, 0.25, 3e7]),
        NOW + 3600 * np.arange(9000),
        2_460_000.5 + np.arange(5000) / 24,
        47.6 + 1e-7 * np.arange(50),
    ],
)
def test_data_that_float32_would_flatten_is_refused_and_float64_holds_it(times):
    with pytest.raises(eqc.DataError, match=r"(?s)the data for t .*float64"):
        eqc.loads(SPEC, backend="numpy").evaluate("u", {"t": times})
    found = eqc.loads(SPEC, backend="numpy", dtype="float64").evaluate("u", {"t": times})
    np.testing.assert_array_equal(found, times - times[0])


def test_two_inputs_are_compared_and_float64_has_its_limit_too():
    with pytest.raises(eqc.DataError, match="s and t has the values 1700000000 and 1700000010"):
        eqc.loads(SPEC, backend="numpy").evaluate("d", {"s": [NOW], "t": [NOW + 10]})
    with pytest.raises(eqc.DataError, match="float64 cannot tell apart"):
        eqc.loads(SPEC, backend="numpy", dtype="float64").evaluate("u", {"t": NOW * 10**9 + np.arange(3)})


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.normal(290, 3, 200_000),
        np.array([0.1 + 0.2, 0.3]),
        np.array([331_002_651, 1_439_323_776, 83_783_942]),
        NOW + 86400 * np.arange(400),
        np.logspace(-30, 30, 999),
    ],
)
def test_ordinary_rounding_is_not_refused(values):
    found = eqc.loads(SPEC, backend="numpy").evaluate("d", {"s": 0 * values, "t": values})
    np.testing.assert_allclose(found, values, rtol=1e-7)
