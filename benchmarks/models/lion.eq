% GELU and dropout, trained by an optimiser that is written here.
import layers
size D, H = 200, K = 10
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
given y_i \in [K]
param U \in \mathbb{R}^{H \times D}
param V \in \mathbb{R}^{H \times H}
param W \in \mathbb{R}^{K \times H}
random r_i, s_i \in \mathbb{R}^H \sim \operatorname{Uniform}(0, 1)
g = \operatorname{Dropout}[\operatorname{GELU}[U x_i], r_i, 0.1]
h = \operatorname{Dropout}[\operatorname{GELU}[V g], s_i, 0.1]
L = -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[W h]

rule \operatorname{Lion}[\alpha = 0.0001, \beta = 0.9, \gamma = 0.99]:
    state m = 0
    d = \frac{\partial L}{\partial \phi}
    \phi \leftarrow \phi - \alpha \operatorname{sign}[\beta m + (1 - \beta) d]
    m \leftarrow \gamma m + (1 - \gamma) d
minimize L with \operatorname{Lion}
