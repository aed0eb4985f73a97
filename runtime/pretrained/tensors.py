"""A spec's layout and a file's tensors in; each parameter's array out, written once from the file's own bytes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
from numpy.lib.stride_tricks import as_strided

from eqc.compiler.ir.loads import Block
from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime import feeding
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array
from eqc.runtime.session import Session

from .files import Published, Tensor

_LISTED = 3


def by_name(tensor: Tensor, dtype: str) -> Array:
    """A wider type stays, so that a value which `dtype` cannot hold is seen to be too large."""
    return np.array(tensor.mapped(), dtype if tensor.is_real and tensor.dtype != "F64" else None)


def by_layout(session: Session, source: Published) -> Iterator[tuple[str, Array]]:
    """Every name and shape is checked before the first tensor is read."""
    layout, names = session.manifest.layout, session.manifest.names
    session.require_sizes(layout.waiting)
    readers, pieces = dict[str, list[Block]](), dict[str, list[tuple[Block, Tensor]]]()
    for block in layout.blocks:
        tensor = _tensor(block, source)
        readers.setdefault(tensor.name, []).append(block)
        pieces.setdefault(block.parameter, []).append((block, tensor))
    for name, blocks in readers.items():
        _check(source.tensors[name], blocks, session, source.name)
    _require_all_read(session, source, readers)
    feeding.require_room(session, pieces)
    # The largest go first, so that the pages of the file which they map add nothing to the peak.
    for key in sorted(pieces, key=lambda key: -math.prod(names[key].shape or ())):
        array = np.empty(names[key].shape or (), np.float64 if names[key].values.is_integer else session.dtype)
        for block, tensor in pieces[key]:
            box = tuple(slice(start, start + length) for start, length in zip(block.corner, block.shape, strict=True))
            with np.errstate(over="ignore"):
                array[box] = _view(tensor.mapped(), block)
        yield key, array


def _view(whole: Array, block: Block) -> Array:
    strides = [int(np.dot(step, whole.strides)) for step in block.steps]
    bits = whole.view(f"u{whole.itemsize}")  # as_strided knows only NumPy's own types
    first = bits[(*(slice(start, None) for start in block.origin), ...)]
    return as_strided(first, block.shape, strides, writeable=False).view(whole.dtype)


def _tensor(block: Block, source: Published) -> Tensor:
    if found := next((source.tensors[name] for name in block.names if name in source.tensors), None):
        return found
    message = (
        f"{source.name} has no tensor {' or '.join(block.names)}, from which {block.place} loads {block.parameter}"
    )
    raise DataError(message, did_you_mean(block.names[0], source.tensors) or f"it has {_some(list(source.tensors))}")


def _check(tensor: Tensor, blocks: Sequence[Block], session: Session, source: str) -> None:
    for block in blocks:
        alike = [other for other in blocks if len(other.origin) == len(block.origin)]
        wanted = [max(lengths) for lengths in zip(*(other.reach for other in alike), strict=True)]
        fits = len(wanted) == len(tensor.shape) and all(
            length == least if is_whole else length >= least
            for length, least, is_whole in zip(tensor.shape, wanted, block.is_whole, strict=True)
        )
        name = session.manifest.names[block.parameter]
        reader = f"{block.place} loads {block.parameter}"
        if not fits:
            shown = [n if is_whole else f"at least {n}" for n, is_whole in zip(wanted, block.is_whole, strict=True)]
            message = f"{tensor.name} in {source} has the shape {_shape(tensor.shape)}, and must have {_shape(shown)}"
            hints = [f"{reader} from it, which has the shape {_shape(name.shape or ())}"]
            hints += ["is it transposed?"] if wanted[::-1] == list(tensor.shape) else []
            raise DataError(message, *hints)
        if not (tensor.is_real or name.values.is_integer):
            message = f"{tensor.name} in {source} holds integers, and {reader} from it, which is real"
            raise DataError(message, "quantised weights are not read")


def _require_all_read(session: Session, source: Published, readers: Mapping[str, object]) -> None:
    """A tensor that is left over is most often a layer or a term that the equations lack."""
    patterns = session.manifest.layout.unused
    left = [name for name in source.tensors if name not in readers and not any(fnmatchcase(name, p) for p in patterns)]
    if left:
        hint = f'if the sizes are right and the equations need no more, add the line: unused "{left[0]}"'
        raise DataError(f"{source.name} has {_some(left)}, which {session.spec.name} does not load", hint)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if names[_LISTED:] else ""
    return ", ".join(names[:_LISTED]) + more if names else "no tensors"


def _shape(lengths: Sequence[object]) -> str:
    return f"({', '.join(map(str, lengths))})"
