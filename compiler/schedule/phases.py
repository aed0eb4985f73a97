"""Orders tasks into kernels and phases, so that loops fuse and the workers meet at few barriers."""

from __future__ import annotations

from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, volume
from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir.expr import FALSE, TRUE, reads, symbols
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Tensor, indices
from eqc.compiler.kernel_lib.kinds import PhaseKind

from .contractions import as_product, has_separate_rows
from .data_parallel import is_exchange
from .fusion import Nest, as_nest, insert, shared_loops
from .gpu_mapping import as_tiles, map_threads
from .large_products import as_panels, division
from .loop_ir import (
    Assignment,
    Exchange,
    Factorisation,
    Fetch,
    Kernel,
    Loop,
    Phase,
    Product,
    Repeat,
    Step,
    Target,
    ThreadMapping,
    kernels,
    leaves,
    read,
    written,
)
from .scatters import sorted_key
from .tasks import Task, own_example

_PREFERRED = (PhaseKind.SERIAL, PhaseKind.SPLIT, PhaseKind.EXAMPLES, None)
_Members = dict[Phase, list[Task]]
"""The tasks in each phase, in their order."""


@dataclass(eq=False)
class _Job:
    task: Task
    kind: PhaseKind | None
    """The kind of phase that it belongs in. A recurrence that has phases of its own has none."""
    work: Nest | Product | Factorisation | Fetch | Exchange | Repeat
    guard: Expr = TRUE
    across: frozenset[str] = frozenset()
    runs: str = ""
    mapping: ThreadMapping = ThreadMapping.THREAD
    members: _Members = field(default_factory=dict)


def arrange(tasks: Sequence[Task], around: Region, tensors: Mapping[str, Tensor], target: Target) -> list[Step]:
    """In a cooperative plan, the tasks of each phase over examples are then arranged again, as phases within it."""
    return _cooperating(*_arranged(tasks, around, tensors, target), around, tensors, target)


def _cooperating(
    steps: list[Step], members: _Members, around: Region, tensors: Mapping[str, Tensor], target: Target
) -> list[Step]:
    def within_block(task: Task) -> Task:
        return replace(task, by_example=False, across=frozenset(), inner=tuple(map(within_block, task.inner)))

    def changed(step: Step) -> Step:
        if isinstance(step, Repeat):
            inner = _cooperating(step.body, members, Region((*around.loops, step.axis)), tensors, target)
            return replace(step, body=inner)
        if isinstance(step, Phase) and step.kind == PhaseKind.EXAMPLES:
            return Phase(PhaseKind.BLOCKS, arrange(list(map(within_block, members[step])), around, tensors, target))
        return step

    return list(map(changed, steps)) if target.is_cooperative else steps


def _arranged(
    tasks: Sequence[Task], around: Region, tensors: Mapping[str, Tensor], target: Target
) -> tuple[list[Step], _Members]:
    jobs = [job for task in tasks if (job := _job(task, around, tensors, target)).guard != FALSE]
    waits, followers = _waits(jobs), [list[int]() for _ in jobs]
    for number, others in enumerate(waits):
        for other in others:
            followers[other].append(number)
    steps = _Steps(target, any(job.kind == PhaseKind.EXAMPLES for job in jobs))
    ready = [number for number, others in enumerate(waits) if not others]
    while ready:
        chosen = min(ready[: cost_model.READY_WINDOW], key=lambda number: steps.preference(jobs[number]))
        steps.add(jobs[chosen])
        ready.remove(chosen)
        for number in followers[chosen]:
            waits[number].remove(chosen)
            if not waits[number]:
                insort(ready, number)
    places = {task: place for place, task in enumerate(tasks)}
    return steps.steps, {phase: sorted(own, key=lambda x: places.get(x, 0)) for phase, own in steps.members.items()}


def _waits(jobs: Sequence[_Job]) -> list[set[int]]:
    """Each job follows the last that wrote what it uses, and those that have since read what it writes."""
    writers, readers, waits = dict[str, int](), dict[str, list[int]](), list[set[int]]()
    for number, task in enumerate(job.task for job in jobs):
        waits.append({writers[name] for name in task.reads | task.writes if name in writers})
        waits[-1].update(*(readers.pop(name, ()) for name in task.writes))
        writers |= dict.fromkeys(task.writes, number)
        for name in task.reads:
            readers.setdefault(name, []).append(number)
    return waits


