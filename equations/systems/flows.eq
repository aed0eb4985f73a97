% Normalising flows of each kind, with their inverses.
% In each, z is the noise that gives the data x, `logdensity` is that of x, and `sample` is the inverse applied to ε.
train with steps = 2000

size D = 2
examples i \in \{1, \dots, I\}
random \boldsymbol{\epsilon}_i \in \mathbb{R}^D \sim \mathcal{N}(0, 1)

section change
% System: Change-of-variables likelihood
% For any invertible map, the density needs only its Jacobian. This one bends an affine map.
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{W} \in \mathbb{R}^{D \times D} = \mathbf{I}
param \mathbf{b} \in \mathbb{R}^D

\mathbf{z} = \sinh[\mathbf{b} + \mathbf{W} \mathbf{x}_i]
\mathrm{sample} = \mathbf{W}^{-1} \left(\log\left[\boldsymbol{\epsilon}_i + \sqrt{\boldsymbol{\epsilon}_i^2 + 1}\right] - \mathbf{b}\right)
\mathrm{logdensity} = \log[\mathcal{N}(\mathbf{z}; 0, 1)] + \log\left[\left|\det \frac{\partial \mathbf{z}}{\partial \mathbf{x}_i}\right|\right]
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.01]

section linear
% System: Linear (LU) flow
% Ω = P L (U + diag d), where P reverses the order. Its determinant is a product, and its inverse two substitutions.
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{A} \in \mathbb{R}^{D \times D} = 0
param \mathbf{b}, \mathbf{c} \in \mathbb{R}^D

% L is 1 on its diagonal and A below it. U is A above the diagonal, and d = exp c.
u_m = \exp[c_m] x_m + \sum_{n=m+1}^{D} A_{mn} x_n
v_m = u_m + \sum_{n=1}^{m-1} A_{mn} u_n
z_m = b_m + v_{D+1-m}

v'_m = \epsilon_{D+1-m} - b_{D+1-m} \quad m \in \{1, \dots, D\}
u'_m = v'_m - \sum_{n=1}^{m-1} A_{mn} u'_n
\mathrm{sample}_m = \exp[-c_m] \left(u'_m - \sum_{n=m+1}^{D} A_{mn} \mathrm{sample}_n\right)

\mathrm{logdensity} = \log[\mathcal{N}(z; 0, 1)] + \sum_m c_m
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.02]

section piecewise
% System: Elementwise flows (piecewise linear, sqrt, sigmoid, leaky ReLU)
% K bins divide the unit interval, and bin k rises by φ_k. The noise is uniform. The next three sections are of this kind.
size K = 5
given \mathbf{x}_i \in (0, 1)^D
random \boldsymbol{\epsilon}_i \in (0, 1)^D \sim \operatorname{Uniform}
param \mathbf{a} \in \mathbb{R}^K

\boldsymbol{\phi} = \operatorname{softmax}[\mathbf{a}]
\operatorname{part}[h] = \min(1, \max(0, h))
z_d = \sum_k \phi_k \operatorname{part}[K x_d - k + 1]
\mathrm{sample}_d = \frac{1}{K} \sum_k \operatorname{part}\left[\frac{\epsilon_d - \sum_{j=1}^{k-1} \phi_j}{\phi_k}\right]
\mathrm{logdensity} = \sum_d \log[K \phi_{\lceil K x_d \rceil}]
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.05]

section root
% The same, where bin k rises as a square root, by r_k = √φ_k.
size K = 5
given \mathbf{x}_i \in (0, 1)^D
random \boldsymbol{\epsilon}_i \in (0, 1)^D \sim \operatorname{Uniform}
param \mathbf{a} \in \mathbb{R}^K

\mathbf{r} = \operatorname{softmax}[\mathbf{a}]
\operatorname{part}[h] = \min(1, \max(0, h))
z_d = \sum_k r_k \sqrt{\operatorname{part}[K x_d - k + 1]}
\mathrm{sample}_d = \frac{1}{K} \sum_k \operatorname{part}\left[\frac{\epsilon_d - \sum_{j=1}^{k-1} r_j}{r_k}\right]^2
b_d = \lceil K x_d \rceil
\mathrm{logdensity} = \sum_d \log\left[\frac{K r_{b_d}}{2 \sqrt{K x_d - b_d + 1}}\right]
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.05]

section sigmoid
% A sigmoid takes normal noise into the unit interval.
given \mathbf{x}_i \in (0, 1)^D
param \mathbf{b}, \mathbf{c} \in \mathbb{R}^D

