"""Training in an environment: before each step the spec's policy acts, and what happens is that step's data.

The declarations say how much is gathered (docs/environments.md). Nothing here knows what is learned from it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime import feeding
from eqc.runtime.backends.executor import Executor
from eqc.runtime.data import ragged, validation
from eqc.runtime.data.graphs import Inputs
from eqc.runtime.errors import DataError, Diverged, UsageError
from eqc.runtime.manifest import Array, RequestKind
from eqc.runtime.session import Session, Stream

from . import environments
from .environments import EXPERIENCE, TABLES, Environment, VectorEnvironment

LONGEST_TEST = 10_000
"""A test's episode is cut off here, as a fixed policy can go round in circles."""


def chosen(given: Environment | None, stored: str | None) -> Environment | None:
    """Gymnasium imports the module in `module:id`, and to open someone's spec or checkpoint must not do that."""
    if given is None and stored and ":" in stored:
        raise UsageError(f"the environment {stored} would import a module", "ask for it with --environment")
    return stored if given is None else given


def fitted(session: Session, environment: Environment, data: Mapping[str, Any]) -> dict[str, Any]:
    """Gives the open sizes the environment's values, and adds to `data` those of its tables that the spec declares."""
    settings, gathered = session.manifest.settings, _gathered(session)
    policies = [settings.get("policy", "a")] if gathered else []
    policies += [settings["test-policy"]] if "test-policy" in settings else []
    wanted = [key for key in TABLES if key in session.manifest.having(Role.GIVEN) and key not in data]
    with environments.make(environment) as made:
        tables = environments.tables(made) if wanted else {}
        for key in [
            *(key for key in gathered if key in ("s", "s_prime")),
            *(_observation(session, p) for p in policies),
        ]:
            _fit(session, key, made.observation_space)
        for key in [*(key for key in gathered if key in ("a", "a_prime")), *policies]:
            _fit(session, key, made.action_space)
    if wanted and not tables:
        raise DataError(f"the environment has no table of its moves, from which {wanted[0]} would come")
    return {**feeding.learn_sizes(session, {**data, **{key: tables[key] for key in wanted}})}


def _fit(session: Session, key: str, space: Any) -> None:
    name, counts = session.manifest.names[key], environments.counts(space)
    count = None if counts is None else int(counts.max())
    # An array of numbers from 0 reads the same as real numbers.
    needs_class = name.values.is_class or not space.shape or environments.start(space).any()
    fewer = name.values.hi is not None and not name.classes and name.values.hi + 1 != count
    if count and needs_class and name.role != Role.DEFINED and (fewer or not name.values.is_class):
        what = "its entries" if space.shape else "it"
        raise DataError(f"{key} is a member of {space}", f"declare {what} in [N], with a size N or with {count}")
    if len(name.axes) - name.family != len(space.shape):
        raise DataError(f"{key} must have the shape of a member of {space}")
    shown = {name.classes: count} if count and name.classes else {}
    for line, length in zip(name.axes[name.family :], space.shape, strict=True):
        shown |= {line[0]: length} if tuple(line[1:]) == (1, 0) else {}
    if new := {size: value for size, value in shown.items() if session.manifest.sizes[size] is None}:
        session.bind_sizes(new)
    for size, value in shown.items():
        if (own := session.manifest.sizes[size]) != value:
            raise DataError(f"{key} is a member of {space}, so {size} must be {value}, and is {own}")


def _gathered(session: Session) -> list[str]:
    """What a step reads of the experience. An action that is `random` is pinned to the one that was taken."""
    roles = {key: session.manifest.names[key].role for key in EXPERIENCE if key in session.manifest.step_needs}
    return [key for key, role in roles.items() if role == Role.GIVEN or (key, role) == ("a", Role.RANDOM)]


def _observation(session: Session, policy: str) -> str:
    """The one input of a policy that is not a table."""
    names, hint = session.manifest.names, "name a policy: train with policy = NAME"
    if policy not in names or names[policy].role not in (Role.RANDOM, Role.DEFINED):
        raise UsageError(f"{policy} is not drawn or defined, so it cannot choose an action", hint)
    read = [key for key in names[policy].needs if names[key].role == Role.GIVEN and key not in TABLES]
    if not read and "s" in names and names["s"].role == Role.GIVEN and not names["s"].family:
        return "s"
    if len(read) != 1 or names[read[0]].family or names[policy].family:
        found = f"it reads {', '.join(read) or 'none'}"
        raise UsageError(f"the policy {policy} must give one action for one `given` observation", found, hint)
    return read[0]


