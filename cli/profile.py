"""What `eqc train --profile` prints: a row for each line of the spec that takes time, or the same as JSON."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from eqc.runtime.train.profile import Cost, Profile, Row

from .inspect import print_table

_WIDEST_TEXT = 56


def profile_as_json(profile: Profile) -> dict[str, Any]:
    return {"step_seconds": profile.step_seconds, "lines": [asdict(row) for row in profile.rows()]}


def print_profile(profile: Profile) -> None:
    rows, total = profile.rows(), profile.step_seconds
    if not rows:
        return
    table = [("line", "equation", "forward µs", "GFLOP/s", "backward µs", "GFLOP/s", "share")]
    for row in rows:
        share = (row.forward.seconds + row.backward.seconds) / total
        table.append((*_origin(row), *_figures(row.forward), *_figures(row.backward), f"{share:.1%}"))
    costs = [cost for row in rows for cost in (row.forward, row.backward)]
    rest = Cost(max(0, total - sum(cost.seconds for cost in costs)))
    table.append(
        ("", "(waiting for other threads, and the timers)", *_figures(rest), "", "", f"{rest.seconds / total:.1%}")
    )
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print()
    print_table([(*row[:2], *map(str.rjust, row[2:], widths[2:])) for row in table])
    print(f"\na step takes {total * 1e6:,.1f} µs, at {sum(cost.flops for cost in costs) / total / 1e9:.1f} GFLOP/s")


def _origin(row: Row) -> tuple[str, str]:
    if not row.line:
        return "", "(fetching the minibatch)"
    text = row.text if len(row.text) <= _WIDEST_TEXT else row.text[: _WIDEST_TEXT - 3] + "..."
    return f"{PurePath(row.file).name}:{row.line}", text


def _figures(cost: Cost) -> tuple[str, str]:
    if not cost.seconds:
        return "", ""
    return f"{cost.seconds * 1e6:,.1f}", f"{cost.flops / cost.seconds / 1e9:.1f}" if cost.flops else ""
