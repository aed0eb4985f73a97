"""Each entry of a name as its user would write it: τ, b[2], or W[cat, age]."""

from __future__ import annotations

import numpy as np

from eqc.runtime.data import labels
from eqc.runtime.manifest import Array
from eqc.runtime.session import Session


def symbols_of(session: Session, key: str) -> Array:
    """Subscripts count as the equations do, or are the labels of classes, or the names of an input's columns."""
    tensor, entities = session.build.fixed.tensors[key], session.build.elaborated.index.declarations
    entity = next((x for x in entities if x.key == (tensor.member_of or key)), None)
    stem = entity.name.unicode(entity.greek) + key.removeprefix(entity.key) if entity else key
    titles = [
        classes or _columns(session, key, k) or [str(at) for at in range(int(axis.lo), int(axis.hi) + 1)]
        for k, (axis, classes) in enumerate(zip(tensor.axes, labels.of_axes(session, key), strict=True))
    ]
    found = np.empty([len(own) for own in titles], object)
    for at in np.ndindex(found.shape):
        subscripts = ", ".join(" ".join(own[k].split()) for own, k in zip(titles, at, strict=True))
        found[at] = "".join(filter(str.isprintable, f"{stem}[{subscripts}]" if at else stem))
    return found


def _columns(session: Session, key: str, axis: int) -> list[str] | None:
    """Those of the one input whose only axis has the same size, by name."""
    names, bound = session.manifest.names, session.progress.notes.get("columns", {})
    line = list(names[key].axes[axis]) if names[key].axes else []
    found = [
        own for name, own in bound.items() if line and name in names and list(map(list, names[name].axes)) == [line]
    ]
    return list(found[0]) if len(found) == 1 and len(found[0]) == (names[key].shape or ())[axis] else None
