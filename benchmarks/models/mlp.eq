% Two hidden layers.
size D, H, K = 10
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
given y_i \in [K]
param U \in \mathbb{R}^{H \times D}
param V \in \mathbb{R}^{H \times H}
param W \in \mathbb{R}^{K \times H}
param a, b \in \mathbb{R}^H
param c \in \mathbb{R}^K
f = W \operatorname{ReLU}[V \operatorname{ReLU}[U x_i + a] + b] + c
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[f]
