"""The options that several commands share."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eqc.runtime.errors import UsageError

if TYPE_CHECKING:
    from eqc.runtime.data.sources import Reading
    from eqc.runtime.session import Session


@dataclass(frozen=True)
class Common:
    spec: str | None
    settings: Sequence[str]
    data: str | None
    bindings: Sequence[str]
    backend: str
    dtype: str | None
    seed: int | None
    encoding: str | None = None
    drops_missing: bool = False
    weights: str | None = None

    @property
    def reading(self) -> Reading:
        from eqc.runtime.data.sources import Reading

        return Reading(pairs(self.bindings, "NAME=COLUMNS"), self.encoding, bool(self.drops_missing))

    @property
    def weight_files(self) -> list[str]:
        """Those on this computer that --weights names."""
        if self.weights is None or not os.path.exists(self.weights):
            return []
        from eqc.runtime.pretrained.files import tensor_files

        return list(map(str, tensor_files(Path(self.weights), self.weights)))

    def open(self) -> Session:
        from eqc.runtime.model import open_session

        if self.spec is None:
            raise UsageError("name a spec, or a checkpoint to resume")
        session = open_session(self.spec, parse_settings(self.settings), self.dtype, self.backend, self.seed)
        if self.weights is not None:
            from eqc.runtime.pretrained.loading import load_weights

            load_weights(session, self.weights)
        return warned(session)


def warned(session: Session) -> Session:
    for warning in session.manifest.warnings:
        print(warning, file=sys.stderr)
    return session


def pairs(options: Iterable[str], form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, sign, value in (map(str.strip, option.partition("=")) for option in options):
        if not (name and sign and value):
            raise UsageError(f"{name}{sign}{value} is not of the form {form}")
        if found.setdefault(name, value) != value:
            raise UsageError(f"{name} is given twice, as {found[name]} and as {value}")
    return found


def parse_settings(options: Iterable[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, text in pairs(options, "NAME=VALUE").items():
        try:
            if "," in text or text[0] in "([":
                found[name] = [int(part) for part in text.strip("()[]").rstrip(", ").split(",")]
            else:
                found[name] = (
                    int(text) if re.fullmatch(r"[+-]?\d+", text) else float(Fraction(text) if "/" in text else text)
                )
        except (ValueError, ZeroDivisionError):
            raise UsageError(f"{name} cannot be set to {text}", "write a number, or a list such as 40,100,10") from None
    return found


def require_writable(path: Path | None, *inputs: str | None) -> None:
    """Before the work, so that none is lost, and no input is."""
    if path and (path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK)):
        raise UsageError(f"cannot write {path}: it is a folder, or its folder is missing or read-only")
    files = (part for name in filter(None, inputs) for part in (name, name.rpartition(":")[0]) if os.path.isfile(part))
    if path and path.exists() and any(map(path.samefile, files)):
        raise UsageError(f"{path} is read by this command, so it cannot be written too", "choose another name")
