"""Fits NIST's nonlinear regressions with `eqc.fit`, and counts the digits that agree with NIST's.

    python benchmarks/nist.py FOLDER [NAME...]

FOLDER holds NAME.csv for each problem, and certified.json, which maps each NAME to its `model` in Python's notation,
its `start1` and `start2`, and its `certified` parameters and `certified_sd`. The exit status is 1 unless every problem
reaches six digits from the second start with three in its errors, and 25 reach four from the first.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import sympy as sp

import eqc


def spec(model: str, columns: list[str], count: int) -> str:
    sides = model.replace("[", "(").replace("]", ")").replace("arctan", "atan").split("=")
    left, right = (sp.latex(sp.sympify(side, rational=True), inv_trig_style="full") for side in sides)
    inputs = ", ".join(f"{name[0]}_{{{name[1:]} i}}" for name in columns)
    return "\n".join(
        [
            r"examples i \in \{1, \dots, I\}",
            rf"given {inputs} \in \mathbb{{R}}",
            rf"param \mathbf{{b}} \in \mathbb{{R}}^{{{count}}}",
            rf"minimize \sum_i ({left} - ({right}))^2",
        ]
    )


def digits(found: np.ndarray, certified: list[float]) -> float:
    """Of the worst entry. NIST gives eleven."""
    return float(np.nan_to_num(-np.log10(np.maximum(np.abs(found / certified - 1).max(), 1e-11))))


def fit(folder: Path, name: str, problem: dict, start: int) -> tuple[float, float, str]:
    """The digits of the estimates and of their errors, and how the fit ended."""
    table = np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)
    model = eqc.loads(spec(problem["model"], list(table.dtype.names), len(problem["certified"])), dtype="float64")
    model.params["b"], began = np.array(problem[f"start{start}"]), time.perf_counter()
    result = eqc.fit(model, {"_".join(column): table[column] for column in table.dtype.names})
    found, ending = (
        result.parameters["b"],
        f"{time.perf_counter() - began:.1f} s{'' if result.converged else ', not converged'}",
    )
    return digits(found.estimate, problem["certified"]), digits(found.standard_error, problem["certified_sd"]), ending


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    problems = json.loads((options.folder / "certified.json").read_text())
    names, reached = options.names or list(problems), np.zeros(3, int)
    for name in names:
        first, second = (fit(options.folder, name, problems[name], start) for start in (1, 2))
        reached += first[0] >= 4, second[0] >= 6, second[1] >= 3
        print(
            f"{name:10}",
            *(
                f"start {k + 1}: {x[0]:4.1f} digits, errors {x[1]:4.1f}, {x[2]:8}"
                for k, x in enumerate((first, second))
            ),
            flush=True,
        )
    print(
        f"of {len(names)}: four digits from the first start, {reached[0]}; six from the second, {reached[1]};"
        f" errors to three, {reached[2]}"
    )
    return int(reached[0] < len(names) - 2 or min(reached[1:]) < len(names))


if __name__ == "__main__":
    sys.exit(main())
