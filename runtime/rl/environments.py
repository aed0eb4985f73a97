"""Gymnasium environments, as arrays: what one is known to do, and what happens in copies of it that are acted on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.manifest import Array

Environment = str | Callable[[], Any]
"""An id that Gymnasium knows, or a function that makes a new environment at each call."""

EXPERIENCE = ("s", "a", "r", "s_prime", "a_prime", "terminated", "truncated")
TABLES = ("P", "R")


def make(environment: Environment) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise UsageError("an environment needs Gymnasium", "install the extra eqc[rl]") from None
    if not (isinstance(environment, str) or callable(environment)):
        hint = 'for example: "CartPole-v1", or lambda: gymnasium.make("FrozenLake-v1", is_slippery=False)'
        raise UsageError("an environment is given by its id, or by a function that makes one", hint)
    try:
        made = gymnasium.make(environment) if isinstance(environment, str) else environment()
    except (gymnasium.error.Error, ImportError) as error:
        raise UsageError(f"cannot make the environment {environment}: {error}") from None
    if not isinstance(made, gymnasium.Env):
        raise UsageError(f"the function must return a gymnasium.Env, and returns {type(made).__name__}")
    for space in (made.observation_space, made.action_space):
        if space.shape is None:
            hint = "wrap the environment, as in gymnasium.wrappers.FlattenObservation"
            raise DataError(f"the members of {space} are not arrays", hint)
    return made


def counts(space: Any) -> Array | None:
    """How many classes each entry of a member has, if any. Here they count from 0, wherever they start."""
    from gymnasium.spaces import Discrete, MultiDiscrete

    if isinstance(space, Discrete):
        return np.asarray(space.n, np.int64)
    return np.asarray(space.nvec, np.int64) if isinstance(space, MultiDiscrete) else None


def start(space: Any) -> Array:
    """The member that is called 0 here."""
    return np.asarray(0 if counts(space) is None else space.start, np.int64)


def _layers(environment: Any) -> Iterator[Any]:
    """The wrappers from the outside in, and then what they wrap."""
    from gymnasium import Wrapper

    while isinstance(environment, Wrapper):
        yield environment
        environment = environment.env
    yield environment


def time_limit(environment: Any) -> int | None:
    """The most moves in an episode. Only an environment that was made from an id has a `spec`."""
    from gymnasium.wrappers import TimeLimit

    limits: list[int] = [layer._max_episode_steps for layer in _layers(environment) if isinstance(layer, TimeLimit)]
    stated: int | None = environment.spec and environment.spec.max_episode_steps
    return min(limits, default=stated)


def _table_of_moves(environment: Any) -> Any:
    """A table holds for the layer that has it, and through wrappers that are known to pass each move on as it is."""
    from gymnasium import Wrapper, wrappers

    layers = list(_layers(environment))
    owner = next((depth for depth, layer in enumerate(layers) if hasattr(layer, "P")), None)
    if owner is None:
        return None
    watchers = (
        *(Wrapper, wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.Autoreset),
        *(wrappers.RecordEpisodeStatistics, wrappers.RecordVideo, wrappers.RenderCollection, wrappers.HumanRendering),
    )
    for wrapper in (layer.__class__ for layer in layers[:owner]):
        if wrapper.step not in [watcher.step for watcher in watchers]:
            message = f"the wrapper {wrapper.__name__} may change moves or rewards, so the table inside it is not used"
            raise DataError(message, "give the wrapper a table P of its own, or give P and R as data")
    return layers[owner].P


def tables(environment: Any) -> dict[str, Array]:
    """`P[s, a, u]` is the chance of going on from u, and omits moves that end an episode. `R` is the mean reward."""
    spaces = environment.observation_space, environment.action_space
    if any(space.shape or counts(space) is None for space in spaces) or (known := _table_of_moves(environment)) is None:
        return {}
    states, actions = (range(int(space.start), int(space.start) + int(space.n)) for space in spaces)
    moves, rewards = np.zeros((len(states), len(actions), len(states))), np.zeros((len(states), len(actions)))
    for s, a in np.ndindex(rewards.shape):
        try:
            for chance, following, reward, ends in known[states[s]][actions[a]]:
                rewards[s, a] += chance * reward
                if not ends:
                    moves[s, a, states.index(int(following))] += chance
        except (LookupError, TypeError, ValueError):
            hint = f"it must list (probability, next state, reward, terminated), with states in {spaces[0]}"
            raise DataError(f"cannot read the environment's P[{states[s]}][{actions[a]}]", hint) from None
    return {"P": np.minimum(moves, 1), "R": rewards}


class VectorEnvironment:
    """Several environments side by side. An episode that ends is followed at once by a new one."""

    def __init__(self, environment: Environment, count: int, seed: Sequence[int]) -> None:
        self.environments = [make(environment) for _ in range(count)]
        if len(set(map(id, self.environments))) < count:
            raise UsageError("the function must make a new environment at each call")
        self._sees, self._does = self.environments[0].observation_space, self.environments[0].action_space
        self._first_seen, self._first_action, self._choices = start(self._sees), start(self._does), counts(self._does)
        seeds = np.random.SeedSequence(seed).generate_state(count).tolist()
        self.observations = np.array(
            [self._seen(own.reset(seed=own_seed)[0]) for own, own_seed in zip(self.environments, seeds, strict=True)]
        )
        self.earned = np.zeros(count)
        """In the episodes that are under way."""
        self.returns: list[float] = []
        """Of the episodes that have ended, in that order."""

    def _seen(self, observation: Any) -> Array:
        """In a type that holds every member of the space, whichever type this one came in."""
        seen, is_real = np.asarray(observation), self._sees.dtype.kind == "f"
        if seen.shape != self._sees.shape or not (is_real or seen.dtype.kind != "f" or _is_whole(seen)):
            raise DataError(f"the environment gave the observation {seen}, which is not in its space, {self._sees}")
        return seen.astype(np.float64 if is_real else np.int64) - self._first_seen

    def _taken(self, action: Array) -> Array:
        """As the environment counts it."""
        space = self._does
        if self._choices is not None and not (_is_whole(action) and np.all((action >= 0) & (action < self._choices))):
            choices = " × ".join(map(str, self._choices.flat))
            raise DataError(f"the action {action} is not one of the environment's {choices}, which count from 0")
        taken = np.clip(action, space.low, space.high) if hasattr(space, "low") else action + self._first_action
        if (
            self._choices is None
            and space.dtype.kind != "f"
            and not (_is_whole(taken) and taken.astype(space.dtype) in space)
        ):
            raise DataError(f"the action {action} is not in {space}")
        return taken.astype(space.dtype)

    def step(self, actions: Array, active: Array) -> dict[str, Array]:
        """The copies that are not `active` stand still, and their rows are only padding."""
        before, after = self.observations, self.observations.copy()
        self.observations = before.copy()
        rewards, terminated, truncated = np.zeros((3, len(before)))
        for copy in np.flatnonzero(active):
            environment, action = self.environments[copy], self._taken(actions[copy])
            observation, rewards[copy], terminated[copy], truncated[copy], _ = environment.step(action)
            after[copy] = self.observations[copy] = self._seen(observation)
            self.earned[copy] += rewards[copy]
            if terminated[copy] or truncated[copy]:
                self.returns.append(float(self.earned[copy]))
                self.observations[copy], self.earned[copy] = self._seen(environment.reset()[0]), 0
        ends = {"terminated": terminated, "truncated": truncated}
        return {"s": before, "a": actions, "r": rewards, "s_prime": after, **ends}

    def close(self) -> None:
        for environment in self.environments:
            environment.close()


def _is_whole(values: Array) -> bool:
    return bool(np.all(values == np.floor(values)))
