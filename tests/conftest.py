import gc
import os
from pathlib import Path

import pytest

from eqc.compiler.driver.instrumentation import observing
from eqc.compiler.ir.verifier import InvalidProgram, verify

# Compiled kernels are kept between runs, apart from the user's own.
os.environ.setdefault("EQC_CACHE", str(Path(__file__).parent.parent / "build" / "test-cache"))


@pytest.fixture(autouse=True, scope="session")
def verify_after_every_pass():
    def observer(run):
        try:
            if run.stage:
                verify(run.result, run.stage)
        except InvalidProgram as error:
            pytest.fail(f"after the pass {run.name} of {run.phase}: {error}")

    with observing(observer):
        yield


@pytest.fixture(autouse=True)
def without_jaxs_collector():
    """A KeyboardInterrupt that lands in JAX's callback is lost, and some tests raise one."""
    gc.callbacks[:] = [callback for callback in gc.callbacks if not callback.__module__.startswith("jax")]
