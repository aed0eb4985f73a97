"""From `--data`, `--test` and `--bind` to arrays under a spec's own names."""

from __future__ import annotations

import fnmatch
import re
import zipfile
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np

from ..grammar.diagnostics import did_you_mean
from . import labels, text
from .arrays import Array, as_numbers, sizes_shown
from .datasets import DATASETS, built_in
from .errors import DataError, UsageError, hinted
from .graphs import from_edges
from .session import Session
from .tables import Table, decoded

_UNREADABLE = (
    OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, RuntimeError, OverflowError,
)  # fmt: skip
"""NumPy reads an array's header as Python, and zipfile raises RuntimeError for an encrypted or unknown method."""


@dataclass(frozen=True)
class Split:
    train: dict[str, Array]
    judged: dict[str, Array]
    """The training data as reports see it. For a text, its windows do not overlap."""
    test: dict[str, Array]


def read(
    session: Session, data: str | None, test: str | None = None, bindings: Mapping[str, str] | None = None
) -> Split:
    """This may set sizes in the session: a text sets the number of classes."""
    bindings = bindings or {}
    for key in bindings:
        session.members(key)
    bound = (part.strip() for binding in bindings.values() for part in re.split("[,:]", binding))
    wanted = {name.lower() for name in (*session.manifest.having("given"), *bound)}
    try:
        if data and _is_text(data):
            return _of_text(session, data, test)
        source = _open(data, wanted) if data else {}
        train = _matched(session, source, bindings, "")
        held = (
            _matched(session, _open(test, wanted), bindings, "")
            if test
            else _matched(session, source, bindings, "_test")
        )
    except _UNREADABLE as error:
        raise DataError(
            f"cannot read {getattr(error, 'filename', None) or data}: {getattr(error, 'strerror', None) or error}"
        ) from None
    if data and not train and session.manifest.having("given"):
        given, present = ", ".join(session.manifest.having("given")), ", ".join(list(source)[:20])
        raise DataError(hinted(f"{data} has none of {given}", f"it has {present}", "map them with --bind NAME=COLUMNS"))
    if test and not held:
        raise DataError(f"{test} has none of {', '.join(session.manifest.having('given'))}")
    train, held = (dict(labels.encoded(session, part)) for part in (train, held))
    whole = {key: array for key, array in train.items() if not session.manifest.names[key].examples}
    return Split(train, train, whole | held if held else {})


def default_data(session: Session, is_restored: bool) -> str | None:
    """What the spec's `train with` names. A checkpoint may come from anyone, so its spec cannot reach far."""
    data = session.manifest.settings.get("data")
    if is_restored and data and not Path(data).resolve().is_relative_to(Path.cwd().resolve()):
        message = f"the checkpoint's spec names {data}, which lies outside the working folder"
        raise UsageError(hinted(message, "to have it read, give it with --data"))
    return data


def held_out(session: Session, split: Split, fraction: float) -> Split:
    """The rows depend on the seed and on their number alone, so a resumed run holds out the same."""
    keys = [key for key in split.train if session.manifest.names[key].examples]
    if split.test or not keys:
        raise UsageError("--test-fraction needs data with a row for each example, and without a test set of its own")
    if len(counts := {len(split.train[key]) for key in keys}) > 1:
        raise DataError(f"{', '.join(keys)} must have one row for each example, and have {sorted(counts)}")
    count = counts.pop()
    if not 0 < fraction < 1 or not 0 < round(fraction * count) < count:
        raise UsageError(f"a test fraction of {fraction:g} leaves no row, of {count}, for the test or for training")
    is_held = np.random.RandomState(session.progress.seed % 2**32).permutation(count) < round(fraction * count)
    train, test = (split.train | {key: split.train[key][rows] for key in keys} for rows in (~is_held, is_held))
    return Split(train, train, test)


def _is_text(name: str) -> bool:
    return Path(name).is_file() and Path(name).suffix.lower() in (".txt", ".text", ".md", "")


def _open(name: str, wanted: Collection[str]) -> Mapping[str, Array]:
    path = Path(name)
    if path.is_dir() and name not in DATASETS:
        return _mapped(sorted(path.glob("*.npy")), name)
    if not path.is_file():
        if name in DATASETS:
            return built_in(name)
        hint = did_you_mean(name, DATASETS) or f"the built-in data sets are {', '.join(DATASETS)}"
        raise DataError(hinted(f"there is no file or data set {name}", hint))
    if path.suffix.lower() in (".csv", ".tsv"):
        return Table(path, wanted)
    if path.suffix.lower() == ".npy":
        return _mapped([path], name)
    if path.suffix.lower() != ".npz" or not zipfile.is_zipfile(path):
        raise DataError(f"{name} is not an .npz archive, an .npy array, a .csv or .tsv table, or a .txt text")
    archive: Mapping[str, Array] = np.load(path, allow_pickle=False)
    return archive