\mathbf{z} = \exp[-\mathbf{c}] \odot (\log[\mathbf{x}_i] - \log[1 - \mathbf{x}_i] - \mathbf{b})
\mathrm{sample} = \operatorname{sig}[\mathbf{b} + \exp[\mathbf{c}] \odot \boldsymbol{\epsilon}_i]
\mathrm{logdensity} = \log[\mathcal{N}(\mathbf{z}; 0, 1)] - \sum_d (c_d + \log[x_d (1 - x_d)])
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.05]

section leaky
% A leaky ReLU, whose slope below 0 is exp c.
given \mathbf{x}_i \in \mathbb{R}^D
param c \in \mathbb{R}

\operatorname{LReLU}[h, a] = \begin{cases} a h & h < 0 \\ h & h \ge 0 \end{cases}
\mathbf{z} = \operatorname{LReLU}[\mathbf{x}_i, \exp[-c]]
\mathrm{sample} = \operatorname{LReLU}[\boldsymbol{\epsilon}_i, \exp[c]]
\mathrm{logdensity} = \log[\mathcal{N}(\mathbf{z}; 0, 1)] - c \sum_d \mathbb{I}[x_d < 0]
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.05]

section coupling
% System: Coupling flow / RealNVP
% Each of K layers keeps the odd or the even elements, and scales and shifts the others by a network of those.
size K = 4, H = 16
given \mathbf{x}_i \in \mathbb{R}^D
for k \in \{1, \dots, K\}:
    param \mathbf{A}_k \in \mathbb{R}^{H \times D}
    param \mathbf{a}_k \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
    param \mathbf{S}_k, \mathbf{B}_k \in \mathbb{R}^{D \times H} = 0
    m_{kd} = (k + d) \bmod 2 \quad d \in \{1, \dots, D\}
    \mathbf{s}_k[\mathbf{h}] = (1 - m_k) \odot \tanh[\mathbf{S}_k \tanh[\mathbf{a}_k + \mathbf{A}_k (m_k \odot \mathbf{h})]]
    \mathbf{t}_k[\mathbf{h}] = (1 - m_k) \odot (\mathbf{B}_k \tanh[\mathbf{a}_k + \mathbf{A}_k (m_k \odot \mathbf{h})])
    \mathbf{u}_k = \exp[\mathbf{s}_k[\mathbf{u}_{k-1}]] \odot \mathbf{u}_{k-1} + \mathbf{t}_k[\mathbf{u}_{k-1}]
    \mathbf{v}_{k-1} = \exp[-\mathbf{s}_k[\mathbf{v}_k]] \odot (\mathbf{v}_k - \mathbf{t}_k[\mathbf{v}_k])
\mathbf{u}_0 = \mathbf{x}_i
\mathbf{v}_K = \boldsymbol{\epsilon}_i

\mathbf{z} = \mathbf{u}_K
\mathrm{sample} = \mathbf{v}_0
\mathrm{logdensity} = \log[\mathcal{N}(\mathbf{z}; 0, 1)] + \sum_{k=1}^{K} \sum_d [\mathbf{s}_k[\mathbf{u}_{k-1}]]_d
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.01]

section autoregressive
% System: Autoregressive flow
% A network of the elements before each one scales and shifts it. The density is parallel, and sampling goes in order.
size H = 16
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{A} \in \mathbb{R}^{D \times H} \sim \mathcal{N}(0, 1)
param \mathbf{a} \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
param \mathbf{S}, \mathbf{B} \in \mathbb{R}^{D \times H} = 0

for d \in \{1, \dots, D\}:
    \mathbf{h}_d = \tanh\left[\mathbf{a} + \sum_{j=1}^{d-1} x_j \mathbf{A}_j\right]
    z_d = \exp[-\mathbf{S}_d^T \mathbf{h}_d] (x_d - \mathbf{B}_d^T \mathbf{h}_d)
    \mathbf{g}_d = \tanh\left[\mathbf{a} + \sum_{j=1}^{d-1} \mathrm{sample}_j \mathbf{A}_j\right]
    \mathrm{sample}_d = \exp[\mathbf{S}_d^T \mathbf{g}_d] \epsilon_d + \mathbf{B}_d^T \mathbf{g}_d

\mathrm{logdensity} = \log[\mathcal{N}(z; 0, 1)] - \sum_d \mathbf{S}_d^T \mathbf{h}_d
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.01]

