% A fully connected ReLU classifier of any depth, on MNIST-1D.
% System: Deep MLP of any depth
train with data = mnist1d, steps = 6000, batch-size = 100

size D = (40, 100, 100, 10)
size K = \operatorname{len}[D] - 2
const \alpha = 0.01, \lambda = 0.0003, \mu = 0.0005

examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^{D_0}
given y_i \in [D_{K+1}]

% The variance is that of a uniform draw within ±1/√D_k, the usual start for a linear layer.
for k \in \{0, \dots, K\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D_{k+1} \times D_k} \sim \mathcal{N}\left(0, \frac{1}{3 D_k}\right)
    param \boldsymbol{\beta}_k \in \mathbb{R}^{D_{k+1}} = 0

\mathbf{f}_0 = \boldsymbol{\beta}_0 + \boldsymbol{\Omega}_0 \mathbf{x}_i
for k \in \{1, \dots, K\}:
    \mathbf{h}_k = \operatorname{ReLU}[\mathbf{f}_{k-1}]
    \mathbf{f}_k = \boldsymbol{\beta}_k + \boldsymbol{\Omega}_k \mathbf{h}_k

\mathbf{p} = \operatorname{softmax}[\mathbf{f}_K]
\hat{y}_i = \operatorname{argmax}_c f_{K,c}

% The penalty makes the first layer sparse, so that each unit looks at a few inputs, and keeps the others small.
R = \lambda \sum_{m,n} |\Omega_{0,m,n}| + \frac{\mu}{2} \sum_{k=1}^{K} \|\boldsymbol{\Omega}_k\|_F^2
\ell_i = -\log p_{y_i}
L = R + \frac{1}{I} \sum_{i=1}^{I} \ell_i
minimize L with \operatorname{Adam}[\alpha = \alpha]
report \mathrm{accuracy} = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[\hat{y}_i = y_i]
