"""The value of a claim's side at a point that the refuter draws, and that of the same formula compiled as a model."""

import warnings
from contextlib import suppress
from itertools import product
from random import Random

import numpy as np

import eqc
from eqc.compiler.ir.kinds import Role
from eqc.compiler.verify.refute.arithmetic.budget import Undefined, budget
from eqc.compiler.verify.refute.arithmetic.numbers import as_float
from eqc.compiler.verify.refute.interpreter.integration import elements
from eqc.compiler.verify.refute.interpreter.points import Manner, Point, Style
from eqc.compiler.verify.refute.sizing import Sizing
from eqc.compiler.verify.refute.trials import Problem, Trial
from support.claims import theory


def claimed(head, formula, seed, examples=3):
    """The formula's value as the side of a claim, and the inputs that it read. `head` fixes every size."""
    known, (claim,) = theory(f"{head}\nclaim {formula} = {formula}")
    problem = Problem(known, claim, claim.links[0])
    sizing, generator = Sizing(problem), Random(seed)
    for _ in range(10):  # a maximum over a node's neighbours needs it to have some
        point = Point(sizing.sizes((examples,) * sizing.open), Style(generator, [Manner.GENERIC]))
        with suppress(Undefined), budget.evaluation(512, tie_bits=384):
            return _evaluated(problem, Trial(problem, point).frame)
    raise Undefined


def _evaluated(problem, frame):
    side, tensors = problem.predicate.left, [problem.theory.program.tensors[name] for name in problem.names]
    shape = side.shape(frame, ())
    value = [as_float(side.value(frame, (), offsets)) for offsets in product(*map(range, shape))]
    return np.reshape(value, shape), {t.name: _array(frame, t) for t in tensors if t.role in (Role.GIVEN, Role.PARAM)}


def _array(frame, tensor):
    own = elements(frame, tensor.name, ())
    values = np.array([as_float(frame.read(tensor.name, element)) for element in own])
    values = values.reshape([len(set(indices)) for indices in zip(*own, strict=True)])
    return values.astype(int) - int(tensor.domain.origin) if tensor.domain.is_integer else values


def compiled(head, formula, inputs):
    with warnings.catch_warnings(action="ignore"):
        model = eqc.loads(f"{head}\n\\mathrm{{side}} = {formula}", backend="numpy", dtype="float64")
        model.params.update({name: value for name, value in inputs.items() if name in model.params})
        return model.evaluate("side", {name: value for name, value in inputs.items() if name not in model.params})
