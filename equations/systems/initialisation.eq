% First weights that keep signals and gradients at one size from layer to layer.

import initialisers
import matrices

size M = 200, N = 300
given \mathbf{x} \in \mathbb{R}^N

section lecun
% System: Gaussian / uniform / LeCun
% Either draw gives each output the mean square of the inputs.
param \mathbf{W} \in \mathbb{R}^{M \times N} \sim \mathcal{N}(0, \operatorname{LeCun}[N])
const a = \operatorname{UniformBound}[\operatorname{LeCun}[N]]
param \mathbf{U} \in \mathbb{R}^{M \times N} \sim \operatorname{Uniform}(-a, a)
\mathbf{f} = [\mathbf{W} \mathbf{x}; \mathbf{U} \mathbf{x}]

section glorot
% System: Glorot
% The gains of the forward and the backward pass have the mean 1.
const a = \operatorname{UniformBound}[\operatorname{Glorot}[M, N]]
param \mathbf{W} \in \mathbb{R}^{M \times N} \sim \operatorname{Uniform}(-a, a)
\mathbf{f} = \mathbf{W} \mathbf{x}

section he
% System: He
% ReLU halves the mean square, and the weights double it.
size K = 5
param \mathbf{W}_k \in \mathbb{R}^{N \times N} \sim \mathcal{N}(0, \operatorname{He}[N]) \quad k \in \{1, \dots, K\}
\mathbf{h}_0 = \mathbf{x}
\mathbf{h}_k = \operatorname{ReLU}[\mathbf{W}_k \mathbf{h}_{k-1}]

section orthogonal
% System: Orthogonal
% The polar factor of a normal matrix is uniform among those with orthonormal rows or columns.
random \mathbf{G} \in \mathbb{R}^{M \times N} \sim \mathcal{N}(0, 1)
param \mathbf{W} \in \mathbb{R}^{M \times N} = \operatorname{polar}[\mathbf{G}]

section ring
% System: LRU ring
% The eigenvalues of a linear recurrence start on a ring inside the unit circle. No value of ν takes one outside it.
const r_{\text{min}} = 0.9, r_{\text{max}} = 0.999
random \boldsymbol{\rho} \in \mathbb{R}^M \sim \operatorname{Uniform}(r_{\text{min}}, r_{\text{max}})
param \boldsymbol{\nu} \in \mathbb{R}^M = \log[-\log \boldsymbol{\rho}]
param \boldsymbol{\theta} \in \mathbb{R}^M \sim \operatorname{Uniform}(0, 2 \pi)
\boldsymbol{\lambda} = \exp[-\exp[\boldsymbol{\nu}] + \imath \boldsymbol{\theta}]

section tangent
% System: NTK scaling
% The weights are standard, and the scale stands in the model. The tangent kernel then has a limit as M grows.
param \mathbf{W} \in \mathbb{R}^{M \times N} \sim \mathcal{N}(0, 1)
param \mathbf{a} \in \mathbb{R}^M \sim \mathcal{N}(0, 1)
\theta = \{\mathbf{W}, \mathbf{a}\}
f = \sqrt{2 / M} \, \mathbf{a}^T \operatorname{ReLU}\left[\frac{\mathbf{W} \mathbf{x}}{\sqrt{N}}\right]
\kappa = \|\nabla_\theta f\|^2
