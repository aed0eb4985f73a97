"""The families of distributions that are built in."""

from enum import StrEnum, auto


class Family(StrEnum):
    """The prelude names its formulas after these, as in `normal_density`."""

    NORMAL = auto()
    UNIFORM = auto()
    BERNOULLI = auto()
    CATEGORICAL = auto()
    POISSON = auto()


FAMILIES = {
    "N_cal": (Family.NORMAL, 2),
    "Norm": (Family.NORMAL, 2),
    "Uniform": (Family.UNIFORM, 2),
    "Bernoulli": (Family.BERNOULLI, 1),
    "Categorical": (Family.CATEGORICAL, 1),
    "Poisson": (Family.POISSON, 1),
}
"""By ASCII spelling: the family, and the number of its parameters."""