def _mapped(paths: list[Path], name: str) -> dict[str, Array]:
    """Each array has its file's name. Its rows stay on disk until they are used."""
    if not paths:
        raise DataError(f"there is no .npy file in {name}")
    return {path.stem: np.lib.format.open_memmap(path, "r") for path in paths}


def _matched(
    session: Session, source: Mapping[str, Array], bindings: Mapping[str, str], suffix: str
) -> dict[str, Array]:
    found = {}
    bindings = {**_in_other_case(session, source), **bindings} if isinstance(source, Table) else bindings
    for key in session.manifest.having("given", "random"):
        name = session.manifest.names[key]
        bound = _bound(session, key, bindings.get(key), list(source))
        columns = [column + suffix for column in bound or [key]]
        if all(column in source for column in columns):
            parts = [_column(source, column, name.values.is_class) for column in columns]
            axes = name.examples + len(name.axes if name.shape is None else name.shape)
            found[key] = parts[0]
            if parts[1:] or (isinstance(source, Table) and axes > 1 and bound):
                found[key] = np.column_stack(parts)
                fits = name.examples and name.shape and found[key].shape[1] == np.prod(name.shape)
                found[key] = found[key].reshape(-1, *name.shape) if fits and name.shape else found[key]
    return found | _graphs(session, source, found, suffix)


def _bound(session: Session, key: str, binding: str | None, header: list[str]) -> list[str]:
    """The columns that an input is bound to. A pattern or a range gives them in the order of their first use."""
    known: list[str] = session.progress.notes.get("columns", {}).get(key, [])
    if binding is None:
        return known * (key not in header and set(known) <= set(header))
    columns = _columns(binding, header)
    is_listed = binding in header or all(part.strip() in header for part in binding.split(","))
    columns = known if sorted(columns) == sorted(known) and not is_listed else columns
    session.progress.notes.setdefault("columns", {})[key] = columns
    return columns


def _column(source: Mapping[str, Array], column: str, may_be_text: bool) -> Array:
    array = source.classes(column) if may_be_text and isinstance(source, Table) else source[column]
    return array if may_be_text and getattr(array, "dtype", np.dtype(float)).kind in "OU" else as_numbers(column, array)


def _in_other_case(session: Session, table: Table) -> dict[str, str]:
    """A header may differ from an input's name in case, where that leaves one reading."""
    names = [name.lower() for name in session.manifest.names]
    alike = {key: [c for c in table if c.lower() == key.lower()] for key in session.manifest.having("given")}
    return {k: found[0] for k, found in alike.items() if len(found) == 1 == names.count(k.lower()) and k not in table}


def _graphs(session: Session, source: Mapping[str, Array], found: Mapping[str, Array], suffix: str) -> dict[str, Array]:
    """Those that are given as lists of edges."""
    manifest, graphs = session.manifest, {}
    for key in manifest.having("given"):
        name, listed = manifest.names[key], f"{key}_edges{suffix}"
        if name.values.kind == "Graph" and key not in found and listed in source:
            shapes = {other: array.shape for other, array in found.items() if manifest.names[other].shape is None}
            line, sizes = name.axes[-1], sizes_shown(manifest, shapes)
            nodes = (
                name.shape[-1]
                if name.shape
                else line[1] * sizes[line[0]] + line[2]
                if line and line[0] in sizes
                else None
            )
            graphs[key] = from_edges(listed, source[listed], nodes)
    return graphs


def _columns(binding: str, header: list[str]) -> list[str]:
    """Names, ranges `first:last` and patterns such as `pixel*`, between commas."""
    found = []
    for part in [binding] if binding in header else map(str.strip, binding.split(",")):
        first, _, last = part.partition(":")
        if part in header:
            found.append(part)
        elif first in header and last in header and header.index(first) <= header.index(last):
            found += header[header.index(first) : header.index(last) + 1]
        elif matches := [column for column in header if fnmatch.fnmatchcase(column, part)]:
            found += matches
        else:
            raise DataError(hinted(f"there is no column or array {part}", did_you_mean(part, header)))
    return found


def _of_text(session: Session, data: str, test: str | None) -> Split:
    """Without a test file, the last tenth is held out."""
    whole = decoded(Path(data)).replace("\r\n", "\n")
    train, held = (
        (whole, decoded(Path(test)).replace("\r\n", "\n"))
        if test
        else (whole[: len(whole) * 9 // 10], whole[len(whole) * 9 // 10 :])
    )
    if "vocabulary" not in session.progress.notes:
        session.progress.notes["vocabulary"] = "".join(sorted(set(train + held)))
        if (size := session.manifest.names[text.sequences(session.manifest)[0]].classes) and not session.values:
            session.set_default(size, len(session.progress.notes["vocabulary"]))
    tokens, others = (text.encoded(part, session.progress.notes["vocabulary"]) for part in (train, held))
    return Split(
        text.windows(session, tokens, True), text.windows(session, tokens, False), text.windows(session, others, False)
    )
