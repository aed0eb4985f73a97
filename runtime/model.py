"""The Python interface: `load`, `loads`, the Model that they give, `fit` and `derive`."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.runtime.present.derivation import backward_pass
from eqc.runtime.rl.environments import Environment
from eqc.runtime.train.loop import Run, positive

from . import checkpoint, evaluation, feeding
from .compilation import loader
from .compilation.extraction import model_of
from .data import frames, labels, validation
from .errors import UsageError
from .manifest import Array, RequestKind
from .present import display
from .present.generation import continued, following
from .rl import rollouts
from .session import Progress, Session

if TYPE_CHECKING:
    from eqc.runtime.comparison.verdict import Comparison
    from eqc.runtime.estimation.result import Fit

Data = Mapping[str, Any] | None


def load(
    spec: str | os.PathLike[str], set: Mapping[str, Any] | None = None, dtype: str | None = None, backend: str = "cpu",
    seed: int | None = None,
) -> Model:  # fmt: skip
    """Open a `.eq` file, `file.eq:SECTION`, a document, a model of the library, or a checkpoint.

    `set` overrides sizes and constants. `dtype` and `seed` default to the checkpoint's, or to float32 and 0.
    """
    return _warned(open_session(os.fspath(spec), set or {}, dtype, backend, seed))


def loads(
    text: str,
    set: Mapping[str, Any] | None = None,
    dtype: str | None = None,
    backend: str = "cpu",
    seed: int | None = None,
) -> Model:
    """As `load`, from the text of a spec. Its imports are looked for in the working folder and in the library."""
    return _warned(_fresh(loader.of_text(text), set or {}, dtype, backend, seed))


def fit(spec: str | os.PathLike[str] | Model, data: Data = None, set: Mapping[str, Any] | None = None) -> Fit:
    """Minimise on all the data until it converges, in double precision, and give the estimates with their errors.

    A `Model` starts from its parameters, and is left with the estimates.
    """
    from eqc.runtime.estimation import driver

    if isinstance(spec, Model) and set:
        raise UsageError("a model has its sizes and constants already", "give `set` to `load` or `loads`")
    model = spec if isinstance(spec, Model) else load(spec, set, "float64")
    return replace(driver.fit(model._session, frames.mapping(model._session, data)).result(), model=model)


def derive(
    spec: str | os.PathLike[str] | Model,
    of: str | None = None,
    wrt: str | Sequence[str] | None = None,
    format: str = "unicode",
) -> str:
    """The backward pass of a spec, a checkpoint or a model, as terminal text, as LaTeX, or as claims."""
    found = spec._session.spec if isinstance(spec, Model) else model_of(checkpoint.spec_of(os.fspath(spec)))
    by = [wrt] if isinstance(wrt, str) else wrt or ()
    text = display.Derivation(backward_pass(found, of or "", by, format))
    text.typeset = lambda: backward_pass(found, of or "", by, "latex")
    return text


def open_session(name: str, settings: Mapping[str, Any], dtype: str | None, backend: str, seed: int | None) -> Session:
    if loader.is_checkpoint(name):
        return checkpoint.restore(
            checkpoint.read(name), None, settings, _named(dtype), backend, seed and positive("the seed", seed, 0)
        )
    return _fresh(model_of(loader.find(name)), settings, dtype, backend, seed)


def _named(dtype: Any) -> str | None:
    return dtype if dtype is None or isinstance(dtype, str) else str(getattr(dtype, "__name__", dtype))


def _fresh(
    spec: loader.Spec, settings: Mapping[str, Any], dtype: str | None, backend: str, seed: int | None
) -> Session:
    return Session(spec, settings, _named(dtype) or "float32", backend, Progress(positive("the seed", seed or 0, 0)))


def _warned(session: Session) -> Model:
    for warning in session.manifest.warnings:
        warnings.warn(warning, stacklevel=3)
    return Model(session)


def _is_true(answer: object) -> bool:
    """A truth value of Python, NumPy or PyTorch. A count that a callback happens to return is none."""
    is_scalar = hasattr(answer, "item") and math.prod(getattr(answer, "shape", ())) == 1
    return (answer.item() if is_scalar else answer) is True  # type: ignore[attr-defined]


class Model:
    """A spec with values for its parameters. `load` and `loads` make one."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def params(self) -> MutableMapping[str, Array]:
        """The parameters and the state, as NumPy arrays."""
        return _Params(self._session)

    @property
    def labels(self) -> dict[str, list[str]]:
        """The text labels of the classes, in their order, under the size that counts them."""
        return {size: list(own) for size, own in self._session.progress.notes.get("labels", {}).items()}

    def evaluate(self, name: str, data: Data = None, *, count: int | None = None) -> Array:
        """The value of a name. `count` is the number of examples where no data gives it, as when drawing samples."""
        session, count = self._session, None if count is None else positive("the count", count)
        with session.tentatively():
            data = feeding.learn_sizes(session, frames.mapping(session, data))
            value = evaluation.numbers(session, RequestKind.EVALUATE, [self._single(name)], data, count)[name]
        return labels.decoded(session, name, value)

    def generate(self, name: str, prompt: str | Sequence[int], count: int) -> str | list[int]:
        """What follows a text, or a list of classes. At each position, `name` must be the class that comes next."""
        session, count = self._session, positive("the count", count, 0)
        with session.tentatively():
            if isinstance(prompt, str):
                return continued(session, self._single(name), prompt, count)
            tokens = validation.as_numbers("the prompt", prompt)
            if tokens.ndim != 1 or not tokens.size or tokens.dtype.kind not in "iu":
                raise UsageError("the prompt must be a text, or a list of one or more classes as integers")
            return list(following(session, self._single(name), tokens.tolist(), count))

    def gradient(self, name: str, data: Data = None, wrt: Sequence[str] | None = None) -> dict[str, Array]:
        """The derivative of a scalar by every parameter, or by the names in `wrt`."""
        session = self._session
        with session.tentatively():
            found = self._gradient(name, feeding.learn_sizes(session, frames.mapping(session, data)), wrt)
        return display.gradients(name, found)

    def _gradient(self, name: str, data: Mapping[str, Any], wrt: Sequence[str] | None) -> dict[str, Array]:
        session = self._session
        names, of = session.manifest.names, self._single(name)
        wanted = session.manifest.having(Role.PARAM) if wrt is None else [wrt] if isinstance(wrt, str) else wrt
        by = list(dict.fromkeys(key for family in wanted for key in session.members(family)))
        if names[of].examples or names[of].shape:
            raise UsageError(
                f"{of} is not one number, so it has no gradient", "sum it, or define its derivative in the spec"
            )
        if integers := [key for key in by if names[key].values.is_integer and names[key].role != Role.DEFINED]:
            raise UsageError(f"{integers[0]} takes only whole values, so nothing has a derivative by it")
        return evaluation.numbers(session, RequestKind.GRADIENT, [of, *by], data) if by else {}

    def fit(
        self, data: Data = None, steps: int | None = None, batch_size: int | Literal["spec"] | None = "spec", *,
        epochs: int | None = None, environment: Environment | None = None,
        callback: Callable[[int, float], object] | None = None, every: int | None = None,
    ) -> dict[str, list[Any]]:  # fmt: skip
        """Train, going on from where the last call stopped. Gives the lists `step` and `loss`.

        `batch_size=None` is the full batch, and so is the default unless the spec has a `train with batch-size`.
        `environment` is a Gymnasium id, or a function that makes one. Then `return` lists each episode's total reward.
        `callback` gets the step and the recent loss after each epoch, or `every` so many steps. True from it stops.
        """
        session, settings = self._session, self._session.manifest.settings
        batch = (int(settings.get("batch-size", 0)) or None) if batch_size == "spec" else batch_size
        environment = rollouts.chosen(environment, settings.get("environment"))
        with session.training:
            with session.tentatively():
                run = Run(session, frames.mapping(session, data), steps, epochs, batch, environment=environment)
            run.pause = (run.per_epoch if every is None else positive("every", every)) if callback else 0
            try:
                with closing(iter(run)) as chunks:
                    for taken in chunks:
                        is_due = callback and taken % run.pause == 0
                        if callback and is_due and _is_true(callback(session.progress.position.step, run.loss)):
                            break
            finally:
                with session.lock:
                    run.note_curve()
        return run.history()

    def equations(self) -> list[Any]:
        """The forward and backward equations of the objective, or of `L`, as compiled. Each is a SymPy `Eq`."""
        from eqc.compiler.render.to_sympy import forward_and_backward

        session = self._session
        with session.lock:
            program = session.build.elaborated.program
        return display.Equations(forward_and_backward(program, session.found, session.manifest.losses))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint, which `load` opens."""
        with self._session.lock:
            checkpoint.save(self._session, Path(path))

    def save_weights(self, path: str | os.PathLike[str]) -> None:
        """Write `params` alone, as plain safetensors. The labels of classes go in its metadata."""
        with self._session.lock:
            checkpoint.save_weights(self._session, dict(self.params), Path(path))

    def load_weights(self, path: str | os.PathLike[str]) -> None:
        """Set `params` from a safetensors file, a model's folder or a Hugging Face id: all that it has, or none.

        Another program's tensors are found by the spec's `load` statements, or without any, by the spec's own names.
        """
        from eqc.runtime.pretrained.loading import load_weights

        load_weights(self._session, path)

    def to_torch(self, output: str | None = None) -> Any:
        """A `torch.nn.Module` that computes `output`, or the objective, and its derivatives with eqc's kernels."""
        if not find_spec("torch"):
            raise UsageError("to_torch needs the package torch")
        if not (output := output or next(iter(self._session.manifest.losses), None)):
            raise UsageError("name what the module should compute, as in to_torch('f')")
        from eqc.runtime.present.torch_module import Module

        with self._session.lock:
            return Module(self._session, self._single(output))

    def compare(
        self, implementation: Callable[..., Any], data: Data = None, *, output: str | None = None,
        params: Mapping[str, str] | None = None, call: Callable[..., Any] | None = None, arrays: str | None = None,
        tolerance: float | None = None,
    ) -> Comparison:  # fmt: skip
        """Does a PyTorch module, or a function of PyTorch's, JAX's or NumPy's arrays, compute the spec?

        `output` names what it gives, `params` pairs the spec's parameters with a module's, and `call(module, …)` calls
        a module whose arguments are not the spec's inputs. Without `data`, the inputs are drawn.
        """
        from eqc.runtime.comparison.driver import Options, compare

        return compare(self._session, implementation, data, Options(output, params or {}, call, arrays, tolerance))

    def _single(self, name: str) -> str:
        if (members := self._session.members(name)) != [name]:
            raise UsageError(f"the members of {name} differ in shape; ask for one of {', '.join(members)}")
        return name

    def _repr_latex_(self) -> str:
        return display.listing(self._session.spec)

    def __repr__(self) -> str:
        return f"<eqc.Model of {self._session.spec.name}, at step {self._session.progress.position.step}>"


class _MissingParameter(UsageError, KeyError):
    pass


class _Params(MutableMapping[str, Array]):
    def __init__(self, session: Session) -> None:
        self._session = session

    def _keys(self) -> list[str]:
        return [key for key in self._session.manifest.having(Role.PARAM, Role.STATE) if "." not in key]

    def _require(self, key: str) -> None:
        if key not in self._keys():
            raise _MissingParameter(
                f"there is no parameter or state {key}", f"there are {', '.join(self._keys()) or 'none'}"
            )

    def __getitem__(self, key: str) -> Array:
        self._require(key)
        with self._session.lock:
            value = feeding.stored(self._session, [key], {})[key]
            self._session.share([key])
            return value

    def __setitem__(self, key: str, value: Array) -> None:
        self._require(key)
        session, array = self._session, validation.as_numbers(key, value)
        with session.tentatively():
            feeding.assign(session, key, np.array(array, order="C"))

    def __delitem__(self, key: str) -> None:
        raise UsageError("a parameter cannot be removed")

    def __contains__(self, key: object) -> bool:
        return key in self._keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(self._keys())

    def __repr__(self) -> str:
        return f"<parameters {', '.join(self)}>"
