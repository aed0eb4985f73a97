% Three convolutions of width 3 and stride 2.
size C = 15, K = 10
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{1 \times 40}
given y_i \in [K]
param A \in \mathbb{R}^{C \times 1 \times 3}
param B, E \in \mathbb{R}^{C \times C \times 3}
param a, b, e \in \mathbb{R}^C
param W \in \mathbb{R}^{K \times 4C}
param w \in \mathbb{R}^K
u_{cn} = \operatorname{ReLU}[a_c + \sum_{d,k} A_{cdk} x_{d, 2n+k-2}] \quad n \in [19]
v_{cn} = \operatorname{ReLU}[b_c + \sum_{d,k} B_{cdk} u_{d, 2n+k-2}] \quad n \in [9]
z_{cn} = \operatorname{ReLU}[e_c + \sum_{d,k} E_{cdk} v_{d, 2n+k-2}] \quad n \in [4]
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[W \operatorname{flatten}[z] + w]
