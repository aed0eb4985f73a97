% A long short-term memory network that classifies a signal from its last state, on MNIST-1D.
train with data = mnist1d, steps = 2000, batch-size = 50
import optimisers

% T steps, H hidden units, K classes. The rate falls from α to a hundredth of that by step S.
size T = 40, H = 32, K = 10
const \alpha = 0.02, S = 2000

examples n \in \{1, \dots, N\}
given \mathbf{x}_n \in \mathbb{R}^T
given y_n \in [K]

param \mathbf{w}_f, \mathbf{w}_i, \mathbf{w}_o, \mathbf{w}_g \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
param \mathbf{U}_f, \mathbf{U}_i, \mathbf{U}_o, \mathbf{U}_g \in \mathbb{R}^{H \times H}
param \mathbf{b}_i, \mathbf{b}_o, \mathbf{b}_g \in \mathbb{R}^H
% The forget gate starts mostly open, so that gradients reach the early steps.
param \mathbf{b}_f \in \mathbb{R}^H = 1
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times H}
param \boldsymbol{\beta} \in \mathbb{R}^K

\mathbf{c}_0 = \mathbf{0}
\mathbf{h}_0 = \mathbf{0}
for t \in \{1, \dots, T\}:
    \mathbf{f}_t = \sigma(\mathbf{b}_f + x_t \mathbf{w}_f + \mathbf{U}_f \mathbf{h}_{t-1})
    \mathbf{i}_t = \sigma(\mathbf{b}_i + x_t \mathbf{w}_i + \mathbf{U}_i \mathbf{h}_{t-1})
    \mathbf{o}_t = \sigma(\mathbf{b}_o + x_t \mathbf{w}_o + \mathbf{U}_o \mathbf{h}_{t-1})
    \mathbf{g}_t = \tanh(\mathbf{b}_g + x_t \mathbf{w}_g + \mathbf{U}_g \mathbf{h}_{t-1})
    \mathbf{c}_t = \mathbf{f}_t \odot \mathbf{c}_{t-1} + \mathbf{i}_t \odot \mathbf{g}_t
    \mathbf{h}_t = \mathbf{o}_t \odot \tanh(\mathbf{c}_t)

\mathbf{p} = \operatorname{softmax}[\boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{h}_T]
\hat{y}_n = \operatorname{argmax}_k p_k

L = -\frac{1}{N} \sum_{n=1}^{N} \log p_{y_n}
minimize L with \operatorname{ClippedAdamW}[\alpha = \operatorname{WarmupCosine}[t, \alpha, \alpha / 100, 20, S]]
report \mathrm{accuracy} = \frac{1}{N} \sum_{n=1}^{N} \mathbb{I}[\hat{y}_n = y_n]
