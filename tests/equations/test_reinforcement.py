"""Reinforcement learning in Gymnasium's environments. Each rule is replayed in NumPy, and then left to learn."""

import gymnasium
import numpy as np
import pytest
from scipy.special import log_softmax, softmax

import eqc
from support.library import close, normal, system
from support.recording import Recorder

FROZEN_LAKE_START = 0.542026


@pytest.mark.system("Policy / value iteration")
@pytest.mark.parametrize(("name", "steps"), [("value", 600), ("policy", 10)])
def test_dynamic_programming_finds_the_value_of_the_frozen_lake(name, steps):
    model = system(f"planning:{name}")
    model.fit(steps=steps)
    assert model.evaluate("start") == pytest.approx(FROZEN_LAKE_START, abs=5e-7)


@pytest.mark.system("Policy evaluation")
def test_policy_evaluation_solves_the_bellman_equation():
    moves, rewards = np.zeros((16, 16)), np.zeros(16)
    for state, actions in gymnasium.make("FrozenLake-v1").unwrapped.P.items():
        for chance, following, reward, _ in (outcome for outcomes in actions.values() for outcome in outcomes):
            moves[state, following] += chance / 4
            rewards[state] += chance * reward / 4
    model = system("planning:evaluation")
    model.fit()
    close(model.params["v"], np.linalg.solve(np.eye(16) - 0.99 * moves, rewards))


def walked(name, shape=(48, 4), data=None):
    """A table's values before and after 60 moves by the cliff, and those moves. Every seventh ends an episode."""
    model, recorder = system(f"tabular:{name}", alpha=0.3, gamma=0.9), Recorder("CliffWalking-v1", max_episode_steps=7)
    model.fit(data, steps=0, environment=recorder)
    model.params["q"] = normal(*shape)
    model.fit(data, steps=60, environment=recorder)
    return normal(*shape), model, recorder.diaries[-1]


@pytest.mark.system("Q-learning")
def test_q_learning_moves_towards_the_best_next_value():
    q, model, moves = walked("qlearning")
    for s, a, r, following, terminated, _ in moves:
        q[s, a] += 0.3 * (r + 0.9 * (not terminated) * q[following].max() - q[s, a])
    close(model.params["q"], q)


@pytest.mark.system("SARSA")
def test_sarsa_moves_towards_the_value_of_the_action_that_is_taken_next():
    model, recorder = system("tabular:sarsa", alpha=0.3, gamma=0.9, epsilon=0.9), Recorder("FrozenLake-v1")
    model.fit(steps=0, environment=recorder)
    model.params["q"] = q = normal(16, 4)
    model.fit(steps=60, environment=recorder)
    *moves, last = recorder.diaries[-1]
    for (s, a, r, following, terminated, _), after in zip(moves, [*moves[1:], last], strict=True):
        q[s, a] += 0.3 * (r + 0.9 * (not terminated) * q[following, after.a] - q[s, a])
    q[last.s, last.a] = model.params["q"][last.s, last.a]
    assert any(move.terminated for move in moves)
    close(model.params["q"], q)


@pytest.mark.system("Double Q-learning")
def test_double_q_learning_values_one_tables_choice_by_the_other():
    q, model, moves = walked("double", (2, 48, 4), {"j": 1})
    for s, a, r, following, terminated, _ in moves:
        q[1, s, a] += 0.3 * (r + 0.9 * (not terminated) * q[0, following, q[1, following].argmax()] - q[1, s, a])
    close(model.params["q"], q)


@pytest.mark.system("Boltzmann policy")
def test_the_boltzmann_policy_is_a_softmax_with_a_temperature():
    model = system("tabular:boltzmann", S=3, A=4, tau=0.5)
    model.params["q"] = normal(3, 4)
    close(model.evaluate("pi", {"s": 2}), softmax(normal(3, 4)[2] / 0.5))


@pytest.mark.system("Monte Carlo control")
def test_monte_carlo_control_averages_the_returns_that_follow_each_action():
    model = system("tabular:montecarlo", **{"lambda": 1.0, "gamma": 0.9})
    recorder = Recorder("CliffWalking-v1", max_episode_steps=9)
    model.fit(steps=1, batch_size=5, environment=recorder)
    totals, counts = np.ones((48, 4)), np.ones((48, 4))
    for moves in recorder.diaries:
        for t, move in enumerate(moves):
            totals[move.s, move.a] += sum(0.9**k * later.r for k, later in enumerate(moves[t:]))
            counts[move.s, move.a] += 1
    close(model.params["q"], totals / counts)


