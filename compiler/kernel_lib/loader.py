"""From a configuration to an instance of the library: the same files, imported under a package name of its own.

Numba freezes a function's globals as it compiles, and names the machine code after the function's module. So two
precisions can share a process only as two sets of modules. They differ in nothing but `config`.
"""

import hashlib
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

_FOLDER = Path(__file__).parent
_LOADERS = ("loader.py", "embedded.py")


@dataclass(frozen=True)
class Configuration:
    device: str
    """`cpu` or `cuda`, which is also the name of its subpackage."""
    dtype: str
    lanes: int
    registers: int


@cache
def sources(configuration: Configuration) -> dict[str, str]:
    """The text of each module of an instance, by its path in the package."""
    paths = sorted([*_FOLDER.glob("*.py"), *(_FOLDER / configuration.device).rglob("*.py")])
    texts = {
        path.relative_to(_FOLDER).as_posix(): path.read_text(encoding="utf-8")
        for path in paths
        if path.name not in _LOADERS
    }
    settings = {
        "IS_CUDA": configuration.device == "cuda",
        "DTYPE": configuration.dtype,
        "LANES": configuration.lanes,
        "REGISTERS": configuration.registers,
    }
    return texts | {"config.py": "".join(f"{name} = {value!r}\n" for name, value in settings.items())}


@cache
def package_name(configuration: Configuration) -> str:
    """It changes with any of the sources, so machine code that is cached under it is never stale."""
    text = "\0".join(f"{path}\0{source}" for path, source in sources(configuration).items())
    return f"eqc_kernel_lib_{hashlib.sha256(text.encode()).hexdigest()[:24]}"


def exports_name(configuration: Configuration) -> str:
    """The module from which generated code imports everything."""
    return f"{package_name(configuration)}.{configuration.device}.exports"


def load(configuration: Configuration, module: str) -> ModuleType:
    """A module of the instance, such as `cpu.executor`. From then on, `import` finds the others too."""
    name = package_name(configuration)
    if name not in sys.modules:
        package, config = module_from_spec(ModuleSpec(name, None, is_package=True)), ModuleType(f"{name}.config")
        package.__path__ = [str(_FOLDER)]
        exec(sources(configuration)["config.py"], vars(config))
        sys.modules.setdefault(config.__name__, config)  # first, or another thread could import the default
        sys.modules.setdefault(name, package)
    return import_module(f"{name}.{module}")
