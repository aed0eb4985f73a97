"""The configuration beside some weights in; the sizes, constants, labels and preprocessing that it gives out."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from eqc.compiler.ir.loads import Entry
from eqc.runtime.data.images import FILTERS
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Manifest

Configuration = Mapping[str, Any]


def meanings(manifest: Manifest, configuration: Configuration, source: str) -> dict[str, Any]:
    """As notes of a session. A key that the configuration lacks leaves the spec's own value."""
    values, labels = dict[str, float](), dict[str, list[str]]()
    for entry in manifest.layout.entries:
        if (key := _first(entry.names, configuration)) is None:
            continue
        value = configuration[key]
        if not entry.target:
            _require_allowed(entry, key, value, source)
        elif entry.target in manifest.sizes and isinstance(value, dict):
            labels[entry.target] = _labels(key, value, source)
            values[entry.target] = len(value)
        else:
            values[entry.target] = _number(entry, key, value, entry.target in manifest.sizes, source)
    ends = configuration.get("eos_token_id", [])
    ends = [end for end in (ends if isinstance(ends, list) else [ends]) if isinstance(end, int)]
    return {"configured": values, "labels": labels, "end_tokens": ends, "resizing": _resizing(configuration)}


def _first(keys: Sequence[str], configuration: Configuration) -> str | None:
    return next((key for key in keys if key in configuration), None)


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _require_allowed(entry: Entry, key: str, value: Any, source: str) -> None:
    if _written(value) not in entry.allowed:
        message = f"{source} has {key} = {_written(value)}, and {entry.place} expects {' or '.join(entry.allowed)}"
        raise DataError(message, "these weights belong to other equations")


def _number(entry: Entry, key: str, value: Any, is_size: bool, source: str) -> float:
    if type(value) is int and 0 < value < 2**53 if is_size else type(value) in (int, float) and abs(value) < math.inf:
        return int(value) if is_size else float(value)
    wanted = "a positive integer" if is_size else "a number"
    raise DataError(f"{source} has {key} = {_written(value)[:80]}, and {entry.place} needs {wanted} for {entry.target}")


def _labels(key: str, numbered: Mapping[str, Any], source: str) -> list[str]:
    if not numbered or set(numbered) != set(map(str, range(len(numbered)))):
        raise DataError(f"{key} in {source} must have a label for each class, under the numbers from 0")
    return [str(numbered[str(number)]) for number in range(len(numbered))]


def _resizing(configuration: Configuration) -> dict[str, Any]:
    """How `timm`, or an image processor of `transformers`, brings a picture to the model's size."""

    def first(*keys: str) -> Any:
        return configuration.get(_first(keys, configuration) or "")

    if first("pretrained_cfg", "do_resize") is None:
        return {}
    crop, kept = first("pretrained_cfg.crop_pct", "crop_pct"), first("crop_size.height", "crop_size")
    side = first("size.shortest_edge", "size")
    if crop is None and first("do_center_crop") and isinstance(kept, int) and isinstance(side, int) and side:
        crop = kept / side
    number = first("resample")
    own = FILTERS[number] if number in range(len(FILTERS)) else first("pretrained_cfg.interpolation")
    is_cropped = isinstance(crop, int | float) and 0.1 <= crop <= 1
    return {"crop": crop if is_cropped else None, "filter": own if own in FILTERS else "bilinear"}
