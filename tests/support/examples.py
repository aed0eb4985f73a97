"""A small classifier and its data, which several test files share so that it is compiled once."""

import numpy as np

CLASSIFIER = r"""
size D, K = 3
const \alpha = 0.05
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in [K]
param \mathbf{W} \in \mathbb{R}^{K \times D}
random \boldsymbol{\epsilon}_i \in \mathbb{R}^K \sim \mathcal{N}(0, 0.01)
\mathbf{f} = \mathbf{W} \mathbf{x}_i
\hat{y}_i = \operatorname{argmax}_k f_k
L = -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[\mathbf{f} + \mathbb{I}[\mathrm{training}] \boldsymbol{\epsilon}_i]
minimize L with \operatorname{Adam}[\alpha = \alpha]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\hat{y}_i = y_i]
"""  # noqa: E501


def clusters(count=50, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, count)
    return {"x": 4 * np.eye(3, 4)[y] + 0.5 * rng.standard_normal((count, 4)), "y": y}