def _job(task: Task, around: Region, tensors: Mapping[str, Tensor], target: Target) -> _Job:
    kind = PhaseKind.EXAMPLES if task.by_example else PhaseKind.SERIAL
    if task.sweep:
        body, members = _arranged(task.inner, Region((*around.loops, task.sweep.axis)), tensors, target)
        repeat = Repeat(task.sweep.axis, task.sweep.backward, body, task.local, task.sweep.halts)
        only = body[0] if len(body) == 1 else None
        has_barriers = bool(_across(task) & task.writes)
        if isinstance(only, Phase) and only.kind in (PhaseKind.SERIAL, PhaseKind.EXAMPLES) and not has_barriers:
            return _Job(task, only.kind, replace(repeat, body=only.body), across=_across(task))
        return _Job(task, None, repeat, members=members)
    if task.equation is None:
        return _Job(task, kind, Fetch(task.fetched))
    if is_exchange(task.equation):
        return _Job(task, PhaseKind.EXCHANGE, Exchange(task.equation))
    own = set(indices(task.equation.loops))
    outside = [part for part in conjuncts(task.equation.guard) if not symbols(part) & own and not reads(part)]
    equation = replace(task.equation, guard=all_of(p for p in conjuncts(task.equation.guard) if p not in outside))
    guard = around.decide(all_of(outside))
    may_split, recognise = kind == PhaseKind.SERIAL, as_panels if target.is_cooperative else as_product
    work: Nest | Product | Factorisation
    if equation.op in PRIMITIVES:
        work, divisible = Factorisation(equation), False
    elif target.is_device:
        if tiled := as_tiles(equation, task.start, target):
            return _Job(task, kind, tiled, guard)
        nest, mapping = map_threads(as_nest(equation, task.start, tensors, target), tensors, target)
        key = sorted_key(equation, tensors) if mapping == ThreadMapping.ROWS else None
        return _Job(task, kind, nest, guard, runs=key[0] if key else "", mapping=mapping)
    elif product := recognise(equation, task.start, around.where(guard), tensors, target):
        is_large = volume(equation.loops) >= cost_model.MIN_SPLIT_PRODUCT_POINTS
        is_separable = division(product) != (False, False) if target.is_cooperative else has_separate_rows(product)
        work, divisible = product, is_large and is_separable
    else:
        work = as_nest(equation, task.start, tensors, target)
        is_large = volume(equation.loops) >= cost_model.MIN_SPLIT_POINTS
        divisible = is_large and bool(work.outer) and extent(work.outer[work.split_depth]) > 1
        if (
            is_large
            and may_split
            and not work.outer
            and not own_example(equation)
            and (key := sorted_key(equation, tensors))
        ):
            first = replace(equation, loops=(key[1], *(loop for loop in equation.loops if loop != key[1])))
            return _Job(task, PhaseKind.SPLIT, replace(work, equation=first), guard, runs=key[0])
    return _Job(task, PhaseKind.SPLIT if divisible and may_split else kind, work, guard, task.across)


def _across(task: Task) -> frozenset[str]:
    return task.across.union(*map(_across, task.inner))


