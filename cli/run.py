"""`eqc run` and `eqc compile`."""

from __future__ import annotations

import csv
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime import sources, text
from ..runtime.cache import write_atomically
from ..runtime.errors import UsageError
from ..runtime.feeding import learn_sizes
from ..runtime.model import Model
from ..runtime.specs import is_checkpoint
from ..runtime.training import positive
from .options import Common, pairs, require_writable

_FORMATS = (".npy", ".npz", ".csv", ".tsv", ".txt", ".png")
_CHARACTERS = 200


def run(options: Common, output: str, count: int | None, prompt: str | None, file: Path | None) -> None:
    require_writable(file, options.spec, options.data)
    if file and file.suffix.lower() not in _FORMATS:
        raise UsageError(f"cannot write {file}: its name must end in one of {', '.join(_FORMATS)}")
    session = options.open()
    key = session.members(output)[0]
    if prompt is not None:
        whole = prompt + "".join(
            text.continued(session, key, prompt, positive("the count", _CHARACTERS if count is None else count, 0))
        )
        write_atomically(file, whole.encode()) if file else print(whole)
        return
    names = session.manifest.names
    wanted = any(names[need].role == "given" for need in names[key].needs)
    data = options.data or (sources.default_data(session, is_checkpoint(options.spec or "")) if wanted else None)
    arrays = sources.read(session, data, None, pairs(options.bindings, "NAME=COLUMNS")).judged
    value = Model(session).evaluate(output, arrays, count=count)
    if file is None:
        sys.stdout.write(_delimited(value, " "))
    elif file.suffix.lower() == ".png":
        if value.dtype.kind == "U":
            raise UsageError(f"{output} has text labels, which cannot be drawn")
        from .pictures import draw_samples

        draw_samples(value if names[key].examples else value[None], file)
    else:
        write_atomically(file, _encoded(key, value, file.suffix.lower()))


def _delimited(value: Any, mark: str) -> str:
    """A line for each example, or for each row."""
    rows = value.reshape(len(value), -1) if value.ndim and value.size else value.reshape(-1, 1)
    content, is_text = io.StringIO(), value.dtype.kind == "U" and mark != " "
    cells = ([_inert(cell) if is_text else str(cell) for cell in row] for row in rows)
    csv.writer(content, delimiter=mark, lineterminator="\n").writerows(cells)
    return content.getvalue()


def _inert(label: str) -> str:
    """A spreadsheet would take it for a formula if it started with one of these."""
    return "'" + label if label.lstrip().startswith(("=", "+", "-", "@")) else label


def _encoded(key: str, value: Any, suffix: str) -> bytes:
    content = io.BytesIO()
    if suffix == ".npy":
        np.save(content, value)
    elif suffix == ".npz":
        np.savez(content, **{key: value})
    else:
        mark = {".csv": ",", ".tsv": "\t", ".txt": " "}[suffix]
        header = mark.join("_".join(map(str, (key, *at))) for at in np.ndindex(value.shape[1:])) + "\n"
        content.write((header * (suffix != ".txt") + _delimited(value, mark)).encode())
    return content.getvalue()


def write_module(options: Common, output: Path) -> None:
    from ..runtime.standalone import standalone

    require_writable(output, options.spec, options.data)
    session = options.open()
    learn_sizes(session, sources.read(session, options.data, None, pairs(options.bindings, "NAME=COLUMNS")).train)
    write_atomically(output, standalone(session).encode())
