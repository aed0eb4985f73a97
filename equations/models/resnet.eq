% A residual convolutional network with batch normalisation, on MNIST-1D.
% System: Batch normalisation
train with data = mnist1d, steps = 1000, batch-size = 50
import optimisers

% Signals of length N, C channels, B residual blocks, K classes.
size N = 40, C = 16, B = 4, K = 10
% The rate falls from α to a hundredth of that by step S. ρ is the weight of a new batch in the running averages.
const \alpha = 0.02, S = 1000, \rho = 0.1

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^N
given y_i \in [K]

param \mathbf{U} \in \mathbb{R}^{C \times 5}
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times C}
param \boldsymbol{\beta} \in \mathbb{R}^K

h_{0cj} = \sum_m U_{cm} \operatorname{pad}[\mathbf{x}_i]_{j+m-3} \quad j \in \{1, \dots, N\}
for l \in \{1, \dots, B\}:
    param \mathbf{W}_l \in \mathbb{R}^{C \times C \times 5}
    param \boldsymbol{\gamma}_l \in \mathbb{R}^C = 1
    param \boldsymbol{\delta}_l \in \mathbb{R}^C = 0
    state \bar{\boldsymbol{\mu}}_l \in \mathbb{R}^C = 0
    state \bar{\mathbf{v}}_l \in \mathbb{R}^C = 1

    % A training step normalises by its batch. Anything else uses the running averages, so examples stay independent.
    \mu_{lc} = \frac{1}{I N} \sum_{i,j} h_{l-1,c,j}
    v_{lc} = \frac{1}{I N} \sum_{i,j} (h_{l-1,c,j} - \mu_{lc})^2
    \hat{h}_{lcj} = \begin{cases}
        \frac{h_{l-1,c,j} - \mu_{lc}}{\sqrt{v_{lc} + 10^{-5}}} & \mathrm{training} \\
        \frac{h_{l-1,c,j} - \bar{\mu}_{lc}}{\sqrt{\bar{v}_{lc} + 10^{-5}}} & \text{otherwise} \end{cases}
    g_{lcj} = \operatorname{ReLU}[\gamma_{lc} \hat{h}_{lcj} + \delta_{lc}]
    h_{lcj} = h_{l-1,c,j} + \sum_{d,m} W_{lcdm} \operatorname{pad}[\mathbf{g}_l]_{d, j+m-3}

z_c = \frac{1}{N} \sum_j \operatorname{ReLU}[h_{Bcj}]
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{z}]
\hat{y}_i = \operatorname{argmax}_k p_k

L = -\frac{1}{I} \sum_{i=1}^{I} \log p_{y_i}
update:
    \bar{\boldsymbol{\mu}} \leftarrow (1 - \rho) \bar{\boldsymbol{\mu}} + \rho \boldsymbol{\mu}
    \bar{\mathbf{v}} \leftarrow (1 - \rho) \bar{\mathbf{v}} + \rho \mathbf{v}
minimize L with \operatorname{Adam}[\alpha = \operatorname{WarmupCosine}[t, \alpha, \alpha / 100, 20, S]]
report \mathrm{accuracy} = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[\hat{y}_i = y_i]
