"""The table of identities: which rewrite is tried on which kind of atom, in what order, and at what level of effort."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from eqc.compiler.verify.prove.terms import integration, kinds
from eqc.compiler.verify.prove.terms.functions import COS, KNOWN, LGAMMA, SIN
from eqc.compiler.verify.prove.terms.kinds import Kind
from eqc.compiler.verify.prove.terms.polynomial import (
    Atom,
    Poly,
)

from . import binomial_sums, geometric_sums, integrals, radix, ranges, rewrites, telescoping
from .context import Context
from .matrices import blocks, functions, kronecker, spectra
from .matrices.factors import adjugate_of_product, by_structure, written_out
from .matrices.properties import Simplify
from .probability import by_parts, chains, gaussian_chains, gaussian_integrals, trajectories
from .rewrites import INVERTING, Site


@dataclass(frozen=True)
class Identity:
    kinds: tuple[Kind, ...]
    level: int
    """Those of a higher level cost more, or make expressions larger, and are tried later."""
    apply: Callable[[Site], Poly | None]
    reason: str = ""


def _by_rule(kind: Kind, level: int, rule: Callable[[Atom, Context, Simplify], Poly | None], reason: str) -> Identity:
    return Identity((kind,), level, lambda site: site.to_power(rule(site.a, site.context, site.simplify)), reason)


IDENTITIES = (
    Identity((kinds.ELEMENT,), 0, rewrites.structured_element, "use what the declared sets say of the entries"),
    Identity((kinds.SG,), 0, rewrites.unmarked),
    Identity((kinds.MAXIMUM, kinds.ABS), 0, rewrites.settled_kink),
    Identity((kinds.ADJUGATE,), 0, rewrites.adjugate_by_inverse, "the derivative of det A is det A · A⁻ᵀ"),
    Identity((kinds.DET,), 0, rewrites.unit_determinant, "an orthogonal matrix has the determinant ±1"),
    Identity((kinds.SUM,), 0, rewrites.renumbered_sum, "renumber a sum by the permutation"),
    Identity((kinds.SUM,), 0, lambda s: s.to_power(binomial_sums.closed_form(s.a)), "use the binomial theorem"),
    Identity((kinds.COMPOSED,), 0, lambda s: s.to_power(chains.single_step(s.a, s.context))),
    Identity((kinds.INTEGRAL,), 0, lambda s: s.to_power(integrals.over_a_period(s.a)), "shift a periodic integrand"),
    Identity((kinds.INTEGRAL,), 0, lambda s: s.to_power(integration.over_the_line(s.a))),
    Identity((kinds.DET,), 0, rewrites.assumed_determinant, "take determinants and inverses factor by factor"),
    Identity((kinds.ABS,), 0, rewrites.unit_size, "an orthogonal matrix has the determinant ±1"),
    Identity((kinds.ABS,), 1, rewrites.split_size),
    Identity((kinds.MAXIMUM, kinds.ABS), 1, rewrites.kink_by_cases, "write maxima and absolute values by cases"),
    Identity((kinds.GT, kinds.EQ, kinds.NE), 1, rewrites.sign_by_factors),
    Identity((kinds.LOG,), 1, rewrites.split_logarithm, "split logarithms of products"),
    Identity((kinds.BASE,), 1, rewrites.split_power, "factor roots and denominators"),
    Identity((kinds.POW,), 1, rewrites.varying_power, "use the laws of exponents"),
    Identity((kinds.EXP,), 1, rewrites.exponential_of_logs),
    *(
        Identity((row,), 2, rewrites.by_exponentials, f"write {row.name} by exponentials")
        for row in KNOWN.values()
        if row.by_exponentials
    ),
    Identity(tuple(row for row in KNOWN.values() if row.has_special_values), 1, rewrites.special_value),
    Identity((SIN, COS), 1, rewrites.angle_sums, "use the formulas for sums of angles"),
    Identity((LGAMMA,), 1, rewrites.gamma_recurrence, "use Γ(x + 1) = x Γ(x)"),
    Identity((kinds.FLOOR,), 1, rewrites.of_atom(radix.settled_floor)),
    Identity((kinds.EQ, kinds.GE), 1, rewrites.of_atom(radix.by_digits)),
    Identity((kinds.SUM,), 1, rewrites.of_atom(radix.split_sum), "write a sum over a product of sizes as a double sum"),
    Identity(INVERTING, 1, rewrites.of_matrix(by_structure), "take determinants and inverses factor by factor"),
    Identity(
        (*INVERTING, kinds.OPAQUE),
        1,
        rewrites.of_matrix(kronecker.of_kronecker_product),
        "take a Kronecker product factor by factor",
    ),
    Identity((kinds.ADJUGATE,), 1, rewrites.of_matrix(adjugate_of_product), "take an adjugate factor by factor"),
    Identity(INVERTING, 1, rewrites.of_matrix(blocks.by_blocks), "go by blocks, and their Schur complement"),
    Identity(INVERTING, 1, rewrites.of_matrix(blocks.by_update), "use the formula for an update of rank one"),
    Identity((kinds.OPAQUE,), 1, rewrites.of_matrix(functions.of_simpler_matrix), "simplify the function of a matrix"),
    Identity((kinds.MAX,), 1, rewrites.of_matrix(spectra.end_of_spectrum), "a spectrum is in order"),
    Identity((kinds.DET,), 1, rewrites.of_matrix(spectra.determinant_of_function), "take a determinant by eigenvalues"),
    Identity(
        (kinds.SUM, kinds.PROD), 1, rewrites.of_matrix(spectra.over_spectrum), "take a determinant by eigenvalues"
    ),
    Identity((kinds.INTEGRAL,), 1, lambda s: s.to_power(integrals.by_table(s.a, s.context)), "integrate"),
    Identity((kinds.INTEGRAL,), 1, lambda s: s.to_power(integrals.without_constants(s.a))),
    Identity((kinds.SERIES,), 1, lambda s: s.to_power(integrals.exponential_series(s.a)), "sum the series of exp"),
    _by_rule(kinds.INTEGRAL_OVER, 1, gaussian_integrals.evaluated, "do a Gaussian integral by completing the square"),
    Identity(
        (kinds.INTEGRAL_OVER,),
        1,
        lambda s: s.to_power(trajectories.integrated_out(s.a, s.context)),
        "integrate a trajectory out from its end",
    ),
    Identity(
        (kinds.INTEGRAL_OVER,),
        1,
        lambda s: s.to_power(trajectories.marginalised(s.a, s.context)),
        "integrate out the steps that nothing else reads",
    ),
    _by_rule(kinds.INTEGRAL_OVER, 1, gaussian_integrals.by_stein, "use Stein's lemma"),
    _by_rule(kinds.INTEGRAL_OVER, 1, chains.joined, "use the equation of Chapman and Kolmogorov"),
    Identity((kinds.PROD,), 1, lambda s: s.to_power(telescoping.without_odd_end(s.a, s.context))),
    _by_rule(kinds.COMPOSED, 1, chains.canonical, ""),
    _by_rule(kinds.INTEGRAL_OVER, 1, chains.normalised, "a chain of densities has the integral 1"),
    _by_rule(kinds.COMPOSED, 1, gaussian_chains.closed_form, "linear Gaussian steps make up one such step"),
    Identity(
        (kinds.SUM,),
        1,
        lambda s: s.to_power(telescoping.reduced(s.a, s.context)),
        "a sum of partial products telescopes",
    ),
    Identity((kinds.COMPOSED,), 2, lambda s: s.to_power(chains.peeled(s.a, s.context)), "take off a chain's last step"),
    _by_rule(kinds.INTEGRAL_OVER, 2, gaussian_integrals.standardised, "change to a standard normal variable"),
    _by_rule(kinds.INTEGRAL_OVER, 2, by_parts.without_slope, "integrate by parts"),
    Identity((kinds.SUM,), 2, lambda s: s.to_power(geometric_sums.closed_form(s.a)), "sum a geometric progression"),
    Identity(
        (kinds.SUM, kinds.PROD), 2, lambda s: s.to_power(ranges.written_out(s.a)), "write out short sums and products"
    ),
    Identity(
        (kinds.DET, kinds.INVERSE, kinds.ADJUGATE),
        2,
        lambda s: s.to_power(written_out(s.a)),
        "write out small determinants",
    ),
    Identity(
        (kinds.INTEGRAL, kinds.SERIES),
        2,
        lambda s: s.to_power(integrals.by_sympy(s.a, s.context)),
        "take an integral or a series from SymPy",
    ),
)
