"""A file, a folder or the id of a Hugging Face model in; its tensors, configuration and tokenizer out."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors

from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_CONFIGURATIONS, _TOKENIZER = ("config.json", "preprocessor_config.json"), "tokenizer.json"
_HUB_ID = re.compile(r"(?P<repository>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")
_DTYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": ml_dtypes.bfloat16, "BOOL": "?",
    "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1", "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1",
}  # fmt: skip


@dataclass(frozen=True)
class Tensor:
    name: str
    path: Path
    dtype: str
    shape: tuple[int, ...]
    offset: int

    @property
    def is_real(self) -> bool:
        return "F" in self.dtype

    def mapped(self) -> Array:
        """The file's own bytes, which leave the process's memory again with the array."""
        if self.dtype not in _DTYPES:
            raise UsageError(f"{self.name} in {self.path} has the type {self.dtype}, which eqc does not read")
        if not (count := math.prod(self.shape)):
            return np.empty(self.shape, _DTYPES[self.dtype])
        return np.asarray(np.memmap(self.path, _DTYPES[self.dtype], "r", self.offset, count)).reshape(self.shape)


@dataclass(frozen=True)
class Published:
    name: str
    tensors: Mapping[str, Tensor]
    metadata: Mapping[str, str]
    folder: Path

    def configuration(self) -> dict[str, Any]:
        """The keys within an object are joined to its own by dots. A null is left out."""
        files = (self.folder / name for name in _CONFIGURATIONS)
        return {key: value for file in files if file.is_file() for key, value in _flattened(_json(file))}

    def tokenizer(self) -> str:
        file = self.folder / _TOKENIZER
        return json.dumps(_json(file), separators=(",", ":")) if file.is_file() else ""


def find(source: str | os.PathLike[str]) -> Published:
    """Only a string that could be no path of this computer's is asked of the hub."""
    name, path = os.fspath(source), Path(source)
    hub_id = _HUB_ID.fullmatch(source) if isinstance(source, str) and not source.endswith(".safetensors") else None
    if hub_id and not os.path.exists(hub_id["owner"]):
        path = _downloaded(hub_id["repository"], hub_id["revision"])
    if not path.exists():
        hint = "weights are a safetensors file, a model's folder, or a Hugging Face id such as openai-community/gpt2"
        raise UsageError(f"cannot read {name} as safetensors: there is no such file or folder", hint)
    tensors, metadata = dict[str, Tensor](), dict[str, str]()
    for file in tensor_files(path, name):
        own, metadata = _header(file)
        if twice := [key for key in own if key in tensors]:
            raise UsageError(f"{twice[0]} is in both {tensors[twice[0]].path} and {file}")
        tensors |= own
    return Published(name, tensors, metadata, path if path.is_dir() else path.parent)


def _downloaded(repository: str, revision: str | None) -> Path:
    if not find_spec("huggingface_hub"):
        message = f"there is no folder {repository}, and a download needs the package huggingface_hub"
        raise UsageError(message, "install eqc[pretrained]")
    from huggingface_hub import errors, hf_hub_download

    def fetched(name: str) -> Path | None:
        """Offline, a file that is not in the cache counts as missing. The configuration is too important for that."""
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except errors.EntryNotFoundError as error:
            response = getattr(error, "response", getattr(error.__cause__, "response", None))
            if name == _CONFIGURATIONS[0] and getattr(response, "status_code", None) != HTTPStatus.NOT_FOUND:
                raise
            return None

    try:
        configuration = fetched(_CONFIGURATIONS[0])
        if not (weights := fetched(_WEIGHTS) or fetched(_INDEX)):
            message = f"there is no folder {repository}, and no {_WEIGHTS} or {_INDEX} can be downloaded from it"
            raise UsageError(message, "eqc reads only safetensors")
        others = [file.name for file in tensor_files(weights, repository) if file != weights]
        found = [configuration, *map(fetched, (*others, *_CONFIGURATIONS[1:], _TOKENIZER))]
    except (OSError, ValueError, errors.HfHubHTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(f"there is no folder {repository}, and it cannot be downloaded", reason) from None
    if any(file and file.parent != weights.parent for file in found):
        raise UsageError(f"{repository} changed while it was downloaded", "try again")
    return weights.parent


def tensor_files(path: Path, name: str) -> Sequence[Path]:
    if path.is_dir():
        found = [path / own for own in (_WEIGHTS, _INDEX) if (path / own).is_file()][:1]
        found = found or sorted(path.glob("*.safetensors"))
        if len(found) != 1:
            hint = f"name one of {', '.join(file.name for file in found)}" if found else "eqc reads only safetensors"
            raise UsageError(f"{name} has no {_WEIGHTS} and no {_INDEX}", hint)
        path = found[0]
    if not path.name.endswith(".index.json"):
        return [path]
    shards = _json(path).get("weight_map")
    if not isinstance(shards, dict) or not all(isinstance(x, str) and Path(x).name == x for x in shards.values()):
        raise UsageError(f"the weight_map of {path} must give each tensor a file in the same folder")
    return [path.with_name(shard) for shard in dict.fromkeys(shards.values())]


def _header(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The library checks the file. It does not tell where a tensor lies, so that is read from the header."""
    try:
        with safetensors.safe_open(path, "numpy"), path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            start = file.tell()
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise UsageError(f"cannot read {path} as safetensors: {error}") from None
    metadata = header.pop("__metadata__", None) or {}
    tensors = (
        Tensor(key, path, x["dtype"], tuple(x["shape"]), start + x["data_offsets"][0]) for key, x in header.items()
    )
    return {tensor.name: tensor for tensor in tensors}, metadata


def _json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"cannot read {path} as JSON: {error}") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path} must hold a JSON object")
    return content


def _flattened(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if value is not None:
            yield prefix + key, value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
