"""Whether the cuda back end can run here: nothing goes in, and what is missing comes out, with a hint."""

from __future__ import annotations

from importlib.util import find_spec

import numpy as np


def missing_for_cuda() -> tuple[str, ...]:
    import numba

    if numba.config.ENABLE_CUDASIM:
        return ()
    if not find_spec("numba_cuda"):
        return "the cuda back end needs the package numba-cuda", "install the extra eqc[cuda], on Python 3.11 to 3.14"
    if np.lib.NumpyVersion(np.__version__) >= "2.5.0":
        return f"numba-cuda cannot compile with NumPy {np.__version__}", "install the extra eqc[cuda], or 'numpy<2.5'"
    try:
        from numba import cuda
    except ImportError as error:
        return f"numba-cuda cannot be loaded: {error}", "install the extra eqc[cuda] again"
    if not cuda.is_available():
        return ("the cuda back end found no NVIDIA GPU with a driver for CUDA 13",)
    return _too_old()


def _too_old() -> tuple[str, ...]:
    from cuda.bindings import driver, nvrtc
    from numba import cuda

    has, needs = driver.cuDriverGetVersion()[1], cuda.runtime.get_version()[0]
    if has // 1000 < needs:
        message = f"the NVIDIA driver is for CUDA {has // 1000}.{has % 1000 // 10}, and the kernels need CUDA {needs}"
        return message, "update the driver"
    device, oldest = cuda.get_current_device(), divmod(min(nvrtc.nvrtcGetSupportedArchs()[1]), 10)
    if (own := tuple(device.compute_capability)) < oldest:
        message = f"this GPU has compute capability {own[0]}.{own[1]}, and CUDA {needs} needs {oldest[0]}.{oldest[1]}"
        return message, "use a newer one, or the back end cpu"
    return ()
