"""Which columns or arrays each input takes: by its own name, by `--bind`, or as its checkpoint remembers."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Mapping, Sequence

from eqc.compiler.ir.kinds import Role
from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.session import Session


def spelled(session: Session, bindings: Mapping[str, str]) -> dict[str, str]:
    """Under the spec's own spelling of each input."""
    inputs, found = session.manifest.having(Role.GIVEN, Role.RANDOM), dict[str, str]()
    for word, columns in bindings.items():
        if not (key := _one(word, inputs)):
            session.members(word)
            raise UsageError(f"{word} is no input, so it cannot be bound", f"they are {', '.join(inputs)}")
        found[key] = columns
    return found


def mentioned(session: Session, bindings: Mapping[str, str]) -> set[str]:
    """The names that a header may be expected to have, in lower case."""
    bound = (part.strip() for binding in bindings.values() for part in [binding, *re.split("[,:]", binding)])
    known = (column for columns in session.progress.notes.get("columns", {}).values() for column in columns)
    return {name.casefold() for name in (*session.manifest.having(Role.GIVEN), *bound, *known)}


def columns(session: Session, key: str, binding: str | None, header: Sequence[str], is_table: bool) -> list[str]:
    """Empty if the input goes by its exact name. A pattern or a range keeps the order of its first use."""
    known: list[str] = session.progress.notes.get("columns", {}).get(key, [])
    if binding is None:
        again = list(filter(None, (_one(column, header) for column in known)))
        if known and len(again) == len(known):
            return again
        if key in header:
            return []
        namesakes = [name for name in session.manifest.names if name.casefold() == key.casefold()]
        is_plain = is_table and len(namesakes) == 1 and session.manifest.names[key].role == Role.GIVEN
        if is_plain and (own := _one(key, header)):
            return [own]
        if again:
            raise DataError(f"the data lacks the column {next(c for c in known if not _one(c, header))}, for {key}")
        return []
    parts = [binding] if _one(binding, header) else [part.strip() for part in binding.split(",")]
    found = [column for part in parts for column in _expanded(part, header)]
    order = [column.casefold() for column in known]
    if sorted(map(str.casefold, found)) == sorted(order) and not all(_one(part, header) for part in parts):
        found = [_one(column, found) for column in known]
    session.progress.notes.setdefault("columns", {})[key] = found
    return found


def _one(word: str, names: Sequence[str]) -> str:
    """The name that a word means, in any letter case; or nothing."""
    if word in names:
        return word
    alike = list(dict.fromkeys(name for name in names if name.casefold() == word.casefold()))
    if alike[1:]:
        raise DataError(f"{word} could be {' or '.join(alike)}", "write it in the same letter case, in --bind")
    return alike[0] if alike else ""


def _expanded(part: str, header: Sequence[str]) -> Sequence[str]:
    """A name, a range `first:last`, or a pattern such as `pixel*`."""
    if name := _one(part, header):
        return [name]
    first, last = (_one(end.strip(), header) for end in part.partition(":")[::2])
    if first and last and header.index(first) <= header.index(last):
        return header[header.index(first) : header.index(last) + 1]
    if matches := [column for column in header if fnmatch.fnmatchcase(column.casefold(), part.casefold())]:
        return matches
    hint = did_you_mean(part, header) or f"there are {', '.join(header[:20])}"
    raise DataError(f"there is no column or array {part}", hint)
