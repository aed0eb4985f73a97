"""Every name that generated code for the CPU may use: in its kernels, and in the plan that orders them."""

# ruff: noqa: F401, F403
from eqc.compiler.kernel_lib.abi import *
from eqc.compiler.kernel_lib.allreduce import Exchange
from eqc.compiler.kernel_lib.bessel import *
from eqc.compiler.kernel_lib.config import LANES
from eqc.compiler.kernel_lib.cpu.linalg.routines import Factorisation
from eqc.compiler.kernel_lib.extended import *
from eqc.compiler.kernel_lib.special import *

from .calls import Fetch, call, next_run
from .gemm import Product
from .math import *
from .simd import *
from .timers import charge