class Policy:
    """A name, evaluated at each copy's observation."""

    def __init__(self, session: Session, key: str, data: Mapping[str, Any], observations: Array) -> None:
        self.session, self.key, self.input = session, key, _observation(session, key)
        names, self.count = session.manifest.names, len(observations)
        if self.count > 1 and not (names[key].examples and names[self.input].examples):
            message = f"{key} or {self.input} has no example index, so there can be only one copy of the environment"
            raise UsageError(message, "leave out the batch size")
        needs = [need for need in names[key].needs if names[need].role != Role.RANDOM]
        given = {**{table: data[table] for table in TABLES if table in data}, self.input: self._laid(observations)}
        feed = feeding.feed(session, needs, given, f"the policy {key}")
        self.inputs, self._executor = feed.inputs, feed.start(RequestKind.EVALUATE, [key], None, self.count)

    def _laid(self, observations: Array) -> Array:
        return observations if self.session.manifest.names[self.input].examples else observations[0]

    def __call__(self, observations: Array) -> Array:
        session, names = self.session, self.session.manifest.names
        self.inputs[self.input] = validation.checked(
            self.input, names[self.input], self._laid(observations), session.dtype
        )
        self._executor.start(self.inputs, None, self.count)
        self._executor.advance(Position(session.progress.evaluations), session.seed(Stream.EVALUATION))
        session.progress.evaluations += 1
        actions = self._executor.outputs()[self.key]
        if not np.isfinite(actions).all():
            raise Diverged(f"training diverged: the action {self.key} is not finite")
        return session.as_kept(self.key, actions if names[self.key].examples else actions[None])


