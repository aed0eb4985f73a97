"""Solutions, their derivatives and claims about them, against closed forms and SciPy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import eqc
from support.specs import load, refusal

HEAD = (r"examples i \in \{1, \dots, I\}", r"given t_i \in \mathbb{R}", r"param k \in \mathbb{R} = 0.7")
FEW = r"size \text{attempts} = 24"
T = np.array([0, 2, 0.5, 1.25])
DECAY, SWING = 2 * np.exp(-0.7 * T), np.cos(np.sqrt(0.7) * T)


def compiled(*lines, dtype="float64"):
    return eqc.loads("\n".join((*HEAD, *lines)), dtype=dtype)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\frac{du}{dt} = -k u ; u(0) = 2", DECAY),
        (r"u(0) = 2 ; \dot u = -k u(t)", DECAY),
        (r"\frac{\mathrm{d} u(s)}{\mathrm{d} s} = -k u(s) ; u(0) = 2", DECAY),
        (r"\frac{d}{dt} u(t) = -k u ; u(0) = 2", DECAY),
        (r"u'(t) = -k u(t) ; u(0) = 2", DECAY),
        (r"const t_0 = -1 ; \dot{u} = -k u ; u(t_0) = 2 e^k", DECAY),
        (r"\dot{u} = -k u ; u(2) = 2 e^{-2k}", DECAY),
        (r"\dot{u} = -g(t) ; g(t) = k u(t) ; u(0) = 2", DECAY),
        (r"\dot{u} = \cos t ; u(0) = 0", np.sin(T)),
        (r"\dot{u} = k u (1 - u) ; u(0) = 1/2", 1 / (1 + np.exp(-0.7 * T))),
        (r"\dot{u} = v ; \dot{v} = -k u ; u(0) = 1 ; v(0) = 0", SWING),
        (r"\dot{x}_1 = x_2 ; \dot{x}_2 = -k x_1 ; x_1(0) = 1 ; x_2(0) = 0 ; u(t) = x_1(t)", SWING),
        (r"\ddot{u} = -k u ; u(0) = 1 ; \dot{u}(0) = 0", SWING),
        (r"\frac{d^2 u}{dt^2} = -k \frac{du}{dt} ; u(0) = 2 ; u'(0) = -2k", DECAY),
        (r"u''(t) = -k u'(t) ; u(0) = 2 ; u'(0) = -2k", DECAY),
        (r"E(z) = k z^2 / 2 ; \dot{u} = -\nabla E(u) ; u(0) = 2", DECAY),
        (
            r"H(u, p) = (p^2 + k u^2) / 2 ; \dot{u} = \frac{\partial H}{\partial p} ; u(0) = 1 ; p(0) = 0"
            r" ; \dot{p} = -\frac{\partial H}{\partial u}",
            SWING,
        ),
    ],
)
def test_each_spelling_is_solved(text, expected):
    model = load(*HEAD, FEW, *text.split(" ; "), "f_i = u(t_i)")
    np.testing.assert_allclose(model.evaluate("f", {"t": T}), expected, rtol=1e-8, atol=1e-10)


def test_vectors_by_the_whole_and_by_elements():
    matrix, data = np.array([[-0.5, 1], [-1, -0.2]]), {"t": T}
    expected = np.array([expm(matrix * t) @ [1, 2] for t in T])
    given = (*HEAD, FEW, r"given \mathbf{A} \in \mathbb{R}^{2 \times 2}", r"\mathbf{f}_i = \mathbf{u}(t_i)")
    whole = (r"\dot{\mathbf{u}} = \mathbf{A} \mathbf{u}", r"\mathbf{u}(0) = [1; 2]")
    each = (r"for j \in \{1, 2\}:", r"    \frac{du_j}{dt} = \sum_m A_{jm} u_m", "    u_j(0) = j")
    for lines in (whole, each):
        np.testing.assert_allclose(load(*given, *lines).evaluate("f", data | {"A": matrix}), expected, rtol=1e-8)


def test_each_example_may_have_its_own_and_times_may_be_a_vector():
    lines = (r"\dot{h}_i = -t_0 h_i", "h_i(0) = t_i", "t_0 = k", r"\mathbf{f}_i = h_i([1; 2; 3])")
    found = load(*HEAD, FEW, *lines).evaluate("f", {"t": T})
    np.testing.assert_allclose(found, np.outer(T, np.exp(-0.7 * np.arange(1, 4))), rtol=1e-8)


def test_a_dot_with_no_initial_value_is_part_of_a_name():
    model = load(*HEAD, r"u(z) = z^2", r"\dot{u} = 3 k", r"f = \dot{u} + u(2)")
    assert model.evaluate("f") == pytest.approx(6.1)


@pytest.mark.slow
def test_derivatives_of_both_orders_and_by_time():
    lines = (r"\dot{u} = -k u", "u(0) = 2", r"L = \sum_i u(t_i)", r"c = \frac{\partial^2 L}{\partial k^2}")
    model = compiled(*lines, "r_i = u'(t_i)")
    assert model.gradient("L", {"t": T})["k"] == pytest.approx(-T @ DECAY, rel=1e-8)
    assert model.evaluate("c", {"t": T}) == pytest.approx(T**2 @ DECAY, rel=1e-7)
    np.testing.assert_allclose(model.evaluate("r", {"t": T}), -0.7 * DECAY, rtol=1e-7)


def test_the_gradient_is_resolved_where_the_solution_stands_still():
    model = compiled(r"\dot{u} = -40 (u - k)", "u(0) = 0.7", "L = u(10)")
    assert model.gradient("L")["k"] == pytest.approx(1, rel=1e-6)


def test_a_rejected_step_leaves_no_nan_in_the_gradient():
    """The first attempt takes the root of a negative number. u is 1 / (1 + k t / 2)²."""
    model = compiled(r"\dot{u} = -k u \sqrt{u}", "u(0) = 1", "L = u(200)")
    assert model.gradient("L")["k"] == pytest.approx(-200 / 71**3, rel=1e-6)


def test_a_jump_is_crossed_but_no_derivative_moves_one():
    switched = r"\dot{u} = \begin{cases} 0 & t < %s \\ k & \text{otherwise} \end{cases}"
    assert compiled(switched % "1.1", "u(0) = 0", "L = u(3)").gradient("L")["k"] == pytest.approx(1.9, rel=1e-7)
    moved = compiled(switched % "k", "u(0) = 0", "L = u(3)")
    assert moved.evaluate("L") == pytest.approx(0.7 * 2.3, rel=1e-8)
    with pytest.raises(eqc.Failed, match="moves a jump"):
        moved.gradient("L")


@pytest.mark.parametrize(
    ("pulse", "area"),
    [
        (r"\mathbb{I}[t > 50] \mathbb{I}[t < 50.001]", 0.001),
        (r"e^{-10^6 (t - 37)^2}", np.sqrt(np.pi) / 1000),
        (r"\sum_{n=1}^{3} \mathbb{I}[|t - 21 n| < 0.001]", 0.006),
    ],
)
def test_no_step_passes_over_a_brief_pulse(pulse, area):
    assert compiled(rf"\dot{{u}} = {pulse}", "u(0) = 1", "L = u(100) - 1").evaluate("L") == pytest.approx(
        area, rel=1e-5
    )


def test_doses_at_named_times():
    doses = r"\dot{u} = \sum_{n=1}^{4} \mathbb{I}[24 n < t < 24 n + 0.01]"
    model = compiled(r"size \text{attempts} = 1024", doses, "u(0) = 0", "L = u(100)")
    assert model.evaluate("L") == pytest.approx(0.04, rel=1e-5)


def test_a_kink_has_a_first_derivative_and_refuses_a_second():
    lines = (r"\dot{u} = 1 + \max(0, u - k)", "u(0) = 0", "L = u(2)", r"c = \frac{\partial^2 L}{\partial k^2}")
    assert compiled(*lines[:3]).gradient("L")["k"] == pytest.approx(1 - np.exp(1.3), rel=1e-7)
    with pytest.raises(eqc.SpecError, match="with a kink"):
        compiled(*lines).evaluate("c")


def test_failures_name_the_equation():
    model = compiled(r"given a, b \in \mathbb{R}", r"\dot{u} = a u^2 - b (u - \cos t)", "u(0) = 1", "f_i = u(t_i)")
    for a, b, times, cause in [(1, 0, T, "blows up"), (0, 1e6, T, "too stiff"), (0, 1, T - 1, "before and after")]:
        with pytest.raises(eqc.Failed, match=cause) as caught:
            model.evaluate("f", {"t": times, "a": a, "b": b})
        assert r"\dot{u} = a u^2" in str(caught.value)


@pytest.mark.slow
def test_predators_and_prey_train_in_single_precision():
    times = np.linspace(0, 8, 20)
    truth = solve_ivp(
        lambda _, z: [z[0] * (1 - z[1]), z[1] * (0.8 * z[0] - 1)], (0, 8), [2, 1], t_eval=times, rtol=1e-10
    )
    lines = (r"\dot{x} = x - x y", r"\dot{y} = k x y - y", "x(0) = 2", "y(0) = 1", r"given o_i \in \mathbb{R}")
    model = compiled(*lines, r"minimize \frac{1}{I} \sum_i (y(t_i) - o_i)^2 with SGD[0.05]", dtype="float32")
    model.fit({"t": times, "o": truth.y[1]}, steps=200)
    assert model.params["k"] == pytest.approx(0.8, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\frac{du}{dt} = -u", "lacks an initial value"),
        (r"\dot{u} = -u", "add its initial value"),
        (r"\ddot{u} = -u ; u(0) = 1", "lacks an initial value"),
        (r"\dot{u} = -u(t - 1) ; u(0) = 1", "at another time"),
        (r"\dot{u} = u(0) - u ; u(0) = 1", "at another time"),
        (r"\dot{u} = g(t - 1) ; g(s) = u(s) ; u(0) = 1", "present time"),
        (r"\dot{u} = v ; \dot{v} = u ; u(0) = 1 ; v(1) = 1", "at one time"),
        (r"\dot{u} = \frac{dv}{dt} ; \dot{v} = u ; u(0) = 1 ; v(0) = 1", "differentiated only by"),
        (r"\dot{u} = \mathbb{I}[t - \lfloor t \rfloor > 0.999] ; u(0) = 0", "pass over a pulse"),
        (r"\dot{u} = t_i ; u(0) = 1", "could be the time"),
        (r"\dot{u} = u ; u(0) = 1 ; u(0) = 2", "already"),
        (r"\dot{u} = [u; u] ; u(0) = 1", "starts as a scalar"),
        (r"\dot{u} = u ; u(0) = u(1)", "calls itself"),
        (r"\dot{u} = u ; u(0) = 1 ; a = \int_0^1 u(s) \, ds", "in an integral"),
    ],
)
def test_refusals(text, cause):
    assert cause in str(refusal(*HEAD, *text.split(" ; "), "f = u(1)"))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"\dot{u} = -k u ; u(0) = a ; claim u(t) = a e^{-k t}", "proved"),
        (r"\dot{u} = -k u ; u(0) = a ; claim u(t) = e^{-k t}", "refuted"),
        (r"\dot{u} = -k u ; u(0) = a ; claim u(t) = a e^{k t}", "refuted"),
        (r"\dot{u} = -k u ; u(0) = a ; g = a e^{-k t} ; claim g = u(t)", "proved"),
        (r"\dot{u} = u (1 - u) ; u(0) = 1/2 ; claim u(t) = \frac{1}{1 + e^{-t}}", "proved"),
        (r"\dot{u} = -u^3 ; u(0) = 1 ; assume t > 0 ; claim u(t) = 1 / \sqrt{1 + 2 t}", "proved"),
        (r"\ddot{u} = -k^2 u ; u(0) = a ; u'(0) = 0 ; claim u(t) = a \cos(k t)", "proved"),
        (r"\ddot{u} = -u ; u(0) = 1 ; u'(0) = 0 ; claim u(t) = \cos t + \sin t", "refuted"),
        (r"\dot{u} = v ; \dot{v} = -u ; u(0) = 0 ; v(0) = 1 ; claim u(t) = \sin t, v(t) = \cos t", "proved"),
        (r"\dot{u} = v ; \dot{v} = -u ; u(0) = 0 ; v(0) = 1 ; claim u(t) = \sin t", "unknown"),
        (r"\dot{u} = 1 ; u(0) = 0 ; claim u(t) = \arctan(\tan t)", "unknown"),
        (r"\dot{u} = 1 ; u(0) = 0 ; claim u(t) = t - \lfloor t \rfloor", "unknown"),
        (r"\dot{u} = \max(1, 2 - t) ; u(0) = 0 ; assume t > 1 ; claim u(t) = t", "refuted"),
        (r"\dot{u} = 1 ; u(0) = 0 ; claim u(t) > 0", "unknown"),
        (r"\dot{u} = -u^2 ; u(0) = 1 ; claim u(t) = 1 / t", "unknown"),
        (r"\dot{u} = -u^2 ; u(a) = 1 ; claim u(t) = 1 / (t - a)", "unknown"),
        (r"claim 1 / (a - a) = 1", "unknown"),
    ],
)
def test_a_claim_says_that_a_formula_solves_it(tmp_path, text, verdict):
    (path := tmp_path / "claims.eq").write_text("\n".join([r"given t, k, a \in \mathbb{R}", *text.split(" ; ")]))
    assert [found.verdict for found in eqc.verify(path)] == [verdict]
