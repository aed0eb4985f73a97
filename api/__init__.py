"""eqc compiles the equations of deep learning into trained models. The names load on first use, to start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .grammar.diagnostics import Error, SpecError
    from .runtime.errors import DataError, Diverged, Failed, UsageError
    from .runtime.model import Model, derive, fit, load, loads
    from .runtime.verify.driver import verify
    from .runtime.verify.verdict import Verdict

__all__ = [
    "DataError",
    "Diverged",
    "Error",
    "Failed",
    "Model",
    "SpecError",
    "UsageError",
    "Verdict",
    "derive",
    "fit",
    "load",
    "loads",
    "verify",
]

_HOMES = {
    **dict.fromkeys(("Error", "SpecError"), "grammar.diagnostics"),
    **dict.fromkeys(("DataError", "Diverged", "Failed", "UsageError"), "runtime.errors"),
    **dict.fromkeys(("Model", "derive", "fit", "load", "loads"), "runtime.model"),
    "verify": "runtime.verify.driver",
    "Verdict": "runtime.verify.verdict",
}


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext eqc` adds the `%%eq` cell."""
    import_module(".runtime.notebook", __name__).register(shell)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eqc' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
