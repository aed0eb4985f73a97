% One round of graph attention, and a dense layer.
import layers
size N, F, H = 32, K = 7
given X \in \mathbb{R}^{N \times F}
given A \in \operatorname{Graph}(N)
given y \in [K]^N
param U \in \mathbb{R}^{F \times H}
param a, b \in \mathbb{R}^H
param W \in \mathbb{R}^{H \times K}
\operatorname{near}[n] = \{m : A_{nm} \ne 0 \lor m = n\}
Z = X U
e_{nm} = \exp[\operatorname{LeakyReLU}[a \cdot Z_n + b \cdot Z_m]]
O_{nh} = \frac{\sum_{m \in \operatorname{near}[n]} e_{nm} Z_{mh}}{\sum_{m \in \operatorname{near}[n]} e_{nm}}
P = \operatorname{rowsoftmax}[\operatorname{ReLU}[O] W]
minimize -\frac{1}{N} \sum_n \log P_{n, y_n}
