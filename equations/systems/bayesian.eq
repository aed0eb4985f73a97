% Predictions that average over parameters or functions, and the kernels of wide networks.

size N, D
given \mathbf{X} \in \mathbb{R}^{N \times D}
given \mathbf{y} \in \mathbb{R}^N
given \mathbf{x}^* \in \mathbb{R}^D

section predictive
% System: Bayesian predictive
% The density of a new output y* of a line through the origin, whose slope has a standard normal prior.
const v = 1
given y^* \in \mathbb{R}
J[w] = \mathcal{N}(w; 0, 1) \prod_n \mathcal{N}(y_n; w X_{n1}, v)
p = \frac{\int_{\mathbb{R}} \mathcal{N}(y^*; w x^*_1, v) J[w] \, dw}{\int_{\mathbb{R}} J[w] \, dw}

section ensemble
% System: Posterior-weighted ensemble
% Each member counts in proportion to its posterior density exp(−E).
size B
const v = 1
given \mathbf{W} \in \mathbb{R}^{B \times D}
E_b = \frac{1}{2 v} \|\mathbf{y} - \mathbf{X} \mathbf{W}_b\|^2 + \frac{1}{2} \|\mathbf{W}_b\|^2
f = \sum_b \operatorname{softmax}_b[-\mathbf{E}] \, \mathbf{W}_b^T \mathbf{x}^*

section pac
% System: PAC-Bayes training
% A normal distribution over linear classifiers is trained on McAllester's bound, which holds with probability 1 − δ
% for a loss in [0, 1]. The outputs y are ±1.
const \delta = 0.05
param \boldsymbol{\mu}, \boldsymbol{\rho} \in \mathbb{R}^D
random \mathbf{w} \in \mathbb{R}^D \sim \mathcal{N}(\boldsymbol{\mu}, \exp[\boldsymbol{\rho}])
R = \frac{1}{N} \sum_n \operatorname{sig}[-y_n \mathbf{X}_n^T \mathbf{w}]
K = D_{KL}[\mathcal{N}(\boldsymbol{\mu}, \exp[\boldsymbol{\rho}]) \parallel \mathcal{N}(0, 1)]
report \mathrm{bound} = \mathbb{E}[R] + \sqrt{\frac{K + \log[2 \sqrt{N} / \delta]}{2 N}}
minimize \mathrm{bound} with \operatorname{Adam}[\alpha = 0.1]

section process
% System: GP / kernel regression
% The mean m and variance s of f(x*). Training fits the length scale and the noise to the evidence.
param \ell, v \in \mathbb{R}_{>0} = 1
\kappa[\mathbf{a}, \mathbf{b}] = \exp\left[-\frac{\|\mathbf{a} - \mathbf{b}\|^2}{2 \ell^2}\right]
K_{mn} = \kappa[\mathbf{X}_m, \mathbf{X}_n] + v \delta_{mn}
k_n = \kappa[\mathbf{X}_n, \mathbf{x}^*]
\hat{f} = \mathbf{k}^T \mathbf{K}^{-1} \mathbf{y}
s = 1 - \mathbf{k}^T \mathbf{K}^{-1} \mathbf{k}
report \mathrm{evidence} = \log \mathcal{N}(\mathbf{y}; \mathbf{0}, \mathbf{K})
maximize \mathrm{evidence} with \operatorname{Adam}[\alpha = 0.05]

section deep
% System: Deep GP kernel recursion
% The covariance of an infinitely wide ReLU network with He's weights, layer by layer. In polar coordinates, each
% layer's expectation is an integral over the angles at which both units are active.
size L = 3
K_{0mn} = \frac{\mathbf{X}_m^T \mathbf{X}_n}{D}
for l \in \{1, \dots, L\}:
    r_{lmn} = \sqrt{K_{l-1,m,m} K_{l-1,n,n}}
    \theta_{lmn} = \arccos[\max(-1, \min(1, K_{l-1,m,n} / r_{lmn}))]
    K_{lmn} = \frac{2 r_{lmn}}{\pi} \int_{\theta_{lmn}}^{\pi} \sin[u] \sin[u - \theta_{lmn}] \, du

section tangent
% System: Linearised network, NTK regression
% System: NTK function-space flow
% The network, linear in its parameters about their present values, fitted exactly and for a time τ of gradient flow.
size H = 50
const \tau = 1
param \mathbf{W} \in \mathbb{R}^{H \times D} \sim \mathcal{N}(0, 1)
param \mathbf{a} \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
\theta = \{\mathbf{W}, \mathbf{a}\}
g[\mathbf{x}] = \frac{\mathbf{a}^T \tanh[\mathbf{W} \mathbf{x}]}{\sqrt{H}}
f_n = g[\mathbf{X}_n]
f^* = g[\mathbf{x}^*]
\mathbf{J} = \frac{\partial \mathbf{f}}{\partial \theta}
\mathbf{K} = \mathbf{J}^T \mathbf{J}
h = f^* + (\nabla_\theta f^*)^T \mathbf{J} \mathbf{K}^+ (\mathbf{y} - \mathbf{f})
\hat{\mathbf{f}} = \mathbf{y} - \operatorname{expm}[-\tau \mathbf{K}] (\mathbf{y} - \mathbf{f})
minimize \frac{1}{2} \|\mathbf{y} - \mathbf{f}\|^2 with \operatorname{SGD}[\alpha = \tau / 100]
