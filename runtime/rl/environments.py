"""Gymnasium environments, as arrays: what one is known to do, and what happens in copies of it that are acted on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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


def classes(space: Any) -> int | None:
    """How many members a Discrete space has. Here they count from 0, wherever its own start."""
    from gymnasium.spaces import Discrete

    return int(space.n) if isinstance(space, Discrete) else None


def tables(environment: Any) -> dict[str, Array]:
    """`P[s, a, u]` is the chance of going on from u, and omits moves that end an episode. `R` is the mean reward."""
    counts = classes(environment.observation_space), classes(environment.action_space)
    known = getattr(environment.unwrapped, "P", None)
    if known is None or counts[0] is None or counts[1] is None:
        return {}
    moves, rewards = np.zeros((counts[0], counts[1], counts[0])), np.zeros((counts[0], counts[1]))
    for state, action in np.ndindex(rewards.shape):
        for chance, following, reward, ends in known[state][action]:
            moves[state, action, following] += 0 if ends else chance
            rewards[state, action] += chance * reward
    return {"P": np.minimum(moves, 1), "R": rewards}


class VectorEnvironment:
    """Several environments side by side. An episode that ends is followed at once by a new one."""

    def __init__(self, environment: Environment, count: int, seed: Sequence[int]) -> None:
        self.environments = [make(environment) for _ in range(count)]
        if len(set(map(id, self.environments))) < count:
            raise UsageError("the function must make a new environment at each call")
        self._sees, self._does = self.environments[0].observation_space, self.environments[0].action_space
        self._first = tuple(space.start if classes(space) else 0 for space in (self._sees, self._does))
        seeds = np.random.SeedSequence(seed).generate_state(count).tolist()
        self.observations = np.array(
            [self._seen(own.reset(seed=own_seed)[0]) for own, own_seed in zip(self.environments, seeds, strict=True)]
        )
        self.earned = np.zeros(count)
        """In the episodes that are under way."""
        self.returns: list[float] = []
        """Of the episodes that have ended, in that order."""

    def _seen(self, observation: Any) -> Array:
        return np.asarray(observation) - self._first[0]

    def step(self, actions: Array, active: Array) -> dict[str, Array]:
        """The copies that are not `active` stand still, and their rows are only padding."""
        before, after = self.observations, self.observations.copy()
        self.observations = before.copy()
        rewards, terminated, truncated = np.zeros((3, len(before)))
        if (count := classes(self._does)) and (strays := [x for x in actions.tolist() if x not in range(count)]):
            raise DataError(f"the action {strays[0]} is not one of the environment's {count}, which count from 0")
        taken = actions + self._first[1]
        taken = np.clip(taken, self._does.low, self._does.high) if hasattr(self._does, "low") else taken
        for copy in np.flatnonzero(active):
            environment, action = self.environments[copy], taken[copy].astype(self._does.dtype)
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
