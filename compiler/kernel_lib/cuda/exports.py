"""Every name that generated code for a GPU may use: in its kernels, and in the plan that orders them."""

# ruff: noqa: F401, F403
from numba import cuda

from eqc.compiler.kernel_lib.abi import *
from eqc.compiler.kernel_lib.allreduce import Exchange
from eqc.compiler.kernel_lib.bessel import *
from eqc.compiler.kernel_lib.extended import *
from eqc.compiler.kernel_lib.special import *

from .blocks import *
from .cublas import Gemm, Matrix
from .executor import Fetch, Launch
from .host_linalg import OnHost
from .math import *
