% Two rounds of graph convolution, on all the nodes at once.
size N, F, H = 16, K = 7
given X \in \mathbb{R}^{N \times F}
given A \in \operatorname{Graph}(N)
given y \in [K]^N
param U \in \mathbb{R}^{F \times H}
param W \in \mathbb{R}^{H \times K}
s_n = (1 + \sum_m A_{nm})^{-1/2}
S = \operatorname{diag}[s] (A + I) \operatorname{diag}[s]
P = \operatorname{rowsoftmax}[S \operatorname{ReLU}[S X U] W]
minimize -\frac{1}{N} \sum_n \log P_{n, y_n}
