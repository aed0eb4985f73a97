% Normalising flows: invertible networks, whose densities follow from their Jacobians.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
layout numerator

section line
% Stretching thins a density out. An affine map of a normal variable shows it, since the result is known.
given z, \phi_0, \phi_1 \in \mathbb{R}
assume \phi_1 \ne 0

f[z] = \phi_0 + \phi_1 z
\Pr[z] = \frac{1}{\sqrt{2 \pi}} \exp\left[\frac{-z^2}{2}\right]  \tag{16.27}

claim \mathcal{N}(f[z]; \phi_0, \phi_1^2) = \left|\pd{f[z]}{z}\right|^{-1} \cdot \Pr(z)  \tag{16.1}
claim \int_{-\infty}^{\infty} \Pr(z) \, dz = 1  \tag{16.27-total}

% After a sigmoid, the density is that of the logit times the logit's slope.
x = \frac{1}{1 + \exp[-z]}  \tag{16.28}

claim \left|\pd{x}{z}\right|^{-1} \cdot \Pr(z) = \frac{1}{x (1 - x)} \Pr\left(\log\left[\frac{x}{1 - x}\right]\right)  \tag{16.28-density}

section learning
% The flow maps z_i = g[x_i, φ] to the example x_i, so its slope is the inverse of g's. The logarithm makes the likelihood a sum.
examples i \in \{1, \dots, I\}
size N
given x_i \in \mathbb{R}
param \boldsymbol{\phi} \in \mathbb{R}^N
given g : \mathbb{R} \times \mathbb{R}^N \to \mathbb{R}
given \Pr : \mathbb{R} \to \mathbb{R}_{>0}

z_i = g[x_i, \boldsymbol{\phi}]
s_i = \left(\pd{z_i}{x_i}\right)^{-1}
p_i = |s_i|^{-1} \cdot \Pr(z_i)

claim \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} p_i\right] = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} -\log[p_i]\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} (\log[|s_i|] - \log[\Pr(z_i)])\right]  \tag{16.2}

section volumes
% In several dimensions, the stretch is the absolute determinant of the Jacobian.
size D
given \mathbf{z}, \boldsymbol{\beta} \in \mathbb{R}^D
given \boldsymbol{\Omega} \in \mathbb{R}^{D \times D}
assume \det \boldsymbol{\Omega} \ne 0

\mathbf{f}[\mathbf{z}] = \boldsymbol{\beta} + \boldsymbol{\Omega} \mathbf{z}

claim \mathcal{N}(\mathbf{f}[\mathbf{z}]; \boldsymbol{\beta}, \boldsymbol{\Omega} \boldsymbol{\Omega}^T)
    = \left|\det \pd{\mathbf{f}[\mathbf{z}]}{\mathbf{z}}\right|^{-1} \cdot \mathcal{N}(\mathbf{z}; \mathbf{0}, \mathbf{I})  \tag{16.3}

section inverse
% The inverse of a composition undoes the K layers from the last to the first. Here they are affine.
size D, K
given \mathbf{z} \in \mathbb{R}^D
for k \in \{1, \dots, K\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D \times D}, \boldsymbol{\beta}_k \in \mathbb{R}^D
    \mathbf{f}_k[\mathbf{h}] = \boldsymbol{\beta}_k + \boldsymbol{\Omega}_k \mathbf{h}
    \operatorname{undo}_k[\mathbf{h}] = \boldsymbol{\Omega}_k^{-1} (\mathbf{h} - \boldsymbol{\beta}_k)

\mathbf{h}_0 = \mathbf{z}
\mathbf{h}_k = \mathbf{f}_k[\mathbf{h}_{k-1}] \quad k \in \{1, \dots, K\}  \tag{16.4}
\mathbf{u}_K = \mathbf{h}_K
\mathbf{u}_{k-1} = \operatorname{undo}_k[\mathbf{u}_k] \quad k \in \{1, \dots, K\}

claim \mathbf{u}_k = \mathbf{h}_k \quad k \in \{0, \dots, K\}  \tag{16.5}

section layers
% For any K layers the Jacobians multiply, and so do their determinants.
size D, K
given \mathbf{z} \in \mathbb{R}^D
given \mathbf{f}_k : \mathbb{R}^D \to \mathbb{R}^D \quad k \in \{1, \dots, K\}

\mathbf{h}_0 = \mathbf{z}
for k \in \{1, \dots, K\}:
    \mathbf{h}_k = \mathbf{f}_k[\mathbf{h}_{k-1}]
    \mathbf{J}_k = \pd{\mathbf{h}_k}{\mathbf{h}_{k-1}}

