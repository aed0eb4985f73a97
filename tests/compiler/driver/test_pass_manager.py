"""Phases repeat as they say, passes are chosen for the target, and an observer sees each."""

from dataclasses import replace

import eqc
from eqc.compiler.driver import entry_points, pipeline
from eqc.compiler.driver.instrumentation import observing
from eqc.compiler.driver.pass_manager import LoweringTarget, Pass, PassManager, Phase, Repeat


def entry(text, name="y"):
    return entry_points.evaluation(eqc.loads(text, backend="numpy")._session.build.fixed, [name])


def passes(target):
    lowered, runs = entry("given x \\in \\mathbb{R}\nu = x^2\ny = \\frac{\\partial u}{\\partial x}"), []
    with observing(runs.append):
        pipeline.lower(lowered, target)
    assert all(run.seconds >= 0 for run in runs)
    return {(run.phase, run.name) for run in runs}


def test_a_fixed_point_is_of_the_equations_and_not_of_their_number():
    def halved(program, _):
        return program.with_equations(
            replace(e, body=e.body // 2) if e.body.is_Integer else e for e in program.equations
        )

    manager = PassManager(entry("y = 100"), LoweringTarget.FLOAT64)
    manager.run(Phase("halve", (Pass("halve", halved),), repeat=Repeat.TO_FIXED_POINT))
    assert [e.body for e in manager.program.equations if e.body.is_Integer] == [0]


def test_passes_are_chosen_for_the_target():
    running, reading, tracing = map(passes, (LoweringTarget.FLOAT32, LoweringTarget.READING, LoweringTarget.TRACING))
    assert ("differentiate", "reverse mode") in running & reading & tracing
    assert ("guard", "cases") in running - reading
    assert ("optimise", "inline") in reading - tracing
    assert not any("edges" in name for _, name in running)
