% Feed-forward networks, their derivatives by hand, and normalisation.

examples i \in \{1, \dots, I\}

section squashing
% System: Sigmoid, tanh, softplus, softmax
% The prelude has these. Their slopes can be written with their values.
size K
given z \in \mathbb{R}
given \mathbf{u} \in \mathbb{R}^K

\mathbf{y} = [\operatorname{sig}[z]; \tanh[z]; \operatorname{softplus}[z]]
\mathbf{p} = \operatorname{softmax}[\mathbf{u}]

claim \frac{d \mathbf{y}}{d z} = [y_1 (1 - y_1); 1 - y_2^2; y_1]  \tag{squashing-slopes}
claim \frac{\partial \mathbf{p}}{\partial \mathbf{u}} = \operatorname{diag}[\mathbf{p}] - \mathbf{p} \mathbf{p}^T  \tag{squashing-jacobian}

section maxout
% System: Hinge / maxout
% Every continuous piecewise linear function is the difference of two maxout units.
import activations
size D, K = 4
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
param \mathbf{U}, \mathbf{V} \in \mathbb{R}^{K \times D}
param \mathbf{a}, \mathbf{b} \in \mathbb{R}^K

\hat{y}_i = \operatorname{Maxout}[\mathbf{U}, \mathbf{a}, \mathbf{x}_i] - \operatorname{Maxout}[\mathbf{V}, \mathbf{b}, \mathbf{x}_i]
L = \frac{1}{I} \sum_i (\hat{y}_i - y_i)^2
minimize L with \operatorname{Adam}[\alpha = 0.03]

section polygon
% System: Shallow network; polygonal ReLU approximation
% One layer of M units draws any polygon on [0, 1] with evenly spaced corners, whose heights are v. A unit switches on
% at each corner, and its weight is the change of slope there.
size M
given v_m \in \mathbb{R} \quad m \in \{0, \dots, M\}
given x_i \in [0, 1]

s_0 = 0
s_m = M (v_m - v_{m-1}) \quad m \in \{1, \dots, M\}
y_i = v_0 + \sum_{m=1}^{M} (s_m - s_{m-1}) \operatorname{ReLU}\left[x_i - \frac{m - 1}{M}\right]

section linear
% System: Deep linear network
% Two layers with nothing between them. From small weights, they learn the K strongest directions of the best linear map.
size D, K = 2, M
given \mathbf{x}_i \in \mathbb{R}^D, \mathbf{y}_i \in \mathbb{R}^M
param \mathbf{W} \in \mathbb{R}^{K \times D} \sim \mathcal{N}(0, 0.01)
param \mathbf{Q} \in \mathbb{R}^{M \times K} \sim \mathcal{N}(0, 0.01)

\mathbf{A} = \mathbf{Q} \mathbf{W}
L = \frac{1}{I} \sum_i \|\mathbf{y}_i - \mathbf{A} \mathbf{x}_i\|^2
minimize L with \operatorname{SGD}[\alpha = 0.1]

section residual
% System: Residual / projected skip network
% Each layer adds to its input. Where the width changes, the skip is a projection.
train with data = mnist1d, steps = 3000, batch-size = 100
size D, H = 64, B = 3, K = 10
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in [K]
param \mathbf{U}, \mathbf{V} \in \mathbb{R}^{H \times D}
param \mathbf{W}_l \in \mathbb{R}^{H \times H}, \mathbf{b}_l \in \mathbb{R}^H \quad l \in [B]
param \boldsymbol{\Omega} \in \mathbb{R}^{K \times H}

\mathbf{h}_0 = \operatorname{ReLU}[\mathbf{V} \mathbf{x}_i] + \mathbf{U} \mathbf{x}_i
\mathbf{h}_l = \operatorname{ReLU}[\mathbf{W}_l \mathbf{h}_{l-1} + \mathbf{b}_l] + \mathbf{h}_{l-1} \quad l \in [B]
\mathbf{p} = \operatorname{softmax}[\boldsymbol{\Omega} \mathbf{h}_B]
L = -\frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Adam}[\alpha = 0.005]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]

section backpropagation
% System: Hand-written backpropagation
% Gradient descent with no derivative in it: the errors δ run back through the transposed weights.
size D, K = 2
const \alpha = 0.05
given \mathbf{x}_i, \mathbf{y}_i \in \mathbb{R}^D
param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}, \boldsymbol{\beta}_k \in \mathbb{R}^D \quad k \in \{0, \dots, K\}

\mathbf{h}_0 = \mathbf{x}_i
\mathbf{h}_k = \operatorname{ReLU}[\mathbf{f}_{k-1}] \quad k \in \{1, \dots, K\}
\mathbf{f}_k = \boldsymbol{\beta}_k + \boldsymbol{\Omega}_k \mathbf{h}_k \quad k \in \{0, \dots, K\}
report L = \frac{1}{I} \sum_i \|\mathbf{f}_K - \mathbf{y}_i\|^2

\boldsymbol{\delta}_K = 2 (\mathbf{f}_K - \mathbf{y}_i)
\boldsymbol{\delta}_{k-1} = \mathbb{I}[\mathbf{f}_{k-1} > 0] \odot (\boldsymbol{\Omega}_k^T \boldsymbol{\delta}_k) \quad k \in \{K, \dots, 1\}
update:
    \mathbf{G}_k = \frac{1}{I} \sum_i \boldsymbol{\delta}_k \mathbf{h}_k^T \quad k \in \{0, \dots, K\}
    \mathbf{g}_k = \frac{1}{I} \sum_i \boldsymbol{\delta}_k \quad k \in \{0, \dots, K\}
    \boldsymbol{\Omega} \leftarrow \boldsymbol{\Omega} - \alpha \mathbf{G}
    \boldsymbol{\beta} \leftarrow \boldsymbol{\beta} - \alpha \mathbf{g}

section forward
% System: Forward-mode differentiation
% Each value carries its rate of change as the input moves along v. One pass gives a Jacobian times a vector.
size D, K = 3
given \mathbf{x}_i, \mathbf{v}_i \in \mathbb{R}^D
param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D} \quad k \in [K]

\mathbf{h}_0 = \mathbf{x}_i
\dot{\mathbf{h}}_0 = \mathbf{v}_i
for k \in \{1, \dots, K\}:
    \mathbf{h}_k = \tanh[\boldsymbol{\Omega}_k \mathbf{h}_{k-1}]
    \dot{\mathbf{h}}_k = (1 - \mathbf{h}_k^2) \odot (\boldsymbol{\Omega}_k \dot{\mathbf{h}}_{k-1})

section weightnorm
% System: Weight normalisation
% Each unit's weights are a length g and a direction V, which are learned apart.
size D, H
given \mathbf{x}_i \in \mathbb{R}^D, \mathbf{y}_i \in \mathbb{R}^H
param \mathbf{V} \in \mathbb{R}^{H \times D}, \mathbf{g} \in \mathbb{R}^H = 1

W_{hd} = \frac{g_h}{\|V_h\|} V_{hd}
L = \frac{1}{I} \sum_i \|\tanh[\mathbf{W} \mathbf{x}_i] - \mathbf{y}_i\|^2
minimize L with \operatorname{Adam}[\alpha = 0.03]
