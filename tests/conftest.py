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
