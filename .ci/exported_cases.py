"""Checks what `eqc compile --to` writes against the numeric conformance cases in some folders, in float64."""

import json
import sys
import traceback
from pathlib import Path

import numpy as np

import eqc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.frameworks import FRAMEWORKS, assert_close, exported


def check(spec: Path, framework: str) -> None:
    archive = np.load(spec.with_suffix(".npz"))
    params, data, values, gradients, after = (
        {key.partition("/")[2]: archive[key] for key in archive.files if key.startswith(f"{group}/")}
        for group in ("param", "data", "value", "grad", "after")
    )
    meta = json.loads(str(archive["meta"]))
    model = eqc.load(spec, set=meta["set"], dtype="float64", backend="numpy")
    model.params.update(params)
    objectives = list(model._session.manifest.objectives)
    twin = exported(model, framework, [*values, *(["L"] if gradients else [])], bool(after and objectives), data)
    found = twin.values(data)
    for name, value in values.items():
        assert_close(found[name], value, name)
    found = twin.gradient("L", data) if gradients else {}
    for name, value in gradients.items():
        assert_close(found[name], value, f"the gradient by {name}")
    statements = [(name, f"_{k + 1}" if objectives[1:] else "") for k, name in enumerate(objectives)]
    if after:
        twin.train(statements or ["update"], data, meta["steps"])
    for name, value in after.items():
        assert_close(twin.params[name], value, f"{name} after training")


def main(paths: list[Path]) -> int:
    specs = [spec for path in paths for spec in (sorted(path.glob("*.eq")) if path.is_dir() else [path])]
    failed = 0
    for spec in specs:
        for framework in FRAMEWORKS:
            try:
                check(spec, framework)
            except Exception:  # one broken case must not hide the rest
                failed += 1
                print(f"FAIL {spec.stem} in {framework}", traceback.format_exc(-3), sep="\n", flush=True)
    print(f"exported: {len(specs) * len(FRAMEWORKS) - failed} passed, {failed} failed")
    return int(bool(failed or not specs))


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
