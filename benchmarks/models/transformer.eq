% A causal transformer with GELU and normalisation before each block, one token to a row.
import layers
size N, D, H, C = 65, K = 2, F = 4D, Q = D / H
examples i \in \{1, \dots, I\}
given x_{in}, y_{in} \in [C] \quad n \in \{1, \dots, N\}
param E \in \mathbb{R}^{C \times D}
param P \in \mathbb{R}^{N \times D}
param Y \in \mathbb{R}^{D \times C}

Z_{0nd} = E_{x_n, d} + P_{nd}
for l \in \{1, \dots, K\}:
    param W_{ql}, W_{kl}, W_{vl} \in \mathbb{R}^{H \times D \times Q}
    param W_{ol} \in \mathbb{R}^{H \times Q \times D}
    param A_l \in \mathbb{R}^{D \times F}
    param B_l \in \mathbb{R}^{F \times D}
    U_{ln} = \operatorname{LayerNorm}[Z_{l-1,n}]
    for h \in \{1, \dots, H\}:
        S_{lh} = \frac{(U_l W_{qlh}) (U_l W_{klh})^\top}{\sqrt{Q}}
        M_{lhnm} = \begin{cases} S_{lhnm} & m \le n \\ -\infty & \text{otherwise} \end{cases}
        O_{lh} = \operatorname{rowsoftmax}[M_{lh}] (U_l W_{vlh})
    R_l = Z_{l-1} + \sum_h O_{lh} W_{olh}
    V_{ln} = \operatorname{LayerNorm}[R_{ln}]
    Z_l = R_l + \operatorname{GELU}[V_l A_l] B_l
G = \operatorname{rowsoftmax}[Z_K Y]
minimize -\frac{1}{I N} \sum_{i,n} \log G_{n, y_n}
