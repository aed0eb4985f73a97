"""From a lowered entry and a target to a Plan: tasks, then phases of fused kernels, then where each tensor is kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import points
from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.driver.entry_points import Entry
from eqc.compiler.ir.expr import DATA_SIZE, EXAMPLES, KEY, STEPS, Read, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import spans
from eqc.compiler.kernel_lib.kinds import BufferKind, PhaseKind

from .array_contraction import contract_arrays
from .axis_order import with_agreeing_axes
from .collapsing import collapse
from .data_parallel import TOTAL, across_ranks, with_messages
from .early_sums import with_early_sums
from .guard_materialisation import with_masks
from .loop_ir import Phase, Plan, Storage, Target, kernels
from .phases import arrange
from .rehearsal import parted
from .scatters import with_plain_scatters
from .shared_factors import share_factors
from .storage import block_size, in_blocks, lifetimes
from .store_forwarding import forward
from .tasks import Task, tasks, with_own_examples_first, with_partial_sums, with_plain_operands
from .vector_axis import Batches, Size, may_vectorise_within, size_of, suits
from .winograd import with_minimal_filtering


def schedule(entry: Entry, target: Target) -> Plan:
    entry = replace(entry, program=across_ranks(entry.program)) if entry.is_data_parallel else entry
    across = replace(target, within_example=False, is_cooperative=False)
    # Ranks that divide a minibatch must all have one plan, whatever their cores.
    if target.is_device and any(tensor.examples for tensor in entry.program.tensors.values()):
        return replace(_schedule(entry, across), adapts="examples")
    if target.is_device or entry.is_data_parallel:
        return _schedule(entry, across)
    for hint, other in _alternatives(entry, across):
        plan = _schedule(entry, other)
        if (suited := suits(plan)) == Batches.ANY:
            return plan if other.is_cooperative else _with_every_core(entry, plan, target)
        if suited == Batches.SMALL:
            return replace(plan if getattr(target, hint) else _schedule(entry, across), adapts=hint)
    return _schedule(entry, across)


def _with_every_core(entry: Entry, plan: Plan, asked: Target) -> Plan:
    """Workers who take whole examples would be idle when one is evaluated, so they share a few large ones."""
    if entry.commits or entry.refreshed or size_of(entry) == Size.SMALL:
        return plan
    if asked.is_cooperative:
        plan = _schedule(entry, replace(asked, within_example=True))
    return replace(plan, adapts="is_cooperative")


def _alternatives(entry: Entry, across: Target) -> Iterator[tuple[str, Target]]:
    """The other targets that are worth a try, best first. Each has the field that asks for it with few examples."""
    size, within = size_of(entry), replace(across, within_example=True)
    if size != Size.LARGE and may_vectorise_within(entry.program):
        yield "within_example", within
    if size != Size.SMALL:
        yield "is_cooperative", replace(within, is_cooperative=True)


def _with_direct_results(entry: Entry) -> Entry:
    """A result that only copies a sum is that sum."""
    program, outputs = entry.program, dict(entry.outputs)
    for key, name in entry.outputs.items():
        copy = program.formula(name)
        if not copy or copy.op != Combine.ASSIGN or not isinstance(copy.body, Read) or copy.body.args != copy.at:
            continue
        source, formula = program.tensors[copy.body.name], program.formula(copy.body.name)
        is_alike = spans(copy.at, copy.loops, source) and source.domain.origin == program.tensors[name].domain.origin
        if formula and formula.bound and is_alike and source.name not in outputs.values():
            outputs[key] = source.name
    return replace(entry, outputs=outputs).with_program(program)


def _in_place(entry: Entry) -> frozenset[str]:
    """The large inputs that all examples share, and the large results of a plan that has no setup."""
    tensors = entry.program.tensors
    names = [name for name, tensor in tensors.items() if tensor.is_input and not tensor.examples]
    names += () if entry.commits or entry.refreshed else entry.outputs.values()
    large = (name for name in names if points(tensors[name].axes) >= cost_model.MIN_IN_PLACE_NUMBERS)
    return frozenset(name for name in large if not tensors[name].domain.origin)


def _schedule(entry: Entry, target: Target) -> Plan:
    entry = _with_direct_results(entry) if target.is_cooperative else entry
    program, partial = with_plain_operands(entry.program), set[str]()
    if not target.is_device:
        program = with_masks(program, bool(entry.commits), in_pieces=target.is_cooperative)
        if entry.commits:
            margins = frozenset(program.tensors.keys() - entry.program.tensors.keys())
            program = entry.with_program(with_minimal_filtering(program, margins)).program
        target = replace(target, keeps_order=not target.within_example and size_of(entry) == Size.LARGE)
        program = with_own_examples_first(with_plain_scatters(program))
        if target.is_cooperative:
            program = with_agreeing_axes(program, set(entry.results))
        if target.is_cooperative or (target.keeps_order and entry.commits and not entry.is_data_parallel):
            target = replace(target, in_place=_in_place(entry))
        program, partial = with_partial_sums(program)
    entry, kept = replace(entry, program=program), {*entry.outputs.values(), *entry.commits}
    tensors = dict(program.tensors)
    every, tensors = contract_arrays(list(with_messages(tasks(entry, partial, target), tensors)), tensors, kept)
    every = with_early_sums(every, partial) if target.keeps_order else every
    changing = _changing(entry) | (tensors.keys() - program.tensors.keys())
    once = [task for task in every if (entry.commits or entry.refreshed) and not task.writes & changing]
    each = [task for task in every if task not in once]
    setup, steps, update = (arrange(part, Region(()), tensors, target) for part in (once, *parted(each, entry, target)))
    steps += [Phase(PhaseKind.UPDATE, update)] if update else []
    share_factors([*setup, *steps])
    unstored = forward([kernel.body for kernel, _ in kernels([*setup, *steps])], kept, partial)
    for kernel, _ in kernels(steps):
        collapse(kernel, tensors, unstored, target)
    blocks = in_blocks(steps, tensors) - kept - set(_across(every))
    lives = lifetimes([*setup, *steps], blocks)
    constant = {name for task in once for name in task.writes} & {name for task in each for name in task.reads}
    lasting = kept | constant | {name for name, tensor in tensors.items() if tensor.is_input and not tensor.examples}
    kinds = dict.fromkeys(blocks, BufferKind.BLOCK) | dict.fromkeys(target.in_place, BufferKind.IN_PLACE)
    kinds |= dict.fromkeys(() if target.is_cooperative else partial, BufferKind.PARTIAL)
    storage = {
        name: Storage(kinds.get(name, BufferKind.WHOLE), None if name in lasting else lives.get(name))
        for name in tensors
        if name not in unstored
    }
    return Plan(entry, target, tensors, setup, steps, storage, block_size(steps, storage, tensors, target))


def _changing(entry: Entry) -> set[str]:
    """What may differ from one step to the next."""
    program = entry.program
    starts = [*entry.commits, *(name for name, tensor in program.tensors.items() if tensor.examples)]
    starts += entry.refreshed & program.tensors.keys()
    for equation in program.equations:
        used = symbols(equation.body) | symbols(equation.guard) | {loop.hi for loop in equation.loops}
        if used & {DATA_SIZE, EXAMPLES, TOTAL, KEY, STEPS}:
            starts.append(equation.tensor)
    return set(program.descendants(starts))


def _across(every: Iterable[Task]) -> Iterator[str]:
    for task in every:
        yield from (*task.across, *_across(task.inner))
