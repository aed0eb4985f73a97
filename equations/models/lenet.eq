% Two rounds of convolution and max pooling, then two dense layers, on 8×8 handwritten digits.
% System: LeNet-5
train with data = digits, steps = 1000, batch-size = 50
import layers

% Images of side N, kernels of odd side F centred at P, C_1 and C_2 channels, D hidden units, K classes.
size N = 8, F = 3, C_1 = 8, C_2 = 16, D = 64, K = 10
size P = (F + 1) / 2, N_1 = N / 2, N_2 = N_1 / 2
% ρ is the probability of dropout.
const \alpha = 0.005, \rho = 0.2

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^{N \times N}
given y_i \in [K]

param \mathbf{U} \in \mathbb{R}^{C_1 \times F \times F}
param \mathbf{a} \in \mathbb{R}^{C_1}
param \mathbf{V} \in \mathbb{R}^{C_2 \times C_1 \times F \times F}
param \mathbf{a}' \in \mathbb{R}^{C_2}
param \mathbf{W} \in \mathbb{R}^{D \times C_2 N_2^2}
param \mathbf{b} \in \mathbb{R}^D
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times D}
param \boldsymbol{\beta} \in \mathbb{R}^K
random \mathbf{u}_i \in \mathbb{R}^D \sim \operatorname{Uniform}(0, 1)

g_{cjk} = \operatorname{ReLU}\left[a_c + \sum_{m,n} U_{cmn} \operatorname{pad}[\mathbf{x}_i]_{j+m-P, k+n-P}\right] \quad j, k \in \{1, \dots, N\}
h_{cjk} = \max_{m, n \in \{0, 1\}} g_{c, 2j-m, 2k-n} \quad j, k \in \{1, \dots, N_1\}

g'_{cjk} = \operatorname{ReLU}\left[a'_c + \sum_{d,m,n} V_{cdmn} \operatorname{pad}[\mathbf{h}]_{d, j+m-P, k+n-P}\right] \quad j, k \in \{1, \dots, N_1\}
h'_{cjk} = \max_{m, n \in \{0, 1\}} g'_{c, 2j-m, 2k-n} \quad j, k \in \{1, \dots, N_2\}

\mathbf{z} = \operatorname{ReLU}[\mathbf{b} + \mathbf{W} \operatorname{flatten}[\mathbf{h}']]
\mathbf{f} = \boldsymbol{\beta} + \boldsymbol{\Omega} \operatorname{Dropout}[\mathbf{z}, \mathbf{u}_i, \rho]

\mathbf{p} = \operatorname{softmax}[\mathbf{f}]
\hat{y}_i = \operatorname{argmax}_k f_k

L = -\frac{1}{I} \sum_{i=1}^{I} \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = \alpha]
report \mathrm{accuracy} = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[\hat{y}_i = y_i]
