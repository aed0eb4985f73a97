"""Early stopping: a number is looked at after each epoch, and the values that made it best are kept."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from eqc.compiler.ir.kinds import Role
from eqc.runtime import evaluation, feeding
from eqc.runtime.compilation import cache
from eqc.runtime.errors import DataError, Diverged, UsageError
from eqc.runtime.manifest import Array
from eqc.runtime.session import Direction, Session, StoppingState

_PATIENCE = 10
_SAME = 1e-4
"""The relative change in a figure that another back end or precision may cause."""
_CLEARLY = 0.01
"""The relative change in the objective that breaks a tie."""
_MOSTLY = 10
"""A figure has mostly risen if its rise is so many times its fall."""


class EarlyStopping:
    """During a run the session has the latest values. Before and after it has the best, and its search the latest."""

    def __init__(self, session: Session, trained_on: Mapping[str, Any], judged_on: Mapping[str, Any]) -> None:
        settings, names = session.manifest.settings, session.manifest.names
        self.session, self._trained_on, self._judged_on = session, trained_on, judged_on
        self.key = session.members(settings["stop-on"])[0]
        if names[self.key].examples or names[self.key].shape:
            raise UsageError(f"stop-on must name one number, and {self.key} is not")
        if "keep" in settings and settings["keep"] not in list(Direction):
            raise UsageError(f"keep must be least or greatest, and is {settings['keep']}")
        self.patience = int(settings.get("patience", _PATIENCE))
        sign = Direction(settings["keep"]).sign if "keep" in settings else self._polarity(self.key)
        self._is_assumed = not sign
        self.search = StoppingState(self.key, Direction.GREATEST if sign > 0 else Direction.LEAST)

    def _polarity(self, key: str) -> int:
        def find() -> int:
            from eqc.compiler.analysis.polarity import polarity

            return polarity(self.session.build.elaborated.program, key)

        return int(cache.disk_cached((self.session.key, "polarity", key), find))

    def _figure(self, values: dict[str, Array], data: Mapping[str, Any], key: str = "") -> float:
        """Each look makes the same draws, so that only the values differ."""
        session, key = self.session, key or self.key
        present, evaluations = session.values, session.progress.evaluations
        try:
            session.values, session.progress.evaluations = present | values, 0
            return float(evaluation.summary(session, [key], data)[key])
        finally:
            session.values, session.progress.evaluations = present, evaluations

    def begin(self) -> None:
        """An earlier search goes on if its best values still give its figure. Other data would change that."""
        session, earlier = self.session, self.session.search
        feeding.feed(session, feeding.needs_of(session, [self.key]), self._judged_on, self.key)
        if not session.progress.position.step:
            start = self._figure({}, self._trained_on) if self._is_assumed else math.nan
            self.search.start = start if math.isfinite(start) else None
            return
        self._consider()
        if earlier and earlier.is_like(self.search, _SAME):
            self.search, earlier.best = earlier, self.search.best
            session.values = session.values | earlier.latest

    def _consider(self) -> None:
        search, value = self.search, self._figure({}, self._judged_on)
        if math.isfinite(value) and (search.value is None or self._beats(value, search.value)):
            best, step = self._stored(), self.session.progress.position.step
            search.value, search.best, search.step, search.waited = value, best, step, 0
        else:
            search.waited += 1

    def _beats(self, value: float, best: float) -> bool:
        """A count such as an accuracy stands still while the model improves, so the objective breaks a tie."""
        objectives = self.session.manifest.objectives
        if value != best or len(objectives) != 1 or objectives[0] == self.key:
            return self.search.keep.sign * (value - best) > 0
        try:
            now, then = (self._figure(values, self._judged_on, objectives[0]) for values in ({}, self.search.best))
        except DataError:  # the held-out data need not have all that the objective reads
            return False
        return self._polarity(objectives[0]) * (now - then) > _CLEARLY * abs(then)

    def _stored(self) -> dict[str, Array]:
        values = self.session.values
        self.session.share(values)
        return {key: values[key] for key in self.session.manifest.having(Role.PARAM, Role.STATE) if key in values}

    def follow(self) -> None:
        """After each chunk of steps."""
        self.search.latest, self.session.search = self._stored(), self.search
        if not self.session.progress.position.row:
            self._consider()

    @property
    def has_lost_patience(self) -> bool:
        return self.search.waited >= self.patience

    def require_sense(self) -> None:
        """At the end of a run. Least is taken to be best only if training has not shown the opposite."""
        search = self.search
        if search.value is None and search.waited:
            raise Diverged(f"{self.key} was never finite, so it cannot choose where to stop")
        if self._is_assumed and search.start is not None and search.best:
            best, last = (self._figure(values, self._trained_on) for values in (search.best, search.latest))
            if last - search.start > _MOSTLY * max(0, search.start - best) and last > best:
                self.search = StoppingState(self.key, search.keep)
                message = f"training has raised {self.key} from {search.start:.6g} to {last:.6g}; is more of it better?"
                hints = (f"write train with stop-on = {self.key}, keep = {word}" for word in reversed(Direction))
                raise UsageError(message, *hints)

    def end(self, has_failed: bool) -> None:
        """A run that has failed or lost patience leaves nothing to go on from but the best values."""
        session, search = self.session, self.search
        if has_failed or self.has_lost_patience:
            search.latest, search.waited = {}, 0
        session.values, session.search = session.values | search.best, search if search.best else None
