"""What a step is given in an environment is what happened there."""

import itertools
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import eqc
from support.recording import Recorded, Recorder

COPIES = r"""size D, A
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
random u_i \in [A] \sim \operatorname{Categorical}(\operatorname{softmax}[W x_i])
param W \in \mathbb{R}^{A \times D}
train with policy = u
given s_{it}, s'_{it} \in \mathbb{R}^D, a_{it} \in [A], r_{it} \in \mathbb{R} \quad t \in [T]
given \mathrm{terminated}_{it}, \mathrm{truncated}_{it} \in \{0, 1\} \quad t \in [T]
state y \in \mathbb{R}^6 = 0
update:
    y \leftarrow y + \sum_i \sum_t t \cdot [s_{t1}; a_t - 1; r_t; s'_{t1}; \mathrm{terminated}_t; \mathrm{truncated}_t]
"""
ONE = r"""size S, A
given s \in [S], r \in \mathbb{R}
random a \in [A] \sim \operatorname{Uniform}
state n \in \mathbb{R}^{S \times A} = 0
update:
    n_{sa} \leftarrow n_{sa} + 1
"""
PAIRS = r"""size N
given s \in [N]^2
state n \in \mathbb{R}^{2 \times N} = 0
update:
    n_{kc} \leftarrow n_{kc} + \delta_{c s_k}

"""


def loaded(text, backend="numpy", **options):
    return eqc.loads(text, backend=backend, dtype="float64", **options)


def weighted(stretch):
    return sum(t * np.array([np.ravel(part)[0] for part in move]) for t, move in enumerate(stretch, 1))


