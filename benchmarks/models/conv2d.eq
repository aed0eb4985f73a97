% Two 5×5 convolutions, each with max pooling, and two dense layers.
size K = 10
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{1 \times 28 \times 28}
given y_i \in [K]
param A \in \mathbb{R}^{10 \times 1 \times 5 \times 5}
param B \in \mathbb{R}^{20 \times 10 \times 5 \times 5}
param U \in \mathbb{R}^{50 \times 320}
param W \in \mathbb{R}^{K \times 50}
param a \in \mathbb{R}^{10}
param b \in \mathbb{R}^{20}
param u \in \mathbb{R}^{50}
param w \in \mathbb{R}^K
p_{cmn} = a_c + \sum_{d,j,k} A_{cdjk} x_{d, m+j-1, n+k-1} \quad m \in [24], n \in [24]
q_{cmn} = \operatorname{ReLU}[\max_{j, k \in \{0, 1\}} p_{c, 2m-j, 2n-k}] \quad m \in [12], n \in [12]
r_{cmn} = b_c + \sum_{d,j,k} B_{cdjk} q_{d, m+j-1, n+k-1} \quad m \in [8], n \in [8]
s_{cmn} = \operatorname{ReLU}[\max_{j, k \in \{0, 1\}} r_{c, 2m-j, 2n-k}] \quad m \in [4], n \in [4]
f = W \operatorname{ReLU}[U \operatorname{flatten}[s] + u] + w
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[f]
