"""Computes naive formulas stably, by one transform: a value becomes mantissa · exp(exponent).

Products add exponents, and sums take out their greatest. The transform is used under a logarithm, and in a quotient
whose divisor has an exponent. It looks through definitions, but never through a name that is differentiated by.
A recurrence that multiplies carries its mantissa and its exponent from step to step.

Before it come the rewrites that need the formula as written, and after it those that need the logarithms that it makes.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dataflow import Facts
from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import (
    FALSE,
    HALF,
    INFINITY,
    ONE,
    PI,
    TRUE,
    ZERO,
    Op,
    Read,
    Sign,
    factors,
    is_op,
    nodes,
    reads,
    symbols,
)
from eqc.compiler.ir.extended import unrounded
from eqc.compiler.ir.kinds import Combine, EquationKind, MatrixOp
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import IDENTITY, Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import rebuild, replace_nodes, substitute
from eqc.compiler.rewrite.definitions import Definitions

from .cancellations import avoid_cancellation
from .exponents import cancelled, exponential, is_negated, normaliser, tidy
from .extended import exact_at_integers, extend_gammas, has_factorial, is_gamma
from .forms import (
    Form,
    Reach,
    Use,
    difference,
    either,
    finite_shift,
    log_of,
    plain_log,
    product_of,
    tree_size,
    weighted,
)
from .norms import scale_norms
from .product_recurrences import chains
from .slopes import closed_form, keep_tails

_MOST_DEFINITIONS = 32
"""How many are looked through, one within another."""
_LONGEST_PART = 100
_MOST_COPIES, _HIGHEST_PLAIN_POWER = 4, 4
_LARGEST_SHIFT = 80
"""exp of this is finite in single precision. Only a term whose mantissa is 0 can lie above the shift at all."""
_NEGLIGIBLE = -40
"""exp of this is lost beside 1 in double precision, and is far from underflow in single."""


def stabilise(program: Program, varied: frozenset[str], is_brief: bool) -> Program:
    """A training step `is_brief`, and so is what is only to be read. See `keep_tails`."""
    for rewrite in (exact_at_integers, avoid_cancellation, scale_norms, take_out_exponents, extend_gammas):
        program = rewrite(program, varied)
    return keep_tails(program, varied, is_brief)


def take_out_exponents(program: Program, varied: frozenset[str]) -> Program:
    stabiliser = _Stabiliser(program, varied)
    for equation in program.equations:
        stable = equation.map(stabiliser.value)
        stabiliser.builder.equations.append(stable)
    return stabiliser.builder.program()


class _Stabiliser:
    def __init__(self, program: Program, varied: frozenset[str]) -> None:
        self.program, self.varied = program, varied
        self.builder, self.signs = Builder(program, keep_equations=False), Signs(program, varied)
        self.definitions = Definitions(program, varied)
        self._formula = self.definitions.formula
        self._has_gammas = any(map(is_gamma, nodes(*(equation.body for equation in program.equations))))
        self._is_opened = False
        self._tensors: dict[tuple[str, Reach], Form | None] = {}
        self._logs, self._depth = Facts(program, self._is_log_of_zero, False), 0
        self._chains = chains(program, varied)
        # Where a mask or the logarithm of 0 may have put −∞.
        infinite = (e for e in program.equations if any(x == INFINITY or is_op(x, ops.LOG) for x in nodes(e.body)))
        self._infinite = set(program.descendants(equation.tensor for equation in infinite))

    def value(self, expr: Expr) -> Expr:
        return replace_nodes(expr, self._rewritten)

    def _rewritten(self, node: Expr) -> Expr | None:
        if is_op(node, ops.EXTENDED):
            return node
        if is_op(node, ops.LOG, ops.LOG1P) and (reads(node) or any(is_op(part, ops.EXP) for part in nodes(node))):
            return self._logarithm(node.args[0] + int(node.operator == ops.LOG1P))
        if is_op(node, ops.LOG) and node.args[0].is_Add:
            return plain_log(self.value(node.args[0]))
        is_power = is_op(node, ops.SQRT, ops.POW) or (node.is_Pow and abs(node.exp) > _HIGHEST_PLAIN_POWER)
        if is_power and (raised := self._power(node)) is not None:
            return raised
        if not (node.is_Mul or node.is_Pow):
            return None
        if self._has_gammas and node.is_Mul and (counted := self._with_factorials(node)) is not None:
            return counted
        if logs := [factor for factor in factors(node) if self._is_weighted_log(factor, node)]:
            return weighted(self.value(node / logs[0]), self.value(logs[0]))
        divisors = [factor for factor in factors(node) if factor.is_Pow and factor.exp < 0]
        below = self.form(sp.Mul(*divisors), Reach(Use.QUOTIENT))
        if below.exponent == 0:
            return None
        others = [factor for factor in factors(node) if factor not in divisors]
        above = [
            self._of_weighted_sum(f, divisors)
            or self.form(f, Reach(Use.QUOTIENT, 1, False) if f.is_Add else Reach(Use.QUOTIENT, 0))
            for f in others
        ]
        mantissa, exponent = product_of([below, *above])
        return mantissa * exponential(exponent)

    def _of_weighted_sum(self, read: Expr, divisors: list[Expr]) -> Form | None:
        """Σ wₖ vₖ above Σ wₖ, with the shift that the weights have below."""
        equation = self.program.definitions[read.name][0] if self.definitions.reduction(read) else None
        for total in filter(None, (self.definitions.reduction(divisor.base) for divisor in divisors)):
            if equation is None or len(total.loops) != len(equation.bound):
                continue
            names = dict(
                zip((*equation.at, *indices(equation.bound)), (*read.args, *indices(total.loops)), strict=True)
            )
            weight = sp.Mul(*(f for f in factors(equation.body) if substitute(f, names) in factors(total.body)))
            if substitute(weight, names) != total.body:
                continue
            term, stable = self.form(weight, Reach(Use.QUOTIENT, 1)), equation.map(self.value)
            if self._is_present(term) and symbols(term.exponent) & set(indices(equation.bound)):
                greatest = self.builder.define(stable, term.exponent, Combine.MAX, equation.bound)
                shift = self.builder.define(equation, finite_shift(greatest))
                body = self._shifted(term, shift) * self.value(equation.body / weight)
                parts = self.builder.define(stable, body, Combine.SUM, equation.bound), shift
                subscripts = dict(zip(equation.at, map(self.value, read.args), strict=True))
                return Form(*(substitute(part, subscripts) for part in parts))
        return None

    def _power(self, node: Expr) -> Expr | None:
        written, power = node.args[0], self.value(node.args[1]) if node.args[1:] else HALF
        if isinstance(node, Op) and reads(written):  # its slope is infinite where its base has underflowed
            mantissa, exponent = self.form(written, Reach(Use.QUOTIENT, 1))
            has_sum = any(factor.is_Add for factor in factors(written))
            if exponent != 0 and (has_sum or self.signs(mantissa) == Sign.POSITIVE):
                return ops.POW(mantissa, power) * exponential(weighted(power, exponent))
        is_near_one = written.is_Add and written.as_coeff_Add()[0] == 1
        if not (is_near_one or is_op(-written, ops.EXPM1)):
            return None
        base = self.value(written)
        raised = ops.POW(base, power)
        if isinstance(node, Op) and self.definitions.saturates(written):
            raised = select(ops.EQ(base, 0), ops.POW(ZERO, ops.SG(power)), raised)
        if not is_near_one or is_op(node, ops.SQRT):
            return raised
        near = ops.EXP(power * ops.LOG1P(base - 1))  # the power would multiply the rounding of 1 + u
        return select(ops.LT(ops.ABS(base - 1), sp.Rational(1, 16)), near, raised)

    def _logarithm(self, argument: Expr) -> Expr:
        """Where the argument is close to 1, a logarithm that went by its exponent would cancel."""
        form = self.form(argument, Reach(Use.LOG))
        stable = tidy(form.exponent + log_of(form.mantissa, self.signs))
        if is_op(-argument, ops.EXPM1):
            x = self.value((-argument).args[0])
            return select(ops.LT(x, -1), ops.LOG1P(-ops.EXP(x)), stable)
        if is_op(argument, ops.ERFC):
            x = self.value(argument.args[0])
            return select(ops.LT(ops.ABS(x), HALF), ops.LOG1P(-ops.ERF(x)), stable)
        return stable

    def _with_factorials(self, product: Expr) -> Expr | None:
        """λᵏ / k! and its like, whose factors overflow long before they do, as one exponential."""
        whole = product if self._is_opened else self._multiplied_out(product, _MOST_COPIES)
        if not has_factorial(whole):
            return None
        was_opened, self._is_opened = self._is_opened, True  # so the products inside it open no further definitions
        forms = [self._as_exponential(factor) for factor in factors(whole)]
        self._is_opened = was_opened
        if sum(form.exponent != 0 for form in forms) < 2:
            return None
        mantissa, exponent = product_of(forms)
        size = ops.EXP(exponent)
        return mantissa * size if mantissa.is_Number else select(ops.VANISHES(mantissa, size), 0, mantissa * size)

    def _multiplied_out(self, expr: Expr, depth: int) -> Expr:
        """With their definitions for the factors that are products or powers themselves."""
        if expr.is_Mul or expr.is_Pow:
            return rebuild(expr, (self._multiplied_out(part, depth) for part in expr.args))
        body = self._formula(expr) if depth else None
        return expr if body is None or body.is_Add else self._multiplied_out(body, depth - 1)

    def _as_exponential(self, factor: Expr) -> Form:
        """A power of 0 stays a power, which has a derivative."""
        if factor.is_Pow and is_op(factor.base, ops.POW):
            factor = Op(ops.POW, factor.base.args[0], factor.base.args[1] * factor.exp)
        is_power = is_op(factor, ops.POW) or (factor.is_Pow and abs(factor.exp) > _HIGHEST_PLAIN_POWER)
        if not is_power:
            return self.form(factor, Reach(Use.QUOTIENT, 0))
        base, power = map(self.value, factor.args)
        mantissa, exponent = self.form(factor if is_op(factor, ops.POW) else Op(ops.POW, *factor.args), Reach(Use.LOG))
        is_zero = FALSE if self.signs(factor.args[0]) == Sign.POSITIVE else ops.EQ(base, 0)
        return Form(select(is_zero, ops.POW(base, power), mantissa), select(is_zero, 0, exponent))

    def _is_weighted_log(self, factor: Expr, product: Expr) -> bool:
        """A logarithm that comes under a name, or in a sum, counts unless the product is one of two matrices."""
        if is_op(factor, ops.LOG):
            return bool(reads(factor))
        if not (product.is_Mul and self._may_be_log_of_zero(factor)):
            return False
        own, others = symbols(factor), frozenset().union(*map(symbols, reads(product / factor)))
        return bool(reads(product / factor)) and (own <= others or others <= own)

    def _may_be_log_of_zero(self, expr: Expr) -> bool:
        if is_op(expr, ops.LOG):
            constant, rest = expr.args[0].as_coeff_Add()
            return bool(reads(rest)) and not (constant > 0 and self.signs(rest))
        if isinstance(expr, Read):
            return self._logs[expr.name]
        varying = [part for part in expr.args if reads(part)]
        return (expr.is_Add or (expr.is_Mul and not varying[1:])) and any(map(self._may_be_log_of_zero, varying))

    def _is_log_of_zero(self, name: str) -> bool:
        body = self._formula(self.program.tensors[name].read()) if name in self.program.tensors else None
        return body is not None and self._may_be_log_of_zero(body)

    def form(self, expr: Expr, reach: Reach) -> Form:
        magnitude = is_op(expr, ops.ABS) or (expr.is_Pow and expr.exp > 0)
        if reach.use == Use.MIXTURE and magnitude and not self.signs(expr.args[0]):  # a norm, which is no mixture
            reach = replace(reach, sums=0)
        if isinstance(expr, Read):
            found = self._of_read(expr, reach) if reach.definitions else None
        elif expr.is_Mul:
            found = product_of([self.form(factor, reach) for factor in expr.args])
        elif expr.is_Pow:
            inner = self.form(expr.base, replace(reach, sums=2) if expr.exp < 0 and reach.sums < 1 else reach)
            if reach.use == Use.MIXTURE and abs(expr.exp) > _HIGHEST_PLAIN_POWER and reads(inner.mantissa):
                size = ops.ABS(inner.mantissa) + select(ops.EQ(inner.mantissa, 0), 1)
                inner = Form(ops.SIGN(inner.mantissa), inner.exponent + ops.LOG(size))
            found = Form(ops.POW(inner.mantissa, expr.exp), inner.exponent * expr.exp)
        elif expr.is_Add:
            found = self._of_sum(expr, reach) if reach.sums > 0 else None
        else:
            found = self._of_function(expr, reach) if isinstance(expr, Op) else None
        return found or Form(self.value(expr))

    def _of_function(self, expr: Op, reach: Reach) -> Form | None:
        match expr.operator, expr.args:
            case ops.EXP, (argument,):
                varies = reads(argument) or symbols(argument) - {PI} or any(map(is_gamma, unrounded(argument)))
                return Form(ONE, self.value(argument)) if varies or reach.use != Use.QUOTIENT else None
            case ops.EXPM1, (argument,) if reads(argument):
                return self._where_linear(argument, difference(self.value(argument), ZERO), reach)
            case ops.TANH | ops.ARCTAN | ops.LOG1P, (argument,):
                return self._where_linear(argument, Form(self.value(expr)), reach)
            case ops.LOG, _ if reach.use == Use.LOG:
                sign, value = self.value(expr).as_coeff_Mul()
                is_softplus = is_op(value, ops.LOGADDEXP) and 0 in value.args
                near = Form(sign, sp.Add(*value.args)) if is_softplus else None
                return near and either(ops.LT(near.exponent, _NEGLIGIBLE), near, Form(sign * value))
            case ops.ERFC, (argument,):
                return Form(sp.Integer(2), ops.LOG_TAIL(self.value(argument)))
            case ops.TAIL_SIGMOID, (argument,):
                return Form(ONE, -ops.LOGADDEXP(ZERO, -argument))
            case ops.SG, (argument,):
                return Form(*(ops.SG(part) for part in self.form(argument, reach)))
            case ops.MAXIMUM | ops.MINIMUM, pair:
                a, b = (self.form(argument, reach) for argument in pair)
                return Form(ONE, expr.operator(a.exponent, b.exponent)) if a.mantissa == b.mantissa == 1 else None
            case ops.SQRT | ops.ABS, (argument,):
                inner = self.form(argument, reach)
                return Form(expr.operator(inner.mantissa), inner.exponent * (HALF if expr.operator == ops.SQRT else 1))
            case ops.POW, (base, power):
                inner, power = self.form(base, reach), self.value(power)
                if reach.use != Use.LOG:
                    if reads(power) and (reach.use == Use.MIXTURE or inner.mantissa.is_Number):
                        inner = self._unit(inner)
                    return Form(ops.POW(inner.mantissa, power), weighted(power, inner.exponent))
                sign = ONE if self.signs(inner.mantissa) else ops.SG(ops.POW(ops.SIGN(inner.mantissa), power))
                return Form(
                    sign, weighted(power, tidy(inner.exponent + log_of(inner.mantissa, self.signs, magnitude=True)))
                )
            case ops.SELECT, (condition, then, otherwise):
                return either(self.value(condition), self.form(then, reach), self.form(otherwise, reach))
        return None

    def _where_linear(self, argument: Expr, elsewhere: Form, reach: Reach) -> Form:
        """Under a logarithm, a function that is its argument near 0 takes that argument's exponent there."""
        inner = self.form(argument, reach) if reach.use == Use.LOG else Form(argument)
        if inner.exponent == 0 or not inner.mantissa.is_Number:
            return elsewhere
        return either(ops.LT(inner.exponent + ops.LOG(abs(inner.mantissa)), _NEGLIGIBLE), inner, elsewhere)

    def _of_sum(self, expr: Expr, reach: Reach) -> Form | None:
        signed, formula = any(map(is_negated, expr.args)), self._formula if reach.definitions else lambda _: None
        if signed and reach.definitions and (rest := self._complement(1 - expr, reach)):
            return rest
        hidden = reach.use != Use.QUOTIENT and any(is_op(term.as_coeff_Mul()[1], ops.TANH) for term in expr.args)
        if (signed or hidden) and (simpler := cancelled(expr, formula)) is not None:
            return self.form(simpler, reach)
        inner = replace(reach.into_sum(bool(self.signs(expr))), definitions=reach.definitions and not signed)
        groups: dict[Expr, Expr] = {}
        for mantissa, exponent in (self.form(term, inner) for term in expr.args):
            groups[exponent] = groups.get(exponent, ZERO) + mantissa
        terms = [Form(mantissa, exponent) for exponent, mantissa in groups.items()]
        if len(terms) == 1:
            return terms[0] if terms[0].exponent != 0 else None
        if len(terms) == 2 and all(term.mantissa.is_Number and term.mantissa > 0 for term in terms):
            return Form(ONE, ops.LOGADDEXP(*(term.exponent + ops.LOG(term.mantissa) for term in terms)))
        if len(terms) == 2 and terms[0].mantissa.is_Number and terms[0].mantissa == -terms[1].mantissa:
            return product_of([Form(terms[0].mantissa), difference(terms[0].exponent, terms[1].exponent)])
        greatest = self._weight(terms[0])
        for term in terms[1:]:
            greatest = ops.MAXIMUM(greatest, self._weight(term))
        shift = finite_shift(greatest)
        total = sp.Add(*(self._shifted(term, shift) for term in terms))
        present = all(map(self._is_present, terms))
        return self._total(total, shift, greatest, reach, expr) if present else Form(total, shift)

    def _complement(self, share: Expr, reach: Reach) -> Form | None:
        """1 − a softmax. Only the one share that is most of the whole can cancel, and the others add up to the rest."""
        for _ in range(_MOST_COPIES):
            share = (self._formula(share) if isinstance(share, Read) else None) or share
        if (rest := self._weighted_complement(share, reach)) is not None:
            return rest
        found = normaliser(share, self.program)
        if found is None or found[0].name in self.varied or not self.signs(found[1].body):
            return None
        total, equation = found
        # The two limits differ, so that rounding cannot put one share on both sides.
        minor = ops.LE(equation.body / Read(total.name, *equation.at), sp.Rational(3, 5))
        major = ops.LT(sp.Rational(4, 5), self.value(share))
        if (others := self._of_equation(replace(equation, guard=minor), reach)) is None:
            return None
        subscripts = dict(zip(equation.at, map(self.value, total.args), strict=True))
        rest = product_of([Form(*(substitute(part, subscripts) for part in others)), self.form(1 / total, reach)])
        return Form(select(major, rest.mantissa, 1 - self.value(share)), select(major, rest.exponent))

    def _weighted_complement(self, mean: Expr, reach: Reach) -> Form | None:
        """1 − Σₖ wₖ pₖ for a softmax p, as Σₖ (1 − wₖ) pₖ. With one-hot weights, nothing cancels in that."""
        equation = self.program.formula(mean.name) if self.definitions.reduction(mean) else None
        if equation is None or len(equation.bound) != 1:
            return None
        (loop,) = equation.bound
        for factor in factors(equation.body):
            share = factor
            for _ in range(_MOST_COPIES):
                share = self._formula(share) or share
            if (found := normaliser(share, self.program)) is None or found[0].name in self.varied:
                continue
            total, (own,) = found[0], found[1].bound
            names = dict(zip((*found[1].at, own.index), (*total.args, loop.index), strict=True))
            is_whole = (own.lo, own.hi) == (loop.lo, loop.hi) and loop.index not in symbols(total)
            if is_whole and substitute(found[1].body, names) == share * total:
                form = self._of_equation(replace(equation, body=(1 - equation.body / factor) * factor), reach)
                subscripts = dict(zip(equation.at, map(self.value, mean.args), strict=True))
                return form and Form(*(substitute(part, subscripts) for part in form))
        return None

    def _total(self, total: Expr, shift: Expr, greatest: Expr, reach: Reach, terms: Expr) -> Form:
        """A sum of nothing but exp(−∞) becomes 1 · exp(−∞), so that the slope of its logarithm is not 0 / 0."""
        if reach.use == Use.QUOTIENT or self._infinite.isdisjoint(read.name for read in reads(terms)):
            return Form(total, shift)
        return Form(total + select(ops.EQ(greatest, -INFINITY), 1), ops.SG(greatest))

    def _unit(self, form: Form) -> Form:
        """The same value, with a mantissa of ±1 or 0. A zero keeps its derivative, which its logarithm would lose."""
        if self.signs(form.mantissa) == Sign.POSITIVE:
            return Form(ONE, tidy(form.exponent + log_of(form.mantissa, self.signs)))
        size = ops.ABS(form.mantissa)
        scale = ops.SG(select(ops.AND(ops.LT(0, size), ops.LT(size, INFINITY)), size, 1))
        return Form(form.mantissa / scale, form.exponent + ops.LOG(scale))

    def _is_present(self, term: Form) -> bool:
        return bool(term.mantissa.is_Number or self.signs(term.mantissa) == Sign.POSITIVE)

    def _weight(self, term: Form) -> Expr:
        """A term that is masked out must not set the shift."""
        return term.exponent if self._is_present(term) else select(ops.NE(term.mantissa, 0), term.exponent, -INFINITY)

    def _shifted(self, term: Form, shift: Expr) -> Expr:
        gap = term.exponent - shift
        return term.mantissa * ops.EXP(gap if self._is_present(term) else ops.MINIMUM(gap, _LARGEST_SHIFT))

    def _of_read(self, read: Read, reach: Reach) -> Form | None:
        if read.name in self._chains:
            reach = Reach(Use.MIXTURE)
            if (read.name, reach) not in self._tensors:
                self._carry(read.name, reach)
        elif (read.name, reach) not in self._tensors:
            self._tensors[read.name, reach] = None  # any other recurrence stops here
            if read.name not in self.varied and self._depth < _MOST_DEFINITIONS:
                self._depth += 1
                self._tensors[read.name, reach] = self._of_tensor(read.name, reach)
                self._depth -= 1
        if (form := self._tensors[read.name, reach]) is None:
            return None
        subscripts = dict(zip(indices(self.program.tensors[read.name].axes), map(self.value, read.args), strict=True))
        return Form(*(substitute(part, subscripts) for part in form))

    def _carry(self, name: str, reach: Reach) -> None:
        tensor = self.program.tensors[name]
        parts = [self.builder.declare(name, tensor.axes, tensor.span) for _ in range(2)]
        self._tensors[name, reach] = Form(*(part.read() for part in parts))
        for equation in self.program.definitions[name]:
            piece = equation.map(self.value)
            if equation.op == Combine.ASSIGN:
                form = self.form(equation.body, reach)
            else:
                piece = replace(piece, op=Combine.ASSIGN, loops=piece.free, guard=TRUE)
                form = self._of_equation(equation, reach) or Form(Read(name, *piece.at))
            pairs = zip(parts, self._unit(form), strict=True)
            self.builder.equations += [replace(piece, tensor=part.name, body=body) for part, body in pairs]

    def _of_tensor(self, name: str, reach: Reach) -> Form | None:
        """In terms of the tensor's own indices."""
        tensor, own = self.program.tensors[name], self.program.definitions[name]
        if not own:
            return None
        if is_op(own[0].body, ops.PARTIAL):
            is_whole = reach.use == Use.LOG and self.program.formula(name)
            if not is_whole or (slope := closed_form(own[0], self.definitions, self.value)) is None:
                return None
            own = [replace(own[0], body=slope)]
        if len(own) > 1 or not own[0].covers(tensor):
            forms = [self.form(piece.body, reach) for piece in own if piece.op == Combine.ASSIGN]
            if all(form.exponent == 0 for form in forms):
                return None
            parts = [self.builder.declare(name, tensor.axes, tensor.span) for _ in range(2)]
            for piece, form in zip(own, forms, strict=True):
                self.builder.equations += [
                    replace(piece, tensor=t.name, body=x) for t, x in zip(parts, form, strict=True)
                ]
            self.signs.tensors.known[parts[0].name] = min(self.signs(form.mantissa) for form in forms)
            return Form(parts[0].read(), parts[1].read())
        whole = self._of_equation(own[0], reach)
        subscripts = dict(zip(own[0].at, indices(tensor.axes), strict=True))
        return Form(*(substitute(self._short(part, own[0]), subscripts) for part in whole)) if whole else None

    def _short(self, part: Expr, equation: Equation) -> Expr:
        """A long one gets a name, or a chain of definitions would multiply its length at each link."""
        if tree_size(part) <= _LONGEST_PART:
            return part
        read = self.builder.define(replace(equation, loops=equation.free, guard=TRUE), part)
        self.signs.tensors.known[read.name] = self.signs(part)
        return read

    def _of_equation(self, equation: Equation, reach: Reach) -> Form | None:
        form = self._of_body(equation, reach)
        outer = [part for part in conjuncts(equation.guard) if symbols(part).isdisjoint(indices(equation.bound))]
        if form is None or equation.op == Combine.ASSIGN or equation.op not in IDENTITY:
            return form
        applies = self.value(all_of(part for part in outer if not is_op(part, ops.EDGE)))
        return Form(select(applies, form.mantissa, IDENTITY[equation.op]), select(applies, form.exponent))

    def _of_body(self, equation: Equation, reach: Reach) -> Form | None:
        def reduced(kind: EquationKind, body: Expr) -> Expr:
            read = self.builder.define(equation.map(self.value), body, kind, equation.bound)
            self.signs.tensors.known[read.name] = (
                self.signs(body) if kind in (Combine.SUM, Combine.PROD) else Sign.UNKNOWN
            )
            return read

        match equation.op:
            case Combine.ASSIGN:
                form = self.form(equation.body, reach)
                return form if form.exponent != 0 or (reach.use == Use.LOG and form.mantissa.is_Mul) else None
            case MatrixOp.DET if reach.use != Use.QUOTIENT:
                parts = (
                    replace(equation, op=kind, loops=equation.bound) for kind in (MatrixOp.SIGN_DET, MatrixOp.LOG_DET)
                )
                return Form(*(self.builder.define_over(equation.free, part) for part in parts))
            case Combine.PROD if reach.use != Use.LOG:
                term = self.form(equation.body, reach)
                mantissa, exponent = self._unit(term) if reach.use == Use.MIXTURE else term
                if exponent != 0:
                    return Form(
                        ONE if mantissa == 1 else reduced(Combine.PROD, mantissa), reduced(Combine.SUM, exponent)
                    )
            case Combine.PROD:
                mantissa, exponent = self.form(equation.body, reach)
                sign = ONE if self.signs(mantissa) else reduced(Combine.PROD, select(ops.LT(mantissa, 0), -1, 1))
                return Form(sign, reduced(Combine.SUM, tidy(exponent + log_of(mantissa, self.signs, magnitude=True))))
            case Combine.SUM | Combine.MAX | Combine.MIN if reach.sums > 0:
                term = self.form(equation.body, reach.into_sum(bool(self.signs(equation.body))))
                if symbols(term.exponent).isdisjoint(indices(equation.bound)):
                    return Form(reduced(equation.op, term.mantissa), term.exponent) if term.exponent != 0 else None
                if (
                    equation.op != Combine.SUM
                    and term.mantissa == 1
                    and (reach.use == Use.LOG or equation.guard == TRUE)
                ):
                    return Form(ONE, reduced(equation.op, term.exponent))
                if equation.op == Combine.MIN:  # the least term would underflow beside the greatest
                    return None
                greatest = reduced(Combine.MAX, self._weight(term))
                present = self._is_present(term)
                # A state that cannot be reached keeps in scale with the others, for the sake of its derivative.
                spare = finite_shift(reduced(Combine.MAX, term.exponent)) if equation.tensor in self._chains else ZERO
                shift = self.builder.define(equation, finite_shift(greatest, spare))
                total = reduced(equation.op, self._shifted(term, shift))
                if present and equation.op == Combine.SUM:
                    return self._total(total, shift, greatest, reach, equation.body)
                return Form(total, shift)
        return None