def episodes(moves):
    ends = [t for t, move in enumerate(moves, 1) if move.terminated or move.truncated]
    return [moves[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def test_a_fixed_length_gathers_that_many_moves_across_episodes():
    model, recorder = loaded(f"size T = 7\n{COPIES}"), Recorder("CartPole-v1", max_episode_steps=12)
    history = model.fit(steps=4, batch_size=3, environment=recorder)
    assert list(map(len, recorder.diaries)) == [28] * 3
    expected = sum(weighted(moves[k : k + 7]) for moves in recorder.diaries for k in range(0, 28, 7))
    np.testing.assert_allclose(model.params["y"], expected)
    assert sorted(history["return"]) == sorted(len(own) for moves in recorder.diaries for own in episodes(moves))


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_an_open_length_gathers_an_episode_for_each_example(backend):
    model, recorder = loaded(f"size T\n{COPIES}", backend), Recorder("CartPole-v1", max_episode_steps=20)
    model.fit(steps=2, batch_size=5, environment=recorder)
    played = [own for moves in recorder.diaries for own in episodes(moves)]
    assert len(played) == 10 and len(set(map(len, played))) > 2
    np.testing.assert_allclose(model.params["y"], sum(map(weighted, played)))


def test_a_random_action_is_the_one_that_was_taken_and_the_seed_fixes_the_run(tmp_path):
    def visits(seed):
        model, recorder = loaded(ONE, seed=seed), Recorder("FrozenLake-v1")
        model.fit(steps=20, environment=recorder)
        model.save(tmp_path / "run.safetensors")
        model = eqc.load(tmp_path / "run.safetensors", backend="numpy")
        model.fit(steps=20, environment=recorder)
        counts = np.zeros((16, 4))
        for move in (move for moves in recorder.diaries for move in moves):
            counts[move.s, move.a] += 1
        np.testing.assert_array_equal(model.params["n"], counts)
        return counts.tolist()

    assert visits(0) == visits(0) != visits(1)


def test_a_continuous_action_is_clipped_for_the_environment_only():
    recorder = Recorder("Pendulum-v1")
    model = loaded(r"""given s \in \mathbb{R}^3
random a \in \mathbb{R}^1 \sim \mathcal{N}(s_1 + 10, 1)
state y \in \mathbb{R}^1
update:
    y \leftarrow a""")
    model.fit(steps=1, environment=recorder)
    (move,) = recorder.diaries[0]
    assert move.a == [2] and model.params["y"] > 4


def test_the_table_of_moves_leaves_out_those_that_end_an_episode():
    model = eqc.load("planning:value", set={"gamma": 1.0}, backend="numpy")
    model.fit(steps=20, environment="CliffWalking-v1")
    assert model.params["v"][36] == -13


class Scripted(gymnasium.Env):
    """It shows these observations in turn, whatever is done."""

    def __init__(self, sees, does, *observations):
        self.observation_space, self.action_space, self.observations = sees, does, observations

    def reset(self, **_):
        self.coming = itertools.cycle(self.observations)
        return next(self.coming), {}

    def step(self, action):
        assert action in self.action_space
        return next(self.coming), 1.0, False, False, {}


def test_an_observation_keeps_its_fraction_after_a_whole_first_one():
    model = loaded(r"""given s \in \mathbb{R}^1
random a \in [2] \sim \operatorname{Uniform}
state y \in \mathbb{R}^1 = 0
update:
    y \leftarrow y + s""")
    model.fit(steps=2, environment=lambda: Scripted(spaces.Box(0, 1, (1,)), spaces.Discrete(2), [0], [0.7]))
    assert model.params["y"] == [0.7]


def test_each_entry_of_a_multi_discrete_space_counts_from_its_own_start():
    space = spaces.MultiDiscrete([2, 3], start=[-1, 5])
    made = Recorded(Scripted(space, space, [0, 5], [-1, 7]))
    model = loaded(PAIRS + "a = s")
    model.fit(steps=3, environment=iter([Scripted(space, space), made]).__next__)
    assert [move.a.tolist() for move in made.moves] == [[0, 5], [-1, 7], [0, 5]]
    assert model.params["n"].tolist() == [[1, 2, 0], [2, 0, 1]]
    with pytest.raises(eqc.DataError, match=r"action \[2.? 0.?\] is not one of the environment's 2 × 3"):
        loaded(PAIRS + "a = [s_2 - 1; s_1 - 1]").fit(steps=2, environment=lambda: Scripted(space, space, [-1, 7]))


def test_a_table_is_read_from_the_start_of_its_spaces():
    def corridor():
        made = Scripted(spaces.Discrete(3, start=-1), spaces.Discrete(2, start=4), -1)
        made.P = {s: {4: [(1.0, s, -9.0, True)], 5: [(1.0, s + 1, s + 2.0, s == 1)]} for s in (-1, 0, 1)}
        return wrappers.RecordEpisodeStatistics(made)

    model = eqc.load("planning:value", set={"gamma": 1.0}, backend="numpy")
    model.fit(steps=5, environment=corridor)
    assert model.params["v"].tolist() == [6, 5, 3]


def test_a_table_is_not_read_past_a_wrapper_that_changes_rewards():
    model = eqc.load("planning:value", backend="numpy")
    with pytest.raises(eqc.DataError, match="TransformReward may change"):
        model.fit(steps=1, environment=lambda: wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs))


def test_a_time_limit_round_an_environment_without_an_id_bounds_its_episodes():
    def limited():
        return wrappers.TimeLimit(Scripted(spaces.Box(0, 1, (2,)), spaces.Discrete(2), [0, 1]), 3)

    assert loaded(f"size T\n{COPIES}").fit(steps=1, batch_size=2, environment=limited)["return"] == [3, 3]


@pytest.mark.parametrize(
    ("spec", "options", "words"),
    [
        (ONE, {"environment": "FrozenLak-v1"}, "FrozenLake"),
        (ONE, {"environment": gymnasium.make("FrozenLake-v1")}, "a function that makes one"),
        (ONE, {"environment": lambda: 3}, "must return a gymnasium.Env"),
        (ONE, {"environment": "Blackjack-v1"}, "not arrays"),
        (ONE, {"environment": "CartPole-v1"}, "s must have the shape of a member of Box"),
        (ONE, {"batch_size": 2}, "only one copy"),
        (ONE, {"steps": None, "epochs": 1}, "does not go with epochs"),
        (ONE, {"data": {"s": 0}}, "comes from the environment"),
        (ONE.replace("S, A", "S, A = 3"), {}, "A must be 4, and is 3"),
        (ONE.replace("[A] ", "[3] ").replace("times A", "times 3"), {}, "declare it in"),
        (ONE.replace("random a", "given a").replace(r"\sim \operatorname{Uniform}", ""), {}, "cannot choose an action"),
        (ONE + "train with environment = os:Any-v0", {"environment": None}, "would import a module"),
        (ONE + "train with policy = b\nb = a\nupdate:\n    n \\leftarrow b n", {}, "would choose b anew"),
        (ONE + "train with policy = b\nb = s + 4", {}, "not one of the environment's 4"),
        (ONE + "train with policy = b\nb = s + r", {}, "it reads s, r"),
        (f"size T\n{COPIES}", {"environment": lambda: gymnasium.make("CartPole-v1").unwrapped}, "sets no limit"),
    ],
    ids=range(16),
)
def test_what_does_not_fit_is_refused(spec, options, words):
    with pytest.raises(eqc.Error, match=words):
        loaded(spec).fit(**{"steps": 1, "environment": "FrozenLake-v1", **options})


def test_without_gymnasium_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(eqc.UsageError, match=r"eqc\[rl\]"):
        loaded(ONE).fit(steps=1, environment="FrozenLake-v1")
