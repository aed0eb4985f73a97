"""`eqc run` and `eqc compile`."""

from __future__ import annotations

import csv
import io
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.runtime import feeding
from eqc.runtime.compilation.cache import write_atomically
from eqc.runtime.compilation.loader import is_checkpoint
from eqc.runtime.data import labels, sources, text
from eqc.runtime.errors import UsageError
from eqc.runtime.model import Model
from eqc.runtime.present.generation import continued, predicts_text
from eqc.runtime.session import Session
from eqc.runtime.train.loop import positive

from .options import Common, require_writable

_FORMATS = (".npy", ".npz", ".csv", ".tsv", ".txt", ".png")
_TOKENS, _ROWS_AT_ONCE = 200, 1 << 12


def run(options: Common, output: str, count: int | None, prompt: str | None, file: Path | None) -> None:
    require_writable(file, options.spec, options.data, *options.weight_files)
    if file and file.suffix.lower() not in _FORMATS:
        raise UsageError(f"cannot write {file}: its name must end in one of {', '.join(_FORMATS)}")
    session = options.open()
    key = session.members(output)[0]
    is_tokenised = isinstance(text.coding(session), text.Tokens)
    if prompt is not None and (count is not None or not is_tokenised or predicts_text(session, key)):
        tokens = positive("the count", _TOKENS if count is None else count, 0)
        written = prompt + continued(session, key, prompt, tokens)
        if file:
            write_atomically(file, written.encode())
        else:
            print(written)
        return
    names = session.manifest.names
    data = _data(session, key, options) if prompt is None else {text.sequences(session.manifest)[0]: [prompt]}
    value = Model(session).evaluate(output, data, count=count)
    if isinstance(value, list):  # texts of unequal length
        if len({np.shape(row) for row in value}) > 1:
            raise UsageError(f"{output} has another shape for each text", "run them one at a time")
        value = np.stack(value)
    if file is None or file.suffix.lower() not in (".csv", ".tsv"):
        for own in dict.fromkeys(map(tuple, filter(None, labels.of_axes(session, key)))):
            print(f"the classes of {key}, in order: {', '.join(own)}", file=sys.stderr)
    if file is None:
        sys.stdout.write(_delimited(value, " "))
    elif file.suffix.lower() == ".png":
        if value.dtype.kind == "U":
            raise UsageError(f"{output} has text labels, which cannot be drawn")
        from .pictures import draw_samples

        draw_samples(value if names[key].examples else value[None], file)
    else:
        write_atomically(file, _encoded(session, key, value, file.suffix.lower()))


def _data(session: Session, key: str, options: Common) -> Mapping[str, Any]:
    names = session.manifest.names
    wanted = any(names[need].role == Role.GIVEN for need in names[key].needs)
    data = options.data or (sources.default_data(session, is_checkpoint(options.spec or "")) if wanted else None)
    found = sources.read(session, data, None, replace(options.reading, only=feeding.needs_of(session, [key])))
    for remark in found.remarks:
        print(remark, file=sys.stderr)
    return found.judged


def _delimited(value: Any, mark: str, first_cells: Sequence[str] = ()) -> str:
    """A line for each example, or for each row."""
    rows = value.reshape(len(value), -1) if value.ndim and value.size else value.reshape(-1, 1)
    content, is_text = io.StringIO(), value.dtype.kind == "U" and mark != " "
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        own = slice(start, start + _ROWS_AT_ONCE)
        cells = _inert(rows[own]) if is_text else rows[own].astype(str)
        if first_cells:
            cells = np.column_stack([_inert(np.array(first_cells[own])), cells])
        csv.writer(content, delimiter=mark, lineterminator="\n").writerows(cells.tolist())
    return content.getvalue()


def _inert(texts: Any) -> Any:
    """A spreadsheet would take one for a formula if it started with one of these."""
    is_formula = np.isin(np.strings.lstrip(texts).astype("U1"), [*"=+-@"])
    return np.where(is_formula, np.strings.add("'", texts), texts)


def _encoded(session: Session, key: str, value: Any, suffix: str) -> bytes:
    content = io.BytesIO()
    if suffix == ".npy":
        np.save(content, value)
    elif suffix == ".npz":
        np.savez(content, **{key: value})
    else:
        mark = {".csv": ",", ".tsv": "\t", ".txt": " "}[suffix]
        table = _delimited(value, mark) if suffix == ".txt" else _table(session, key, value, mark)
        content.write(table.encode())
    return content.getvalue()


def _table(session: Session, key: str, value: Any, mark: str) -> str:
    """A column that stands for a class has its label in the header, and a row has it in a first column."""
    axes = [None] * session.manifest.names[key].examples + labels.of_axes(session, key)
    names = [own or list(map(str, range(length))) for own, length in zip(axes, value.shape, strict=True)]
    first_cells = (axes[0] if axes else None) or []
    header = (["class"] if first_cells else []) + ["_".join((key, *at)) for at in product(*names[1:])]
    return _delimited(np.array([header]), mark) + _delimited(value, mark, first_cells)


def write_module(
    options: Common, file: Path, framework: str | None, outputs: Sequence[str], has_optimiser: bool, has_edges: bool
) -> None:
    from eqc.runtime.export import standalone
    from eqc.runtime.frameworks import framework_source

    require_writable(file, options.spec, options.data)
    session = options.open()
    feeding.learn_sizes(session, sources.read(session, options.data, None, options.reading).train)
    source = (
        framework_source(session, framework, outputs, has_optimiser, has_edges) if framework else standalone(session)
    )
    write_atomically(file, source.encode())
