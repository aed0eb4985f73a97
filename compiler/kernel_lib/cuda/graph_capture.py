"""Records the launches of a step as a CUDA graph, so that each later step costs the host one call."""

import weakref
from collections.abc import Callable
from typing import Any

from numba import cuda

from .blocks import SIMULATED


def graph_driver() -> Any:
    if SIMULATED:
        return None
    from cuda.bindings import driver

    return driver


def recorded(launch_all: Callable[[], None], stream: Any) -> Callable[[], None]:
    """Something that does what `launch_all` does. That must have run before, so that its kernels are loaded."""
    if not (driver := graph_driver()):
        return launch_all
    queue = int(stream)
    with cuda.defer_cleanup():
        if int(driver.cuStreamBeginCapture(queue, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED)[0]):
            return launch_all
        try:
            launch_all()
        finally:
            status, graph = driver.cuStreamEndCapture(queue)
    if int(status):
        return launch_all
    status, ready = driver.cuGraphInstantiate(graph, 0)
    driver.cuGraphDestroy(graph)
    if int(status):
        return launch_all

    def replay() -> None:
        if int(status := driver.cuGraphLaunch(ready, queue)[0]):
            raise RuntimeError(f"CUDA could not launch a step: {status}")

    weakref.finalize(replay, driver.cuGraphExecDestroy, ready)
    return replay