def randomised(model):
    for seed, (name, value) in enumerate(model.params.items()):
        if value.dtype.kind == "f":
            model.params[name] = normal(*value.shape, seed=seed)
    return dict(model.params)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("dqn", marks=pytest.mark.system("Fitted Q / DQN with target network")),
        pytest.param("double", marks=pytest.mark.system("Double DQN")),
    ],
)
def test_a_q_network_is_fitted_to_the_target_networks_values(name):
    model = system(f"qnetworks:{name}", D=2, A=3, H=4, M=6, B=5)
    p, rows = randomised(model), np.array([4, 0, 2, 2, 5])
    model.params["n"], model.params["actions"] = 6, np.array([0, 1, 2, 2, 1, 0])
    own = [p[key] for key in "UVWbcd"]
    parts = np.split(p["phi_minus"], np.cumsum([x.size for x in own])[:-1])
    target = [part.reshape(x.shape) for part, x in zip(parts, own, strict=True)]

    def q(x, u, v, w, b, c, d):
        return np.maximum(np.maximum(x @ u.T + b, 0) @ v.T + c, 0) @ w.T + d

    chosen = q(p["X_prime"], *(own if name == "double" else target)).argmax(1)
    y = p["rewards"] + p["discounts"] * q(p["X_prime"], *target)[range(6), chosen]
    errors = y - q(p["X"], *own)[range(6), model.params["actions"]]
    close(model.evaluate("L", {"u": rows}), np.mean(errors[rows] ** 2))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("reinforce", marks=pytest.mark.system("REINFORCE", "Discounted return, trajectory probability")),
        pytest.param("baseline", marks=pytest.mark.system("REINFORCE with baseline / control variate")),
        pytest.param("critic", marks=pytest.mark.system("Actor-critic")),
    ],
)
def test_a_policy_gradient_weights_each_log_probability_by_how_well_it_did(name):
    model = system(f"policies:{name}", D=2, A=3, H=4, gamma=0.9, **({} if name == "critic" else {"T": 4}))
    p, s, a, r = randomised(model), normal(4, 2), np.array([2, 0, 1, 1]), normal(4)
    logs = log_softmax(np.tanh(s @ p["U"].T + p["b"]) @ p["W"].T, axis=1)[range(4), a]

    def v(x):
        return np.maximum(x @ p["V"].T + p["c"], 0) @ p["w"] if "V" in p else 0

    if name == "critic":
        data = {"s": s, "a": a, "r": r, "s_prime": normal(4, 2, seed=1), "terminated": np.array([0, 1, 0, 0])}
        expected = np.mean(logs * (r + 0.9 * (1 - data["terminated"]) * v(data["s_prime"]) - v(s)))
    else:
        data = {"s": s[None], "a": a[None], "r": r[None]}
        expected = logs @ ([np.polyval(r[t:][::-1], 0.9) for t in range(4)] - np.asarray(v(s)))
    close(model.evaluate("J", data), expected)


def mean_return(name, act, episodes, longest=None):
    """In new episodes, side by side. `act` gives the actions for an array of observations."""
    world = gymnasium.make_vec(name, episodes, "sync", **({"max_episode_steps": longest} if longest else {}))
    seen, _ = world.reset(seed=1000)
    totals, going = np.zeros(episodes), np.ones(episodes, bool)
    while going.any():
        seen, rewards, terminated, truncated, _ = world.step(act(seen))
        totals += rewards * going
        going &= ~(terminated | truncated)
    return totals.mean()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("qlearning", -13), ("boltzmann", -13), ("sarsa", -17), ("double", -17)])
def test_a_table_learns_the_way_along_the_cliff(name, least):
    model = eqc.load(f"tabular:{name}")
    model.fit()
    q = model.params["q"].reshape(-1, 48, 4).sum(0)
    assert least <= mean_return("CliffWalking-v1", lambda s: q[s].argmax(1), 1, 100) <= -13


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "steps", "least"),
    [
        ("qnetworks:dqn", 4000, 100),
        ("qnetworks:double", 4000, 100),
        ("policies:critic", 1500, 50),
        ("policies:reinforce", 20, 50),
    ],
)
def test_a_network_improves_on_the_cart_and_pole(name, steps, least):
    """Acting at random earns 22."""
    returns = eqc.load(name).fit(steps=steps)["return"]
    assert np.mean(returns[:20]) < 40 and np.mean(returns[-10:]) > least


@pytest.mark.slow
def test_reinforce_with_a_baseline_solves_the_cart_and_pole():
    model = eqc.load("policies:baseline")
    model.fit()
    assert mean_return("CartPole-v1", lambda x: model.evaluate("greedy", {"x": x}), 100) >= 475
