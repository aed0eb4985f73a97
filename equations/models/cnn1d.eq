% Three strided convolutions and a linear layer, on MNIST-1D.
train with data = mnist1d, steps = 6000, batch-size = 100

% Signals of length N, C channels, K classes. Each convolution has stride 2 and one zero of padding at either end.
size N = 40, C = 25, K = 10
size N_1 = \lfloor (N - 1) / 2 \rfloor, N_2 = \lfloor (N_1 + 1) / 2 \rfloor, N_3 = \lfloor (N_2 + 1) / 2 \rfloor
const \alpha = 0.01, \lambda = 0.0001

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^N
given y_i \in [K]

param \mathbf{U} \in \mathbb{R}^{C \times 5} \sim \mathcal{N}\left(0, \frac{1}{15}\right)
param \mathbf{V}, \mathbf{W} \in \mathbb{R}^{C \times C \times 3} \sim \mathcal{N}\left(0, \frac{1}{9 C}\right)
param \mathbf{a}, \mathbf{b}, \mathbf{b}' \in \mathbb{R}^C
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times C N_3} \sim \mathcal{N}\left(0, \frac{1}{3 C N_3}\right)
param \boldsymbol{\beta} \in \mathbb{R}^K

g_{cj} = \operatorname{ReLU}\left[a_c + \sum_m U_{cm} \operatorname{pad}[\mathbf{x}_i]_{2j+m-3}\right] \quad j \in \{1, \dots, N_1\}
h_{cj} = \operatorname{ReLU}\left[b_c + \sum_{d,m} V_{cdm} \operatorname{pad}[\mathbf{g}]_{d, 2j+m-3}\right] \quad j \in \{1, \dots, N_2\}
h'_{cj} = \operatorname{ReLU}\left[b'_c + \sum_{d,m} W_{cdm} \operatorname{pad}[\mathbf{h}]_{d, 2j+m-3}\right] \quad j \in \{1, \dots, N_3\}
\mathbf{f} = \boldsymbol{\beta} + \boldsymbol{\Omega} \operatorname{flatten}[\mathbf{h}']

\mathbf{p} = \operatorname{softmax}[\mathbf{f}]
\hat{y}_i = \operatorname{argmax}_k f_k

L = \frac{\lambda}{2} \left(\sum_{c,d,m} (V_{cdm}^2 + W_{cdm}^2) + \|\boldsymbol{\Omega}\|_F^2\right) - \frac{1}{I} \sum_{i=1}^{I} \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = \alpha]
report \mathrm{accuracy} = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[\hat{y}_i = y_i]
