"""Every name that generated code for the CPU may use: in its kernels, and in the plan that orders them."""

# ruff: noqa: F401, F403
from ..abi import *
from ..allreduce import Exchange
from ..bessel import *
from ..config import LANES
from ..extended import *
from ..special import *
from .calls import Fetch, call, next_run
from .gemm import Product
from .linalg.routines import Factorisation
from .math import *
from .panels import Panels
from .simd import *
from .timers import charge
