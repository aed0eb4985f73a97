"""What ten times as many unmatched marks cost a document's reader. It should be about ten times as much."""

import time
from contextlib import suppress

from eqc.compiler.document.page import read_page
from eqc.grammar.diagnostics import Source, SpecError

FLOODS = [
    "\\[ ",
    "\\( ",
    "$",
    "\n",
    "`",
    "<!-- ",
    "\\begin{align}",
    "\\def\\a{\n",
    "```{note}\n",
    "\\input[",
    "\\verb|",
    ":",
    "{% math %}",
    "<script type='math/tex'>",
]


def seconds(text: str, name: str) -> float:
    began = time.process_time()
    with suppress(SpecError):
        read_page(Source(name, text), lambda *_: None)
    return time.process_time() - began


if __name__ == "__main__":
    for name in ("a.tex", "a.md"):
        for unit in FLOODS:
            _, few, many = (seconds(unit * count, name) for count in (10, 2000, 20_000))
            print(f"{name:6} {unit!r:28} {few:6.2f} s {many:6.2f} s", flush=True)
