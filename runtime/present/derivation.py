"""A spec in; its backward pass out, as the compiler writes it."""

from __future__ import annotations

from collections.abc import Sequence

from eqc.runtime.compilation.loader import Spec
from eqc.runtime.errors import UsageError


def backward_pass(spec: Spec, of: str, by: Sequence[str], form: str) -> str:
    from eqc.compiler.render import derivation
    from eqc.runtime.compilation.build import within_limits

    if form not in derivation.FORMATS:
        raise UsageError(f"there is no format {form}", f"the formats are {', '.join(derivation.FORMATS)}")
    source, importer = spec.sources()
    with within_limits():
        return derivation.derive(source, spec.section, importer, of, by, form)
