"""Fits NIST's nonlinear regressions with a rule from the library, and counts the digits that agree with NIST's.

    python benchmarks/nist.py FOLDER [NAME...] [--start 2] [--rule DampedNewton]

FOLDER holds NAME.csv for each problem, and certified.json, which maps each NAME to its `model` in Python's notation,
its `start1` and `start2`, and its `certified` parameters.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import sympy as sp

import eqc

ROUND, MOST_STEPS = 25, 3000


def spec(model: str, columns: list[str], count: int, rule: str) -> str:
    sides = model.replace("[", "(").replace("]", ")").replace("arctan", "atan").split("=")
    left, right = (sp.latex(sp.sympify(side, rational=True), inv_trig_style="full") for side in sides)
    inputs = ", ".join(f"{name[0]}_{{{name[1:]} i}}" for name in columns)
    return "\n".join(
        [
            "import optimisers",
            r"examples i \in \{1, \dots, I\}",
            rf"given {inputs} \in \mathbb{{R}}",
            rf"param \mathbf{{b}} \in \mathbb{{R}}^{{{count}}}",
            rf"minimize \sum_i ({left} - ({right}))^2 with \operatorname{{{rule}}}",
        ]
    )


def fit(folder: Path, name: str, problem: dict, options: argparse.Namespace) -> tuple[float, int]:
    """The correct digits of the worst parameter, and the steps taken until a round of them changed nothing."""
    table = np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)
    data = {"_".join(column): table[column] for column in table.dtype.names}
    start, certified = np.array(problem[f"start{options.start}"]), np.array(problem["certified"])
    text = spec(problem["model"], list(table.dtype.names), len(start), options.rule)
    model = eqc.loads(text, dtype="float64", backend=options.backend)
    model.params["b"], steps = start, 0
    while steps < MOST_STEPS:
        before = model.params["b"].copy()
        model.fit(data, steps=ROUND, batch_size=None)
        steps += ROUND
        if np.allclose(model.params["b"], before, rtol=1e-10, atol=0):
            break
    return -np.log10(max(np.abs(model.params["b"] / certified - 1).max(), 1e-11)), steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--start", type=int, choices=(1, 2), default=2)
    parser.add_argument("--rule", default="DampedNewton")
    parser.add_argument("--backend", default="numpy")
    options = parser.parse_args()
    problems = json.loads((options.folder / "certified.json").read_text())
    names, reached = options.names or list(problems), 0
    for name in names:
        digits, steps = fit(options.folder, name, problems[name], options)
        reached += digits >= 4
        print(f"{name:10} {digits:5.1f} digits {steps:5} steps", flush=True)
    print(f"{reached} of {len(names)} reach four digits")


if __name__ == "__main__":
    main()
