% Padded 3×3 convolutions, with batch normalisation and a residual connection.
size N = 16, C = 24, K = 10
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{3 \times N \times N}
given y_i \in [K]
param A \in \mathbb{R}^{C \times 3 \times 3 \times 3}
param B \in \mathbb{R}^{C \times C \times 3 \times 3}
param g, b \in \mathbb{R}^C = 1
param W \in \mathbb{R}^{K \times C}
u_{cmn} = \sum_{d,j,k} A_{cdjk} \operatorname{pad}[x_i]_{d, m+j-2, n+k-2} \quad m \in [N], n \in [N]
\mu_c = \frac{1}{I N^2} \sum_{i,m,n} u_{cmn}
v_c = \frac{1}{I N^2} \sum_{i,m,n} (u_{cmn} - \mu_c)^2
h_{cmn} = \operatorname{ReLU}[g_c \frac{u_{cmn} - \mu_c}{\sqrt{v_c + 10^{-5}}} + b_c]
r_{cmn} = u_{cmn} + \sum_{d,j,k} B_{cdjk} \operatorname{pad}[h]_{d, m+j-2, n+k-2}
z_c = \frac{1}{N^2} \sum_{m,n} \operatorname{ReLU}[r_{cmn}]
minimize -\frac{1}{I} \sum_i \log \operatorname{softmax}_{y_i}[W z]
