% Regularisers, each on a linear regression, where its effect is known exactly.

import layers

size D
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{R}

section decay
% System: L2 / weight decay / MAP
% The most probable weights under a normal prior of variance 1 / λ, which are those of ridge regression.
const \lambda = 5
param \mathbf{w} \in \mathbb{R}^D
L = -\log \mathcal{N}(\mathbf{w}; 0, 1 / \lambda) - \sum_i \log \mathcal{N}(y_i; \mathbf{w}^T \mathbf{x}_i, 1)
minimize \frac{L}{I} with \operatorname{SGD}[\alpha = 0.5]

section implicit
% System: Implicit gradient regularisation
% The losses whose flows steps of size α follow: on the full batch, and on average with one example at a time.
const \alpha = 0.1
param \mathbf{w} \in \mathbb{R}^D
\ell_i = \frac{1}{2} (\mathbf{w}^T \mathbf{x}_i - y_i)^2
L = \frac{1}{I} \sum_i \ell_i
\tilde{L}_{\text{GD}} = L + \frac{\alpha}{4} \|\nabla_{\mathbf{w}} L\|^2
\tilde{L}_{\text{SGD}} = \tilde{L}_{\text{GD}} + \frac{\alpha}{4 I} \sum_i \|\nabla_{\mathbf{w}} \ell_i - \nabla_{\mathbf{w}} L\|^2
minimize \tilde{L}_{\text{SGD}} with \operatorname{SGD}[\alpha]

section stopping
% System: Early stopping
% The examples with m = 1 are held out. Training keeps the weights that suited them best.
given m_i \in \{0, 1\}
param \mathbf{w} \in \mathbb{R}^D
\ell_i = \frac{1}{2} (\mathbf{w}^T \mathbf{x}_i - y_i)^2
report \mathrm{held} = \sum_i m_i \ell_i
minimize \sum_i (1 - m_i) \ell_i with \operatorname{SGD}[\alpha = 0.02]
train with steps = 1000, stop-on = held, patience = 5

section dropout
% System: Dropout, weight rescaling
% On average, dropping inputs adds p / (1 − p) · Σ w_d² x_d² to the loss. The survivors are scaled up while training,
% which leaves nothing to rescale afterwards.
const p = 0.25
param \mathbf{w} \in \mathbb{R}^D
random \mathbf{u}_i \in \mathbb{R}^D \sim \operatorname{Uniform}(0, 1)
\hat{y}_i = \mathbf{w}^T \operatorname{Dropout}[\mathbf{x}_i, \mathbf{u}_i, p]
minimize \frac{1}{2 I} \sum_i (\hat{y}_i - y_i)^2 with \operatorname{SGD}[\alpha = 1 / (2 + t)]

section bagging
% System: Bagging / ensembles
% Member b is fitted to a resample that holds example i c_ib times. In a large bootstrap sample, that count is Poisson.
size B = 20
random \mathbf{c}_i \in \mathbb{N}^B \sim \operatorname{Poisson}(1)
state \mathbf{W} \in \mathbb{R}^{B \times D} = 0
\hat{y}_i = \frac{1}{B} \sum_b \mathbf{W}_b^T \mathbf{x}_i
update:
    \mathbf{W}_b \leftarrow \left(\sum_i c_{ib} \mathbf{x}_i \mathbf{x}_i^T\right)^+ \sum_i c_{ib} y_i \mathbf{x}_i
train with steps = 1

section augmentation
% System: Augmentation, noise injection
% Each input is mirrored half the time, which makes the weights symmetric. Noise of variance v acts as a penalty v‖w‖².
const v = 0.5
param \mathbf{w} \in \mathbb{R}^D
random b_i \in \{0, 1\} \sim \operatorname{Bernoulli}(1/2)
random \boldsymbol{\epsilon}_i \in \mathbb{R}^D \sim \mathcal{N}(0, v)
\tilde{x}_{id} = \epsilon_{id} + \begin{cases} x_{i, D + 1 - d} & b_i = 1 \\ x_{id} & \text{otherwise} \end{cases}
minimize \frac{1}{2 I} \sum_i (\mathbf{w}^T \tilde{\mathbf{x}}_i - y_i)^2 with \operatorname{SGD}[\alpha = 1 / (2 + t)]
