"""Environments that keep a diary, against which the tests replay what a spec should have learned."""

from typing import Any, NamedTuple

import gymnasium


class Move(NamedTuple):
    s: Any
    a: Any
    r: float
    s_prime: Any
    terminated: bool
    truncated: bool


class Recorded(gymnasium.Wrapper):
    def __init__(self, environment):
        super().__init__(environment)
        self.moves, self.seen = [], None

    def reset(self, **options):
        self.seen, info = super().reset(**options)
        return self.seen, info

    def step(self, action):
        result = super().step(action)
        self.moves.append(Move(self.seen, action, result[1], result[0], *result[2:4]))
        self.seen = result[0]
        return result


class Recorder:
    """Makes recorded environments."""

    def __init__(self, name, **options):
        self.name, self.options, self.made = name, options, []

    def __call__(self):
        self.made.append(Recorded(gymnasium.make(self.name, **self.options)))
        return self.made[-1]

    @property
    def diaries(self):
        """The moves in each copy that was acted on."""
        return [environment.moves for environment in self.made if environment.moves]