class Interaction:
    """The executor of a step, fed afresh before each. It has the part of an Executor's interface that training uses."""

    def __init__(self, session: Session, environment: Environment, data: Mapping[str, Any], count: int) -> None:
        """`data` has been through `fitted`."""
        self.session, self.keys, names = session, _gathered(session), session.manifest.names
        self._acting = session.manifest.settings.get("policy", "a")
        self._check(count, data)
        seed = session.seed(Stream.TRAINING), session.progress.position.step
        self.copies = VectorEnvironment(environment, count, seed)
        self.time = next((names[key].axes[0] for key in self.keys if names[key].family), ())
        self.episodic = bool(self.time) and (self.time[0] in session.found or self._length is None)
        if self.episodic:
            self._make_room()
        self.policy = Policy(session, self._acting, data, self.copies.observations)
        self._count, self._changed = count, dict[str, Array]()
        self._chosen: Array | None = None
        self.experience, self._used = self._gather(), False
        """What the latest step has learned from."""

    @property
    def _length(self) -> Any:
        return self.session.manifest.sizes[self.time[0]] if self.time else 1

    def _check(self, count: int, data: Mapping[str, Any]) -> None:
        names = self.session.manifest.names
        if twice := [key for key in self.keys if key in data]:
            raise DataError(f"{twice[0]} comes from the environment, and cannot be in the data too")
        if self._acting in self.session.manifest.stepped and self._acting not in self.keys:
            hint = "read the action that was taken from a `given` a, or call the policy a and make it `random`"
            raise UsageError(f"a training step would choose {self._acting} anew", hint)
        declared = (names[key] for key in self.keys)
        layouts: set[tuple[Any, ...]] = {
            (name.examples, name.family, *map(tuple, name.axes[: name.family])) for name in declared
        }
        (examples, family, *time), *others = layouts
        if others or examples > 1 or family > 1 or (time and time[0][1:] != (1, 0)):
            hint = "give each the example index or none, and a time t in {1, ..., T} or none"
            raise DataError(f"{', '.join(self.keys)} must all have the same indices", hint)
        if count > 1 and not examples:
            message = f"{self.keys[0]} has no example index, so there can be only one copy of the environment"
            raise UsageError(message, "leave out the batch size")

    def _make_room(self) -> None:
        """For the longest episode, so that one compiled step does for all."""
        size, limit = self.time[0], environments.time_limit(self.copies.environments[0])
        if not self.session.manifest.names[self.keys[0]].examples:
            raise DataError(f"{size} is the length of each example's episode, but {self.keys[0]} has no example index")
        if not limit:
            hints = f"give {size} a value, to gather that many moves", "or wrap the environment in a TimeLimit"
            raise DataError(f"{size} is the length of an episode, and the environment sets no limit", *hints)
        self.session.bind_sizes({size: limit})

    def _gather(self) -> dict[str, Array]:
        copies, moves = self.copies, list[dict[str, Array]]()
        active, lengths = np.ones(len(copies.observations), bool), np.zeros(len(copies.observations), np.int64)
        while len(moves) < self._length and active.any():
            move = copies.step(self.policy(copies.observations) if self._chosen is None else self._chosen, active)
            ended = np.logical_or(move["terminated"], move["truncated"])
            if "a_prime" in self.keys:  # it is the next move's action too, unless that starts a new episode
                move["a_prime"] = self.policy(move["s_prime"])
                self._chosen = move["a_prime"].copy()
                if ended.any():
                    self._chosen[ended] = self.policy(copies.observations)[ended]
            moves.append(move)
            lengths += active
            if self.episodic:
                active &= ~ended
        # The last move is repeated, which keeps the padding inside the declared set.
        times, rows = np.minimum(np.arange(self._length), lengths[:, None] - 1), np.arange(len(lengths))[:, None]
        found = {self.time[0] + ragged.SUFFIX: lengths} if self.episodic else {}
        for key in self.keys:
            name, array = self.session.manifest.names[key], np.array([move[key] for move in moves])[times, rows]
            array = array[slice(None) if name.examples else 0, slice(None) if name.family else 0]
            found[key] = validation.checked(key, name, np.asarray(array), self.session.dtype)
        return found

    def driving(self, executor: Executor, inputs: Mapping[str, Array], unbounded: Collection[str]) -> Interaction:
        """`executor` is the step's. The states in `unbounded` may be infinite."""
        self._executor, self._unbounded = executor, unbounded
        self.start(inputs)
        return self

    def start(self, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1) -> None:
        self._inputs = Inputs(inputs)
        self.policy.inputs.update({key: inputs[key] for key in self.session.values if key in inputs})

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        """It stops early after a step that gives what is not finite, and keeps that step's `last_inputs`."""
        losses = list[float]()
        while len(losses) < steps and all(map(math.isfinite, losses[-1:])):
            if self._used:
                self.experience = self._gather()
            self.last_inputs = Inputs(self._inputs | self.experience)
            self._executor.start(self.last_inputs, None, self._count)
            losses += list(self._executor.advance(position, seed))
            self._changed, self._used = self._executor.changed(), True
            for inputs in (self._inputs, self.policy.inputs):
                inputs.update(self._changed)
            if self.session.broken(self._changed, self.last_inputs, self._unbounded):
                break
        return np.array(losses)

    def finite(self) -> list[str]:
        return []

    def changed(self) -> dict[str, Array]:
        return self._changed


def begin(session: Session, environment: Environment, data: Mapping[str, Any], count: int) -> Interaction | None:
    """None if a step reads nothing that takes acting."""
    return Interaction(session, environment, data, count) if _gathered(session) else None


def tested(session: Session, environment: Environment, data: Mapping[str, Any], episodes: int) -> list[float]:
    """The returns of the spec's `test-policy` in new episodes, from which nothing is learned."""
    key, returns = session.manifest.settings["test-policy"], list[float]()
    count = episodes if session.manifest.names[key].examples else 1
    seed = session.seed(Stream.EVALUATION), session.progress.position.step
    with closing(VectorEnvironment(environment, count, seed)) as copies:
        policy = Policy(session, key, data, copies.observations)
        while len(returns) < episodes:
            active = np.ones(count, bool)
            for _ in range(LONGEST_TEST):
                move = copies.step(policy(copies.observations), active)
                if not (active := active & ~np.logical_or(move["terminated"], move["truncated"])).any():
                    break
            returns = [*copies.returns, *copies.earned[active].tolist()]
            if active.any():
                break
    return returns
