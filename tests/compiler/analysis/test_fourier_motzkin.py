"""Fourier–Motzkin elimination against the enumeration of every point in a box."""

import itertools
import random

import pytest

from eqc.compiler.analysis.fourier_motzkin import bounds, is_infeasible

ONE, VARIABLES, REACH = (), ("x", 0, ("y", 1)), 3
"""Any hashable value is a variable, 0 included."""
BOX = [{variable: sign, ONE: REACH} for variable in VARIABLES for sign in (1, -1)]


def any_row(generator):
    return {key: generator.randint(-4, 4) for key in (*generator.sample(VARIABLES, generator.randint(1, 3)), ONE)}


def difference(generator):
    """x − y + c. Elimination is exact for these, as every corner of the polyhedron is an integer point."""
    first, second = generator.sample(VARIABLES, 2)
    return {first: 1, second: -1, ONE: generator.randint(-4, 3)}


def systems(row):
    """Each with the values that its points give to the first variable."""
    generator = random.Random(0)
    for _ in range(80):
        rows = [row(generator) for _ in range(generator.randint(1, 5))]
        grid = itertools.product(range(-REACH, REACH + 1), repeat=len(VARIABLES))
        points = (dict(zip((ONE, *VARIABLES), (1, *values), strict=True)) for values in grid)
        inside = (p for p in points if all(sum(c * p[key] for key, c in own.items()) >= 0 for own in rows))
        yield rows + BOX, {point["x"] for point in inside}


@pytest.mark.parametrize("most_rows", [4, 200])
def test_no_point_is_ever_excluded(most_rows):
    for system, values in systems(any_row):
        lo, hi = bounds(system, ONE, "x", most_rows)
        assert all(lo <= value <= hi for value in values), system
        assert not (values and is_infeasible(system, ONE, most_rows)), system


def test_bounds_on_differences_are_exact():
    found = list(systems(difference))
    assert {bool(values) for _, values in found} == {True, False}
    for system, values in found:
        lo, hi = bounds(system, ONE, "x", 200)
        assert {x for x in range(-9, 10) if lo <= x <= hi} == values, system
        assert is_infeasible(system, ONE, 200) == (not values), system


def test_rounding_finds_what_holds_only_for_integers():
    between_one_and_one = [{"x": 2, "y": -1}, {"x": -2, "y": 1}, {"y": 1, ONE: -1}, {"y": -1, ONE: 1}]  # 2x = y = 1
    lo, hi = bounds(between_one_and_one, ONE, "x", 200)
    assert lo > hi
    assert bounds([{"x": 3, ONE: -4}], ONE, "x", 200) == (2, float("inf"))