claim \pd{\mathbf{h}_K}{\mathbf{z}} = \mathbf{J}_K \mathbf{J}_{K-1} \dots \mathbf{J}_1  \tag{16.6}
claim \left|\det \pd{\mathbf{h}_K}{\mathbf{z}}\right| = \prod_{k=1}^{K} |\det \mathbf{J}_k|  \tag{16.7}

section likelihood
% The same in D dimensions. The Jacobian of the flow is the inverse of g's.
examples i \in \{1, \dots, I\}
size D, N
given \mathbf{x}_i \in \mathbb{R}^D
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{g} : \mathbb{R}^D \times \mathbb{R}^N \to \mathbb{R}^D
given \Pr : \mathbb{R}^D \to \mathbb{R}_{>0}

\mathbf{z}_i = \mathbf{g}[\mathbf{x}_i, \boldsymbol{\phi}]
\mathbf{J}_i = \left(\pd{\mathbf{z}_i}{\mathbf{x}_i}\right)^{-1}

claim \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} \left(\Pr(\mathbf{z}_i) \cdot |\det \mathbf{J}_i|^{-1}\right)\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} \left(\log[|\det \mathbf{J}_i|] - \log[\Pr(\mathbf{z}_i)]\right)\right]  \tag{16.8}

section linear
% With a unit lower triangle, a strict upper one and a permutation, the determinant is read off the diagonal.
size N
given \mathbf{A} \in \mathbb{R}^{N \times N}
given \mathbf{d} \in \mathbb{R}^N
given \mathbf{P} \in \operatorname{Perm}(N)

L_{mn} = \mathbb{I}[m > n] A_{mn} + \delta_{mn}
U_{mn} = \mathbb{I}[m < n] A_{mn}
\mathbf{D} = \operatorname{diag}[\mathbf{d}]
\boldsymbol{\Omega} = \mathbf{P} L (U + \mathbf{D})  \tag{16.9}

claim |\det \boldsymbol{\Omega}| = \prod_{n=1}^{N} |d_n|  \tag{16.9-determinant}

section triangles
\boldsymbol{\Omega}_1 = \begin{bmatrix} 2 & 0 & 0 & 0 \\ 0 & -5 & 0 & 0 \\ 0 & 0 & 1 & 0 \\ 0 & 0 & 0 & 2 \end{bmatrix}  \tag{16.29}
\boldsymbol{\Omega}_2 = \begin{bmatrix} 1 & 0 & 0 & 0 \\ 2 & 4 & 0 & 0 \\ 1 & -1 & 2 & 0 \\ 4 & -2 & -2 & 1 \end{bmatrix}  \tag{16.29}

claim \det \boldsymbol{\Omega}_1 = -20, \det \boldsymbol{\Omega}_2 = 8  \tag{16.29-determinants}

section elementwise
% One function of each element has a diagonal Jacobian.
size D
given \mathbf{h} \in \mathbb{R}^D
given g : \mathbb{R} \to \mathbb{R}

f = [g[h_1], g[h_2], \dots, g[h_D]]^T  \tag{16.10}

claim \left|\det \pd{f}{\mathbf{h}}\right| = \prod_{d=1}^{D} \left|\pd{g[h_d]}{h_d}\right|  \tag{16.11}

section piecewise
% K bins divide [0, 1]. Bin b holds h, and rises by φ_b.
size K
given \boldsymbol{\phi} \in \Delta^K
given b \in [K]
given h \in [0, 1]

f[h, b] = \left(\sum_{k=1}^{b-1} \phi_k\right) + (h K - b + 1) \phi_b  \tag{16.12}

claim \pd{f[h, b]}{h} = K \phi_b  \tag{16.12-slope}
claim f\left[\frac{b}{K}, b\right] = \sum_{k=1}^{b} \phi_k  \tag{16.12-ends}

% The same with square roots, whose inverse is a square.
h' = \sqrt{(K h - b + 1) \phi_b} + \sum_{k=1}^{b-1} \sqrt{\phi_k}  \tag{16.33}

