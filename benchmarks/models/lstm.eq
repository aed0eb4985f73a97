% An LSTM that classifies a sequence. The gates k are input, forget, candidate and output.
size T, D, H = 64, K = 10
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given y_i \in [K]
for k \in \{1, \dots, 4\}:
    param A_k \in \mathbb{R}^{H \times D}
    param B_k \in \mathbb{R}^{H \times H}
    param b_k \in \mathbb{R}^H
    z_{tk} = A_k x_t + B_k h_{t-1} + b_k \quad t \in \{1, \dots, T\}
param W \in \mathbb{R}^{K \times H}
h_0 = \mathbf{0}
c_0 = \mathbf{0}
c_t = \sigma[z_{t,2}] \odot c_{t-1} + \sigma[z_{t,1}] \odot \tanh[z_{t,3}]
h_t = \sigma[z_{t,4}] \odot \tanh[c_t]
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[W h_T]
