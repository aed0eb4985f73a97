"""Claims from text, for the tests of the prover and the refuter."""

from eqc.compiler.elaborate.claims import Unread, theories
from eqc.grammar.diagnostics import Source, SpecError


def sections(text):
    return list(theories(Source("claims.eq", text), lambda word, source: None))


def theory(text):
    """The Theory and the Claims of the text's last section. A fault is raised."""
    section = sections(text)[-1]
    faults = [*section.errors, *(d for claim in section.claims if isinstance(claim, Unread) for d in claim.errors)]
    if faults:
        raise SpecError(*dict.fromkeys(faults))
    return section.theory, list(section.claims)
