% A network written on the whole data matrix, one example to a row.
size N, D, H = 150, K = 10
given X \in \mathbb{R}^{N \times D}
given y \in [K]^N
param U \in \mathbb{R}^{D \times H}
param V \in \mathbb{R}^{H \times H}
param W \in \mathbb{R}^{H \times K}
param a, b \in \mathbb{R}^H
P = \operatorname{rowsoftmax}[\tanh[\tanh[X U + \mathbf{1} a^\top] V + \mathbf{1} b^\top] W]
minimize -\frac{1}{N} \sum_n \log P_{n, y_n}