claim h = \frac{1}{K} \left(\frac{1}{\phi_b} \left(h' - \sum_{k=1}^{b-1} \sqrt{\phi_k}\right)^2 + b - 1\right)  \tag{16.33-inverse}

section coupling
% One part passes unchanged, and any networks s and t of it scale and shift the other.
size M, N
given \mathbf{h}_1 \in \mathbb{R}^M
given \mathbf{h}_2 \in \mathbb{R}^N
given \mathbf{s}, \mathbf{t} : \mathbb{R}^M \to \mathbb{R}^N

\mathbf{h}'_1 = \mathbf{h}_1  \tag{16.13}
\mathbf{h}'_2 = \exp[\mathbf{s}[\mathbf{h}_1]] \odot \mathbf{h}_2 + \mathbf{t}[\mathbf{h}_1]  \tag{16.13}

claim \mathbf{h}_1 = \mathbf{h}'_1,
    \mathbf{h}_2 = \exp[-\mathbf{s}[\mathbf{h}'_1]] \odot (\mathbf{h}'_2 - \mathbf{t}[\mathbf{h}'_1])  \tag{16.14}

section autoregressive
% Each element is changed by a function of those before it, here of a weighted sum. So the Jacobian is a triangle.
size D
given \mathbf{h} \in \mathbb{R}^D
param \mathbf{W} \in \mathbb{R}^{D \times D}
given g : \mathbb{R} \times \mathbb{R} \to \mathbb{R}

\phi_d = \sum_{j=1}^{d-1} W_{dj} h_j \quad d \in \{1, \dots, D\}
h'_d = g[h_d, \phi_d]  \tag{16.15}

claim \pd{h'_d}{h_j} = 0 \quad j > d  \tag{16.15-triangle}

section four
% Four elements, each scaled and shifted by any functions s and t of its parameter.
given \mathbf{h} \in \mathbb{R}^4
given \phi_1 \in \mathbb{R}
given \phi_2 : \mathbb{R} \to \mathbb{R}
given \phi_3 : \mathbb{R}^2 \to \mathbb{R}
given \phi_4 : \mathbb{R}^3 \to \mathbb{R}
given s, t : \mathbb{R} \to \mathbb{R}

g[h, \phi] = \exp[s[\phi]] h + t[\phi]
\operatorname{undo}[h, \phi] = \exp[-s[\phi]] (h - t[\phi])
h'_1 = g[h_1, \phi_1]  \tag{16.16}
h'_2 = g[h_2, \phi_2[h_1]]  \tag{16.16}
h'_3 = g[h_3, \phi_3[\mathbf{h}_{1:2}]]  \tag{16.16}
h'_4 = g[h_4, \phi_4[\mathbf{h}_{1:3}]]  \tag{16.16}

% The inverse goes in order, since each line needs those above it.
claim h_1 = \operatorname{undo}[h'_1, \phi_1], h_2 = \operatorname{undo}[h'_2, \phi_2[h_1]],
    h_3 = \operatorname{undo}[h'_3, \phi_3[\mathbf{h}_{1:2}]],
    h_4 = \operatorname{undo}[h'_4, \phi_4[\mathbf{h}_{1:3}]]  \tag{16.17}

section reversible
% Two residual steps can be undone whatever their networks.
size M, N
given \mathbf{h}_1 \in \mathbb{R}^M
given \mathbf{h}_2 \in \mathbb{R}^N
given \mathbf{f}_1 : \mathbb{R}^N \to \mathbb{R}^M
given \mathbf{f}_2 : \mathbb{R}^M \to \mathbb{R}^N

\mathbf{h}'_1 = \mathbf{h}_1 + \mathbf{f}_1[\mathbf{h}_2]  \tag{16.18}
\mathbf{h}'_2 = \mathbf{h}_2 + \mathbf{f}_2[\mathbf{h}'_1]  \tag{16.18}

claim \mathbf{h}_2 = \mathbf{h}'_2 - \mathbf{f}_2[\mathbf{h}'_1], \mathbf{h}_1 = \mathbf{h}'_1 - \mathbf{f}_1[\mathbf{h}_2]  \tag{16.19}

section contraction
% A unit whose weight is below β shrinks every distance by more than β.
given z, z', \omega, b \in \mathbb{R}
given \beta \in (0, 1)
assume |\omega| < \beta

f[z] = \operatorname{ReLU}[b + \omega z]

claim |f[z'] - f[z]| < \beta \cdot |z' - z| \quad z \ne z'  \tag{16.20}

% So the step from a guess z' to y - f[z'] draws near to the z that gave y.
y = z + f[z]  \tag{16.21}

claim |(y - f[z']) - z| \le \beta \cdot |z' - z|  \tag{16.21-iteration}

section series
% The logarithm of a determinant is a series of traces. The Jacobian is 2 × 2, with any eigenvalues a and b below 1.
given a, b \in [-0.5, 0.5]
given c \in \mathbb{R}

\mathbf{J} = \begin{bmatrix} a & c \\ 0 & b \end{bmatrix}

% Erratum: the power belongs inside the trace.
refute \log[|\det[\mathbf{I} + \mathbf{J}]|] = \sum_{k=1}^{\infty} \frac{(-1)^{k-1}}{k} \operatorname{trace}[\mathbf{J}]^k  \tag{16.22-as-printed}
claim \log[|\det[\mathbf{I} + \mathbf{J}]|] = \sum_{k=1}^{\infty} \frac{(-1)^{k-1}}{k} \operatorname{trace}[\mathbf{J}^k]  \tag{16.22}

section hutchinson
% A trace is the mean of a quadratic form, which needs only products of the matrix with vectors.
size D, I
given \mathbf{A} \in \mathbb{R}^{D \times D}
random \mathbf{u} \in \mathbb{R}^D
random \boldsymbol{\epsilon} \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
random \boldsymbol{\epsilon}'_i \in \mathbb{R}^D \sim \mathcal{N}(0, 1) \quad i \in \{1, \dots, I\}

% Caveat: the probe's second moment must be the identity.
refute \operatorname{trace}[\mathbf{A}] = \mathbb{E}[\mathbf{u}^T \mathbf{A} \mathbf{u}]  \tag{16.23-any-probe}
claim \operatorname{trace}[\mathbf{A}] = \operatorname{trace}[\mathbf{A} \mathbb{E}[\boldsymbol{\epsilon} \boldsymbol{\epsilon}^T]]
    = \operatorname{trace}[\mathbb{E}[\mathbf{A} \boldsymbol{\epsilon} \boldsymbol{\epsilon}^T]]
    = \mathbb{E}[\operatorname{trace}[\mathbf{A} \boldsymbol{\epsilon} \boldsymbol{\epsilon}^T]]
    = \mathbb{E}[\operatorname{trace}[\boldsymbol{\epsilon}^T \mathbf{A} \boldsymbol{\epsilon}]]
    = \mathbb{E}[\boldsymbol{\epsilon}^T \mathbf{A} \boldsymbol{\epsilon}]  \tag{16.23}

% The estimate from I probes has no bias.
claim \operatorname{trace}[\mathbf{A}]
    = \mathbb{E}\left[\frac{1}{I} \sum_{i=1}^{I} (\boldsymbol{\epsilon}'_i)^T \mathbf{A} \boldsymbol{\epsilon}'_i\right]  \tag{16.24}

section divergences
% On K values a point mass is an indicator. The divergence of samples from a density is then, but for the samples'
% entropy, their mean negative log-density.
examples i \in \{1, \dots, I\}
size K, N
given x_i, z_i \in [K]
given \mathbf{f} \in [K]^K
given \mathbf{q} \in (0, 1]^K
param \boldsymbol{\phi} \in \mathbb{R}^N
given \Pr(x | \boldsymbol{\phi})

% The samples are the flow's, and the density q is a teacher's.
s_k = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[k = f_{z_i}] \quad k \in [K]

claim \sum_k s_k \log\left[\frac{s_k}{q_k}\right] = \left(\sum_k s_k \log[s_k]\right) - \frac{1}{I} \sum_{i=1}^{I} \log[q_{f_{z_i}}]  \tag{16.25}

% The samples are data, and the density is the flow's. This is maximum likelihood.
d_k = \frac{1}{I} \sum_{i=1}^{I} \mathbb{I}[k = x_i] \quad k \in [K]

claim \sum_k d_k \log\left[\frac{d_k}{\Pr(k | \boldsymbol{\phi})}\right]
    = -\frac{1}{I} \sum_{i=1}^{I} \log[\Pr(x_i | \boldsymbol{\phi})] + \text{const}_{\boldsymbol{\phi}}  \tag{16.26}

section leaky
% A leaky ReLU makes the density ten times larger for each negative element.
size D
given \mathbf{z} \in \mathbb{R}^D
given u \in \mathbb{R}
given \Pr : \mathbb{R}^D \to \mathbb{R}_{>0}

\operatorname{LReLU}[z] = \begin{cases} 0.1 z & z < 0 \\ z & z \ge 0 \end{cases}  \tag{16.31}
f = [\operatorname{LReLU}[z_1], \operatorname{LReLU}[z_2], \dots, \operatorname{LReLU}[z_D]]^T  \tag{16.32}

claim u = -10 \operatorname{LReLU}[-\operatorname{LReLU}[u]]  \tag{16.31-inverse}
claim \Pr(\mathbf{z}) \cdot \left|\det \pd{f}{\mathbf{z}}\right|^{-1} = \Pr(\mathbf{z}) \prod_{d=1}^{D} (1 + 9 \, \mathbb{I}[z_d < 0])  \tag{16.30}
