% A GRU that classifies a sequence, with the reset gate after the product.
size T, D, H = 75, K = 10
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given y_i \in [K]
param A_r, A_z, A_n \in \mathbb{R}^{H \times D}
param B_r, B_z, B_n \in \mathbb{R}^{H \times H}
param b_r, b_z, b_n \in \mathbb{R}^H
param W \in \mathbb{R}^{K \times H}
h_0 = \mathbf{0}
r_t = \sigma[A_r x_t + B_r h_{t-1} + b_r]
z_t = \sigma[A_z x_t + B_z h_{t-1} + b_z]
h_t = z_t \odot h_{t-1} + (1 - z_t) \odot \tanh[A_n x_t + b_n + r_t \odot (B_n h_{t-1})]
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[W h_T]
