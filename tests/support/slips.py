"""The slips that one makes in a formula, for the tests that mutate true claims."""

import re

SLIPS = {
    "sign": [(r" \+ ", " - "), (r" - ", " + "), (r"^-", ""), (r"^(?!-)", "-")],
    "factor": [(r"(?<![\^{])\b2 ", ""), (r"^(?!-)", "2 "), (r" ([+-]) (?![0-9])", r" \1 1.001 ")],
    "transpose": [(r"\^T", ""), (r"\b([ABW])\b(?![\^_])", r"\1^T"), (r"\^\{-1\}", "^{-T}")],
    "index": [
        (r"(?<=_\{)([jkst])\}", r"\1-1}"), (r"(?<=_\{)([jkst])-1\}", r"\1}"), (r"_\{j\}", "_{k}"), (r"_\{k\}", "_{j}"),
        (r"_\{s\}", "_{j}"), (r"_\{(\w),(\w)\}", r"_{\2,\1}"),
    ],
    "limit": [
        (r"=1\}", "=2}"), (r"=(\w)\}", r"=\1+1}"), (r"\+1\}\^", "}^"), (r"\}\^\{(\w)\}", r"}^{\1-1}"),
        (r"\^\{t-1\}", "^{t}"),
    ],
}  # fmt: skip


def slipped(formula, slips):
    """The formula with each of these slips in each position."""
    for pattern, slip in slips:
        for match in re.finditer(pattern, formula):
            yield formula[: match.start()] + match.expand(slip) + formula[match.end() :]
