"""Picture files in; an array of them out, at the size of the spec's input, with values from 0 to 1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.runtime.errors import DataError
from eqc.runtime.manifest import Array
from eqc.runtime.session import Session

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".gif": "GIF", ".webp": "WEBP"}
_MODES = {1: "L", 3: "RGB"}
FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")
"""By Pillow's numbers, which `transformers` writes."""
_RESIZING = {"crop": 1.0, "filter": "bicubic"}
"""Where the weights say nothing of it."""
_LARGEST = 1 << 26
"""In pixels, after resizing."""


def files_in(name: str) -> list[Path]:
    """The picture, or those in a folder that has no arrays, in the order of their names."""
    path = Path(name)
    listed = [path] if not path.is_dir() else [] if any(path.glob("*.npy")) else sorted(path.iterdir())
    return [file for file in listed if file.suffix.lower() in _FORMATS and file.is_file()]


def read(session: Session, files: Sequence[Path]) -> dict[str, Array]:
    given = ((key, session.manifest.names[key]) for key in session.manifest.having(Role.GIVEN))
    found = {key: name.shape for key, name in given if name.examples == 1 and name.shape and _is_picture(name.shape)}
    if len(found) != 1:
        hint = r"given \mathbf{x}_i \in [0, 1]^{3 \times 224 \times 224}"
        raise DataError("pictures need one input of channels × rows × columns, whose sizes have values", hint)
    ((key, shape),) = found.items()
    resizing = session.progress.notes.get("resizing") or _RESIZING
    pixels = np.stack([_pixels(file, shape, resizing) for file in files])
    return {key: np.divide(pixels, 255, dtype=session.dtype)}


def is_resizing(note: Mapping[str, Any]) -> bool:
    return note["filter"] in FILTERS and (note["crop"] is None or 0.1 <= note["crop"] <= 1)


def _is_picture(shape: Sequence[int]) -> bool:
    return len(shape) == 3 and shape[0] in _MODES


def _pixels(file: Path, shape: Sequence[int], resizing: Mapping[str, Any]) -> Array:
    from PIL import Image, ImageOps

    channels, rows, columns = shape
    try:
        with Image.open(file, formats=list(_FORMATS.values())) as opened:
            picture = ImageOps.exif_transpose(opened)
            if picture.mode.startswith("I"):  # 16 bits, which `convert` would clip
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            picture = picture.convert(_MODES[channels])
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DataError(f"cannot read {file} as a picture: {error}") from None
    width, height = _resized(picture.size, (columns, rows), resizing["crop"])
    if width * height > _LARGEST:
        raise DataError(f"{file} is too narrow to cut a picture from: it has {picture.width} × {picture.height} pixels")
    left, top = round((width - columns) / 2), round((height - rows) / 2)
    picture = picture.resize((width, height), Image.Resampling[resizing["filter"].upper()])
    kept = np.asarray(picture.crop((left, top, left + columns, top + rows)))
    return kept.reshape(rows, columns, channels).transpose(2, 0, 1)


def _resized(own: tuple[int, int], wanted: tuple[int, int], crop: float | None) -> tuple[int, int]:
    """Without a crop it is stretched. With one it keeps its proportions, and that share of a side is then cut out."""
    if crop is None:
        return wanted
    (width, height), (least_width, least_height) = own, (int(side / crop) for side in wanted)
    return max(least_width, width * least_height // height), max(least_height, height * least_width // width)