section reversible
% System: Reversible residual flow
% The first M elements and the rest each add a network of the other part. Volumes are kept.
size M = 1, H = 16
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{A} \in \mathbb{R}^{H \times (D - M)}, \mathbf{B} \in \mathbb{R}^{H \times M}
param \mathbf{a}, \mathbf{b} \in \mathbb{R}^H \sim \mathcal{N}(0, 1)
param \mathbf{U} \in \mathbb{R}^{M \times H} = 0
param \mathbf{V} \in \mathbb{R}^{(D - M) \times H} = 0

\mathbf{f}[\mathbf{h}] = \mathbf{U} \tanh[\mathbf{a} + \mathbf{A} \mathbf{h}]
\mathbf{g}[\mathbf{h}] = \mathbf{V} \tanh[\mathbf{b} + \mathbf{B} \mathbf{h}]

\mathbf{u} = \mathbf{x}_{1:M} + \mathbf{f}[\mathbf{x}_{M+1:D}]
\mathbf{z} = [\mathbf{u}; \mathbf{x}_{M+1:D} + \mathbf{g}[\mathbf{u}]]
\mathbf{v} = \boldsymbol{\epsilon}_{M+1:D} - \mathbf{g}[\boldsymbol{\epsilon}_{1:M}]
\mathrm{sample} = [\boldsymbol{\epsilon}_{1:M} - \mathbf{f}[\mathbf{v}]; \mathbf{v}]
\mathrm{logdensity} = \log[\mathcal{N}(\mathbf{z}; 0, 1)]
minimize -\frac{1}{I} \sum_i \mathrm{logdensity} with \operatorname{Adam}[\alpha = 0.01]

section contractive
% System: Contractive residual flow
% The residual branch shrinks distances by c at least, so an iteration inverts the layer.
size H = 4, N = 12
const c = 0.7
given \mathbf{x}_i \in \mathbb{R}^D
param \mathbf{A} \in \mathbb{R}^{H \times D}, \mathbf{B} \in \mathbb{R}^{D \times H}
param \mathbf{a} \in \mathbb{R}^H

s = \frac{c}{\max(c, [\operatorname{singular values}[\mathbf{A}]]_1 [\operatorname{singular values}[\mathbf{B}]]_1)}
\mathbf{f}[\mathbf{h}] = s \mathbf{B} \tanh[\mathbf{a} + \mathbf{A} \mathbf{h}]
\mathbf{z} = \mathbf{x}_i + \mathbf{f}[\mathbf{x}_i]
\mathrm{sample} = \operatorname{fix}_{\mathbf{v} \leftarrow \boldsymbol{\epsilon}_i} (\boldsymbol{\epsilon}_i - \mathbf{f}[\mathbf{v}])

\mathbf{J} = \frac{\partial \mathbf{f}[\mathbf{x}_i]}{\partial \mathbf{x}_i}
\mathrm{logdensity} = \log[\mathcal{N}(\mathbf{z}; 0, 1)] + \log[\det[\mathbf{I} + \mathbf{J}]]

% Training needs no determinant: N terms of its series, with each trace estimated from one probe.
random \mathbf{p}_i \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
\mathbf{w}_0 = \mathbf{p}_i
\mathbf{w}_n = \mathbf{J} \mathbf{w}_{n-1} \quad n \in \{1, \dots, N\}
\mathrm{estimate} = \log[\mathcal{N}(\mathbf{z}; 0, 1)] + \sum_{n=1}^{N} \frac{(-1)^{n-1}}{n} \mathbf{p}_i^T \mathbf{w}_n
minimize -\frac{1}{I} \sum_i \mathrm{estimate} with \operatorname{Adam}[\alpha = 0.01]

section distillation
% System: Density distillation (reverse KL)
% A student's own samples are scored by a teacher's density q, here a normal one. No data and no inverse are needed.
train with batch-size = 256
given \boldsymbol{\mu} \in \mathbb{R}^D
given \boldsymbol{\Sigma} \in \operatorname{SPD}(D)
param \mathbf{W} \in \mathbb{R}^{D \times D} = \mathbf{I}
param \mathbf{b} \in \mathbb{R}^D

q[\mathbf{x}] = \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, \boldsymbol{\Sigma})
\mathrm{sample} = \mathbf{b} + \mathbf{W} \boldsymbol{\epsilon}_i
L = \frac{1}{I} \sum_i \left(\log[\mathcal{N}(\boldsymbol{\epsilon}_i; 0, 1)] - \log[|\det \mathbf{W}|] - \log[q[\mathrm{sample}]]\right)
minimize L with \operatorname{Adam}[\alpha = 0.05 / (1 + t / 50)]
