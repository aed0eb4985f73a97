"""From `--data`, `--test` and `--bind` to arrays under a spec's own names."""

from __future__ import annotations

import math
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from eqc.compiler.ir.kinds import Role, SetKind
from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime.backends.select import thread_count
from eqc.runtime.errors import DataError, UsageError
from eqc.runtime.manifest import Array
from eqc.runtime.session import Session

from . import binding, decoding, images, labels, text
from .datasets import DATASETS, built_in
from .graphs import from_edges
from .validation import as_numbers, sizes_shown

if TYPE_CHECKING:
    from eqc.runtime.data.tables.columns import Table

TEST = "the test set's "
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".parquet", *_WORKBOOKS)
_BLOCK = 1 << 20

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
    remarks: Sequence[str] = ()
    """On the rows that were left out."""


@dataclass(frozen=True)
class Reading:
    bindings: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    drops_missing: bool = False
    only: Collection[str] | None = None
    """The inputs that are needed, if not all are."""


def read(session: Session, data: str | None, test: str | None = None, reading: Reading | None = None) -> Split:
    """This may set sizes in the session: a text sets the number of classes."""
    reading, remarks = reading or Reading(), list[str]()
    reading = replace(reading, bindings=binding.spelled(session, reading.bindings))
    given, file = session.manifest.having(Role.GIVEN), data
    try:
        if data and _is_text(data):
            return _of_text(session, data, test, reading.encoding)
        suffixes = ["", "_test"] if not test and reading.only is None else [""]
        present, parts = _taken(session, data, reading, suffixes, remarks) if data else ([], [{}])
        parts += _taken(session, file := test, reading, [""], remarks)[1] if test else [{}]
        train, held = parts[:2]
    except _UNREADABLE as error:
        raise DataError(
            f"cannot read {getattr(error, 'filename', None) or file}: {getattr(error, 'strerror', None) or error}"
        ) from None
    needed = [key for key in given if reading.only is None or key in reading.only]
    if data and not train and needed:
        hints = f"it has {', '.join(present[:20])}", "map them with --bind NAME=COLUMNS"
        raise DataError(f"{data} has none of {', '.join(needed)}", *hints)
    if test and not held:
        raise DataError(f"{test} has none of {', '.join(given)}")
    train, held = (dict(labels.encoded(session, part)) for part in (train, held))
    common = {key: array for key, array in train.items() if not session.manifest.names[key].examples}
    return Split(train, train, common | held if held else {}, remarks)


def default_data(session: Session, is_restored: bool) -> str | None:
    """What the spec's `train with` names. A checkpoint may come from anyone, so its spec cannot reach far."""
    data = session.manifest.settings.get("data")
    if is_restored and data and not is_near(data):
        message = f"the checkpoint's spec names {data}, which lies outside the working folder"
        raise UsageError(message, "to have it read, give it with --data")
    return data


def is_near(name: str) -> bool:
    return Path(name).resolve().is_relative_to(Path.cwd().resolve())


def digests(split: Split) -> dict[str, str]:
    """Each array's shape and checksum, whatever kind of file it came from."""
    arrays = split.judged | {TEST + key: array for key, array in split.test.items()}
    return {key: _digest(array) for key, array in arrays.items()}


