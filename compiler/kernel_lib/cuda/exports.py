"""Every name that generated code for a GPU may use: in its kernels, and in the plan that orders them."""

# ruff: noqa: F401, F403
from numba import cuda

from ..abi import *
from ..allreduce import Exchange
from ..bessel import *
from ..extended import *
from ..special import *
from .blocks import *
from .cublas import Gemm
from .host_linalg import OnHost
from .math import *
from .steps import Fetch, Launch
