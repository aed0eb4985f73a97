"""`derive`: finds a spec, and has the compiler write out its backward pass."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike, fspath

from . import checkpoint, specs
from .errors import UsageError, hinted


def derive(
    spec: str | PathLike[str], of: str | None = None, wrt: str | Sequence[str] | None = None, format: str = "unicode"
) -> str:
    """The backward pass of a spec or a checkpoint, as terminal text, as LaTeX, or as claims in the language."""
    from ..compiler.render import derivation
    from .build import within_limits

    if format not in derivation.FORMATS:
        raise UsageError(hinted(f"there is no format {format}", f"the formats are {', '.join(derivation.FORMATS)}"))
    name = fspath(spec)
    found = checkpoint.read(name).spec if checkpoint.is_checkpoint(name) else specs.find(name)
    source, importer = found.sources()
    by = [wrt] if isinstance(wrt, str) else wrt or ()
    with within_limits():
        return derivation.derive(source, found.section, importer, of or "", by, format)