def _digest(array: Array) -> str:
    if isinstance(array, list):  # of tokenised texts
        return _digest(np.concatenate([list(map(len, array)), *array]))
    rows, checksum = np.column_stack(array.nonzero()) if hasattr(array, "toarray") else np.atleast_1d(array), 0
    step = max(1, _BLOCK // max(1, rows[:1].size))
    for first in range(0, len(rows), step):
        checksum = zlib.crc32(np.ascontiguousarray(rows[first : first + step], "<f8").data, checksum)
    return f"{'x'.join(map(str, array.shape))}:{checksum:08x}"


def held_out(session: Session, split: Split, fraction: float, seed: int) -> Split:
    """The rows depend on the seed and on their number alone, so a resumed run holds out the same."""
    keys = [key for key in split.train if session.manifest.names[key].examples]
    if split.test or not keys:
        raise UsageError("--test-fraction needs data with a row for each example, and without a test set of its own")
    if len(counts := {len(split.train[key]) for key in keys}) > 1:
        raise DataError(f"{', '.join(keys)} must have one row for each example, and have {sorted(counts)}")
    count = counts.pop()
    if not 0 < fraction < 1 or not 0 < round(fraction * count) < count:
        raise UsageError(f"a test fraction of {fraction:g} leaves no row, of {count}, for the test or for training")
    is_held = np.random.RandomState(int(seed) % 2**32).permutation(count) < round(fraction * count)
    train, test = (split.train | {key: _rows(split.train[key], rows) for key in keys} for rows in (~is_held, is_held))
    return Split(train, train, test)


def _rows(array: Array, chosen: Array) -> Array:
    return list(compress(array, chosen)) if isinstance(array, list) else array[chosen]


def _is_text(name: str) -> bool:
    return Path(name).is_file() and Path(name).suffix.lower() in (".txt", ".text", ".md", "")


def _taken(
    session: Session, name: str, reading: Reading, suffixes: Sequence[str], remarks: list[str]
) -> tuple[list[str], list[dict[str, Array]]]:
    """The names in a file, and its inputs under each suffix."""
    pictures = [] if name in DATASETS else images.files_in(name)
    wanted = binding.mentioned(session, reading.bindings)
    source = images.read(session, pictures) if pictures else _open(name, wanted, reading.encoding)
    found = list(source), [_matched(session, source, reading, suffix, remarks) for suffix in suffixes]
    if _is_table(source):
        source.close()
    return found


def _open(name: str, wanted: Collection[str], encoding: str | None) -> Mapping[str, Array]:
    file, _, sheet = name.rpartition(":")
    file, sheet = (file, sheet) if Path(file).suffix.lower() in _WORKBOOKS else (name, "")
    if Path(file).is_file() and Path(file).suffix.lower() in _TABLES:
        from . import tables  # it loads Arrow

        return tables.read(Path(file), wanted, encoding, sheet)
    path = Path(name)
    if path.is_dir() and name not in DATASETS:
        return _mapped(sorted(path.glob("*.npy")), name)
    if not path.is_file():
        if name in DATASETS:
            return built_in(name)
        hint = did_you_mean(name, DATASETS) or f"the built-in data sets are {', '.join(DATASETS)}"
        raise DataError(f"there is no file or data set {name}", hint)
    if path.suffix.lower() == ".npy":
        return _mapped([path], name)
    if path.suffix.lower() != ".npz" or not zipfile.is_zipfile(path):
        tables_are = f"a table's name ends in one of {', '.join(_TABLES)}"
        raise DataError(f"{name} is not an .npz archive, an .npy array, a table, a picture or a .txt text", tables_are)
    archive: Mapping[str, Array] = np.load(path, allow_pickle=False)
    return archive


def _mapped(paths: list[Path], name: str) -> dict[str, Array]:
    """Each array has its file's name. Its rows stay on disk until they are used."""
    if not paths:
        raise DataError(f"there is no .npy file in {name}")
    return {path.stem: np.lib.format.open_memmap(path, "r") for path in paths}


def _is_table(source: Mapping[str, Array]) -> TypeGuard[Table]:
    return hasattr(source, "without_missing")


def _matched(
    session: Session, source: Mapping[str, Array], reading: Reading, suffix: str, remarks: list[str]
) -> dict[str, Array]:
    """An input that is not needed is read only if no other shows the sizes or the number of examples."""
    names, inputs = session.manifest.names, session.manifest.having(Role.GIVEN, Role.RANDOM)
    needed = [key for key in inputs if reading.only is None or key in reading.only]

    def chosen(key: str) -> list[str]:
        own = binding.columns(session, key, reading.bindings.get(key), list(source), _is_table(source))
        columns = [column + suffix for column in own or [key]]
        return columns if all(column in source for column in columns) else []

    taken, rows = {key: columns for key in needed if (columns := chosen(key))}, source
    if _is_table(source) and taken:
        used = list(dict.fromkeys(column for columns in taken.values() for column in columns))
        rows = source.without_missing(used) if reading.drops_missing else source
        remarks += source.remarks
    found = {key: _joined(session, key, rows, columns) for key, columns in taken.items()}
    has_count = any(names[key].examples for key in found)
    for key in (key for key in inputs if key not in needed and (names[key].shape is None or not has_count)):
        with suppress(DataError):
            if columns := chosen(key):
                found |= labels.encoded(session, {key: _joined(session, key, rows, columns)})
    return found | _graphs(session, source, found, suffix)


def _joined(session: Session, key: str, source: Mapping[str, Array], columns: list[str]) -> Array:
    name = session.manifest.names[key]
    known = session.progress.notes.get("labels", {}).get(name.labelled_as, ())
    with ThreadPoolExecutor(thread_count() if _is_table(source) else 1) as pool:  # Arrow converts without the GIL
        parts = list(pool.map(lambda column: _column(source, column, name.values.is_class, known), columns))
    axes = name.examples + len(name.axes if name.shape is None else name.shape)
    if not (parts[1:] or (_is_table(source) and axes > 1 and parts[0].ndim == 1)):
        return parts[0]
    joined = np.column_stack(parts)
    fits = name.examples and name.shape and joined.shape[1] == math.prod(name.shape)
    return joined.reshape(-1, *name.shape) if fits and name.shape else joined


def _column(source: Mapping[str, Array], column: str, may_be_text: bool, known: Collection[str]) -> Array:
    array = source.classes(column, known) if may_be_text and _is_table(source) else source[column]
    return array if may_be_text and getattr(array, "dtype", np.dtype(float)).kind in "OU" else as_numbers(column, array)


def _graphs(session: Session, source: Mapping[str, Array], found: Mapping[str, Array], suffix: str) -> dict[str, Array]:
    """Those that are given as lists of edges."""
    manifest, graphs = session.manifest, {}
    for key in manifest.having(Role.GIVEN):
        name, listed = manifest.names[key], f"{key}_edges{suffix}"
        if name.values.kind == SetKind.GRAPH and key not in found and listed in source:
            shapes = {other: array.shape for other, array in found.items() if manifest.names[other].shape is None}
            line, sizes = name.axes[-1], sizes_shown(manifest, shapes)
            shown = line[1] * sizes[line[0]] + line[2] if line and line[0] in sizes else None
            graphs[key] = from_edges(listed, source[listed], name.shape[-1] if name.shape else shown)
    return graphs


def _text(name: str, encoding: str | None) -> str:
    with decoding.opened(Path(name), encoding) as file:
        return file.read().replace("\r\n", "\n")


def _of_text(session: Session, data: str, test: str | None, encoding: str | None) -> Split:
    """Without a test file, the last tenth is held out."""
    content = _text(data, encoding)
    cut = len(content) * 9 // 10
    train, held = (content, _text(test, encoding)) if test else (content[:cut], content[cut:])
    if not text.coding(session):
        session.progress.notes["vocabulary"] = "".join(sorted(set(train + held)))
        if (size := session.manifest.names[text.sequences(session.manifest)[0]].classes) and not session.values:
            session.set_default(size, len(session.progress.notes["vocabulary"]))
    coding = text.coding(session) or text.Characters("")
    tokens, others = (coding.encode(part, is_whole=False) for part in (train, held))
    parts = ((tokens, True), (tokens, False), (others, False))
    train_windows, judged, test_windows = (text.windows(session, *part, coding.unit) for part in parts)
    return Split(train_windows, judged, test_windows)
