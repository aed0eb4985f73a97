"""Times the refusal of inputs past each limit, and how the time to read one grows with its length.

python benchmarks/limits.py
"""

from __future__ import annotations

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

_HEAD = "param a \\in \\mathbb{R} = 1\n"
_LINE = "examples i \\in [I]\ngiven x_i, y_i \\in \\mathbb{R}\nL = \\sum_i x_i y_i"
_CLASSIFIER = r"""examples i \in [I]
given x_i \in \mathbb{R}^9
given y_i \in [3]
param W \in \mathbb{R}^{3 \times 9}
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[W x_i]"""


def word(number: int) -> str:
    return "\\mathrm{v" + "".join("abcdefghij"[int(digit)] for digit in str(number)) + "}"


def chain(count: int, first: str, line: str) -> str:
    """In the lines, # stands for a new name and @ for the one before."""
    lines = (line.replace("#", word(k + 1)).replace("@", word(k)) for k in range(count))
    return "\n".join([first.replace("#", word(0)), *lines, ""])


EXCESSES = {
    "a file of 6 MB": "b = a\n" * 1_000_000,
    "a statement of 900,000 symbols": "L = a" + "+a" * 450_000,
    "200,000 nested brackets": "L = " + "(" * 200_000 + "a" + ")" * 200_000,
    "a macro that doubles": "\\def\\m#1{\\m{#1#1}}\nL = \\m a",
    "functions that double": chain(40, "#[x] = x + 1", "#[x] = @[@[x]]") + f"L = {word(40)}[a]",
    "imports 100 deep": "import m0",
    "a size that is squared 40 times": chain(40, "size # = 99", "size # = @^2"),
    "a matrix of 10¹² entries": "param A \\in \\mathbb{R}^{10^6 \\times 10^6}\nL = \\sum_{m,n} A_{mn}",
}
GROWING: dict[str, tuple[int, str, Callable[[int], str], str]] = {
    "equations": (200, "a.eq", lambda n: _HEAD + chain(n, "# = a", "# = \\tanh[@] + a"), "check a.eq"),
    "displays": (200, "a.tex", lambda n: f"% eqc: {_HEAD}" + chain(n, "$$# = a$$", "$$# = \\sin @$$"), "verify a.tex"),
    "rows": (50_000, "a.csv", lambda n: "x,y\n" + "".join(f"{k}.5,{k % 7}\n" for k in range(n)),
             "run line.eq --data a.csv --output L --backend numpy"),
}  # fmt: skip


def cost(folder: Path, arguments: str, status: int, cache: str = "") -> tuple[float, float]:
    """The seconds and megabytes of a whole command, with an empty cache unless one is named."""
    command, began = [sys.executable, "-m", "eqc", *arguments.split()], time.perf_counter()
    environment = os.environ | {"EQC_CACHE": str(folder / cache) if cache else tempfile.mkdtemp(dir=folder)}
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
    )
    _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        sys.exit(f"eqc {arguments} did not exit with {status}")
    return time.perf_counter() - began, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def large_table(folder: Path) -> tuple[str, float, float]:
    """One training step and the loss on all rows, with the kernels already compiled."""
    draws = random.Random(0)
    rows = (",".join([*(f"{draws.gauss():.6f}" for _ in range(9)), draws.choice("abc")]) + "\n" for _ in range(20_000))
    block = "".join(rows)
    (folder / "a.eq").write_text(_CLASSIFIER)
    for blocks in (1, 100):
        with (folder / "a.csv").open("w") as file:
            file.writelines([",".join(f"p{k}" for k in range(9)) + ",y\n", *[block] * blocks])
        found = cost(folder, "train a.eq --data a.csv --bind x=p* --steps 1 --batch-size 100 -o a.ckpt", 0, "warm")
    return f"2,000,000 rows of 9 numbers and a label, {(folder / 'a.csv').stat().st_size / 1e6:.0f} MB", *found


def long_chain(folder: Path, count: int) -> tuple[float, float]:
    """From an empty cache to the end of one training step."""
    links = chain(count, "examples i \\in [I]\ngiven x_i \\in \\mathbb{R}\n# = x", "# = @ + a \\sin[@] / 1000")
    (folder / "a.eq").write_text(f"{_HEAD}{links}minimize \\sum_i {word(count)}^2")
    (folder / "a.csv").write_text("x\n0.5\n1.5\n")
    return cost(folder, "train a.eq --data a.csv --steps 1 -o chain.ckpt", 0)


def main(folder: Path) -> None:
    (folder / "line.eq").write_text(_LINE)
    for k in range(100):
        (folder / f"m{k}.eq").write_text(f"import m{k + 1}")
    print("| refused | seconds | MB |\n| --- | --- | --- |")
    for name, text in EXCESSES.items():
        (folder / "a.eq").write_text(_HEAD + text)
        print("| {} | {:.1f} | {:.0f} |".format(name, *cost(folder, "run a.eq --output L", 2)), flush=True)
    print("\n| read | seconds | ten times as many |\n| --- | --- | --- |")
    for name, (count, file, make, arguments) in GROWING.items():
        seconds = []
        for length in (count, 10 * count):
            (folder / file).write_text(make(length))
            seconds.append(f"{cost(folder, arguments, 0)[0]:.1f}")
        print(f"| {count:,} {name} | {' | '.join(seconds)} |", flush=True)
    print("\n| table | seconds | MB |\n| --- | --- | --- |")
    print("| {} | {:.1f} | {:.0f} |".format(*large_table(folder)))
    print("\n| chained equations | seconds | MB |\n| --- | --- | --- |")
    for count in (20, 200, 2000):
        print("| {:,} | {:.0f} | {:.0f} |".format(count, *long_chain(folder, count)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