class _Steps:
    """The phases so far. The last phase, and its last kernel, are still open."""

    def __init__(self, target: Target, has_examples: bool) -> None:
        self.target, self.has_examples = target, has_examples
        self.steps: list[Step] = []
        self.members: _Members = {}
        self.phase: Phase | None = None
        self.kernel: Kernel | None = None
        self.reads, self.writes, self.across = set[str](), set[str](), set[str]()
        """Those of the open phase's jobs."""

    def preference(self, job: _Job) -> tuple[int, ...]:
        """Stay among the examples as long as possible. Elsewhere, small things first: loops that follow need them."""
        fits, joined = self._fits_phase(job), self._joined(job)
        fused = len(joined) if joined and self.kernel and job.task.reads & written(self.kernel.body) else 0
        fused += bool(joined) and self.target.is_device  # it saves a launch
        if self.phase and self.phase.kind == PhaseKind.EXAMPLES and fits:
            return (0,) if self.target.keeps_order else (0, -fused, not isinstance(job.work, Nest | Fetch))
        if job.kind == PhaseKind.EXCHANGE:  # it waits until nothing else can be done, so that many go in one message
            return (0,) if fits else (2,)
        if self.target.is_cooperative and not self.has_examples:  # the program's order keeps few tensors alive
            return 1, -fused
        rank = _PREFERRED.index(job.kind)
        return 1, -fused, rank, isinstance(job.work, Nest) and bool(job.work.outer), not fits

    def _fits_phase(self, job: _Job) -> bool:
        if self.phase is None or self.phase.kind != job.kind:
            return False
        if job.kind == PhaseKind.SPLIT:
            return not (self.writes & (job.task.reads | job.task.writes) or self.reads & job.task.writes)
        return not (job.across & self.writes or self.across & job.task.writes)

    def _joined(self, job: _Job) -> list[Loop]:
        """The open kernel's loops that the job could share."""
        if not (self.phase and self.kernel and isinstance(job.work, Nest) and self.kernel.guard == job.guard):
            return []
        if self.phase.kind == PhaseKind.SPLIT and job.kind in (PhaseKind.SPLIT, PhaseKind.SERIAL):
            inside = written(self.kernel.body) | read(self.kernel.body)
            others = [kernel for kernel, _ in kernels(self.phase.body) if kernel is not self.kernel]
            if any(
                written(k.body) & (job.task.reads | job.task.writes) or read(k.body) & job.task.writes for k in others
            ):
                return []
            used = job.task.reads | job.task.writes if self.target.is_cooperative else job.task.reads
            joined = shared_loops(self.kernel.body, job.work, self.target) if used & inside else []
            return joined if len(joined) > self.kernel.split_depth == job.work.split_depth else []
        joined = shared_loops(self.kernel.body, job.work, self.target) if self._fits_phase(job) else []
        if self.target.is_device:  # all of a kernel's statements have the same outer loops
            joins_all = joined and len(joined) == len(job.work.outer) and _is_innermost(joined[-1])
            return joined if joins_all and _may_follow(self.kernel, job) else []
        return joined

    def add(self, job: _Job) -> None:
        if job.kind is None:
            assert isinstance(job.work, Repeat)
            self.steps.append(job.work)
            self.members |= job.members
            self.phase = self.kernel = None
            return
        joined = self._joined(job)
        if self.phase is None or not (joined or self._fits_phase(job)):
            self.phase, self.kernel = Phase(job.kind), None
            self.reads, self.writes, self.across = set(), set(), set()
            self.steps.append(self.phase)
        self.members.setdefault(self.phase, []).append(job.task)
        self.reads |= job.task.reads
        self.writes |= job.task.writes
        self.across |= job.across
        if isinstance(job.work, Repeat):
            self.phase.body.append(job.work)
            self.kernel = None
            return
        if self.kernel is None or not self._takes(self.kernel, job, joined):
            is_split = self.phase.kind == PhaseKind.SPLIT
            depth = job.work.split_depth if is_split and isinstance(job.work, Nest) else 0
            self.kernel, joined = Kernel(job.guard, [], is_split, depth, job.runs, job.mapping), []
            self.phase.body.append(self.kernel)
        if isinstance(job.work, Nest):
            insert(self.kernel.body, job.work, joined)
        else:
            self.kernel.body.append(job.work)

    def _takes(self, kernel: Kernel, job: _Job, joined: list[Loop]) -> bool:
        if kernel.is_split:
            return bool(joined)
        if self.target.is_device:
            is_scalar = isinstance(job.work, Nest) and not job.work.outer
            scalars = is_scalar and all(isinstance(node, Assignment) for node in kernel.body)
            return bool(joined) or (scalars and kernel.guard == job.guard and _may_follow(kernel, job))
        inner = joined and _is_innermost(joined[-1]) and job.task.reads & written(joined[-1].body)
        limit = cost_model.MAX_FUSED_KERNEL_STATEMENTS if inner else cost_model.MAX_KERNEL_STATEMENTS
        return kernel.guard == job.guard and _length(kernel) < limit


def _length(kernel: Kernel) -> int:
    """In statements, of which a long one counts as several."""
    own = list(leaves(kernel.body))
    long = sum(len(x.equation.reads) // cost_model.LONG_STATEMENT_READS for x in own if isinstance(x, Assignment))
    return len(own) + cost_model.LONG_STATEMENT_WEIGHT * long


def _may_follow(kernel: Kernel, job: _Job) -> bool:
    """On a GPU, one thread goes on from an element that is finished."""
    finishes = kernel.mapping in (ThreadMapping.THREAD, ThreadMapping.WARP, ThreadMapping.BLOCK)
    return job.mapping == ThreadMapping.THREAD and finishes and _length(kernel) < cost_model.MAX_FUSED_KERNEL_STATEMENTS


def _is_innermost(loop: Loop) -> bool:
    return not any(isinstance(node, Loop) for node in loop.body)
