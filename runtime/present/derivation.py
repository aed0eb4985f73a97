"""`derive`: finds a spec, and has the compiler write out its backward pass."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike, fspath

from eqc.runtime import checkpoint
from eqc.runtime.compilation.loader import Spec
from eqc.runtime.errors import UsageError
from eqc.runtime.model import Model

from .display import Derivation


def derive(
    spec: str | PathLike[str] | Model,
    of: str | None = None,
    wrt: str | Sequence[str] | None = None,
    format: str = "unicode",
) -> str:
    """The backward pass of a spec, a checkpoint or a model, as terminal text, as LaTeX, or as claims."""
    found = spec._session.spec if isinstance(spec, Model) else checkpoint.spec_of(fspath(spec))
    by = [wrt] if isinstance(wrt, str) else wrt or ()
    text = Derivation(backward_pass(found, of or "", by, format))
    text.typeset = lambda: backward_pass(found, of or "", by, "latex")
    return text


def backward_pass(spec: Spec, of: str, by: Sequence[str], form: str) -> str:
    from eqc.compiler.render import derivation
    from eqc.runtime.compilation.build import within_limits

    if form not in derivation.FORMATS:
        raise UsageError(f"there is no format {form}", f"the formats are {', '.join(derivation.FORMATS)}")
    source, importer = spec.sources()
    with within_limits():
        return derivation.derive(source, spec.section, importer, of, by, form)
