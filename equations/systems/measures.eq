% Measures of a trained model, distances between distributions, bounds, and counts.

section confusion
% System: Accuracy, confusion matrix, precision, recall, F1
import metrics
examples i \in \{1, \dots, I\}
size K
given y_i \in [K], \mathbf{p}_i \in \mathbb{R}^K

C_{jk} = \sum_i \mathbb{I}[y_i = j \land \operatorname{argmax}_c p_{ic} = k] \quad j, k \in [K]
\mathrm{accuracy} = \operatorname{Accuracy}[\mathbf{C}]
\mathrm{precision} = \operatorname{Precision}[\mathbf{C}]
\mathrm{recall} = \operatorname{Recall}[\mathbf{C}]
F_1 = \operatorname{F1}[\mathbf{C}]

section validation
% System: Hold-out / k-fold validation
% The N examples are dealt into K folds. Ridge regression is fitted K times for each of C penalties, each time with
% one fold held out to measure it. One column of `holdout` alone is hold-out validation.
size N, D, K = 5, C
given \mathbf{X} \in \mathbb{R}^{N \times D}, \mathbf{y} \in \mathbb{R}^N
given \boldsymbol{\lambda} \in \mathbb{R}_{>0}^C

for k \in [K], c \in [C]:
    h_{kn} = \mathbb{I}[(n - k) \bmod K = 0] \quad n \in [N]
    \mathbf{M}_k = \mathbf{X}^T \operatorname{diag}[1 - \mathbf{h}_k]
    \mathbf{w}_{ck} = (\mathbf{M}_k \mathbf{X} + \lambda_c \mathbf{I})^{-1} \mathbf{M}_k \mathbf{y}
    \mathrm{holdout}_{ck} = \frac{\mathbf{h}_k^T (\mathbf{X} \mathbf{w}_{ck} - \mathbf{y})^2}{\sum_n h_{kn}}
\mathrm{error}_c = \frac{1}{K} \sum_k \mathrm{holdout}_{ck}
\mathrm{best} = \operatorname{argmin}_c \mathrm{error}_c

section tradeoff
% System: Bias-variance decomposition
% Each draw is a new training set, of noisy outputs at the inputs X, and a new test output at x. Ridge regression
% with the penalty λ is fitted to it.
size N, D, draws = 4000
const \lambda = 1, \sigma = 0.5
given \mathbf{X} \in \mathbb{R}^{N \times D}
given \mathbf{x}, \mathbf{w} \in \mathbb{R}^D
random \mathbf{t} \in \mathbb{R}^N \sim \mathcal{N}(\mathbf{X} \mathbf{w}, \sigma^2)
random y \in \mathbb{R} \sim \mathcal{N}(\mathbf{w}^T \mathbf{x}, \sigma^2)

f = \mathbf{x}^T (\mathbf{X}^T \mathbf{X} + \lambda \mathbf{I})^{-1} \mathbf{X}^T \mathbf{t}
\mathrm{bias} = (\mathbb{E}[f] - \mathbf{w}^T \mathbf{x})^2
\mathrm{variance} = \operatorname{Var}[f]
\mathrm{noise} = \operatorname{Var}[y]
\mathrm{error} = \mathbb{E}[(f - y)^2]

section divergence
% System: Gaussian KL
size D
given \mathbf{a}, \mathbf{b} \in \mathbb{R}^D
given \mathbf{A}, \mathbf{B} \in \operatorname{SPD}(D)

\mathrm{divergence} = D_{KL}[\mathcal{N}(\mathbf{a}, \mathbf{A}) \parallel \mathcal{N}(\mathbf{b}, \mathbf{B})]

section transport
% System: Wasserstein distance (LP, dual)
% Between histograms on a line, the cheapest plan pairs equal quantiles. The dual's best price f rises or falls by 1
% with the sign of the mass that crosses each boundary. Its gain equals the plan's cost, so both are optimal.
size M
given \mathbf{p}, \mathbf{q} \in \Delta^M

for i, j \in \{1, \dots, M\}:
    F_i = \sum_{k=1}^{i} p_k
    G_j = \sum_{k=1}^{j} q_k
    P_{ij} = \operatorname{ReLU}[\min(F_i, G_j) - \max(F_i - p_i, G_j - q_j)]
    f_i = \sum_{k=1}^{i-1} \operatorname{sign}[G_k - F_k]
\mathrm{cost} = \sum_{i,j} P_{ij} \cdot |i - j|
\mathrm{gain} = (\mathbf{p} - \mathbf{q})^T \mathbf{f}

section inception
% System: Inception score
% p holds a classifier's probabilities for each generated sample.
import metrics
examples i \in \{1, \dots, I\}
size K
given \mathbf{p}_i \in \Delta^K

\bar{\mathbf{p}} = \frac{1}{I} \sum_i \mathbf{p}_i
\mathrm{score} = \exp\left[\frac{1}{I} \sum_i \operatorname{KL}[\mathbf{p}_i, \bar{\mathbf{p}}]\right]

section norms
% System: Norms, spectral norm, condition number
import matrices
size M, N
const p = 3
given \mathbf{x} \in \mathbb{R}^N, \mathbf{A} \in \mathbb{R}^{M \times N}

\mathrm{lengths} = [\|\mathbf{x}\|_1; \|\mathbf{x}\|_2; \|\mathbf{x}\|_p; \|\mathbf{x}\|_\infty]
\mathrm{frobenius} = \|\mathbf{A}\|_F
\mathrm{spectral} = \|\mathbf{A}\|_2
\mathrm{nuclear} = \sum_k [\operatorname{singular values}[\mathbf{A}]]_k
\mathrm{condition} = \operatorname{cond}[\mathbf{A}]

section noise
% System: SGD gradient variance
% How far the examples' own gradients scatter about their mean. A batch of B independent examples has 1 / B of it.
examples i \in \{1, \dots, I\}
size D
given \mathbf{x}_i \in \mathbb{R}^D, y_i \in \mathbb{R}
param \mathbf{w} \in \mathbb{R}^D

\ell_i = (\mathbf{w}^T \mathbf{x}_i - y_i)^2
L = \frac{1}{I} \sum_i \ell_i
V = \frac{1}{I} \sum_i \|\nabla_{\mathbf{w}} L - \nabla_{\mathbf{w}} \ell_i\|^2

section bounds
% System: Generalisation gap, VC and PAC-Bayes bounds
% With probability 1 - δ over S examples, the gap between the true error and the measured one is within each bound.
% One is for all the classifiers of a family of VC dimension d. The other is for a normal distribution of weights,
% with the means θ and deviations σ, against a prior of deviation λ.
size S = 10000, d = 3, N
const \delta = 0.05, \lambda = 1
given E, \hat{E} \in [0, 1]
given \boldsymbol{\theta} \in \mathbb{R}^N, \boldsymbol{\sigma} \in \mathbb{R}_{>0}^N

\mathrm{gap} = \max(0, E - \hat{E})
\mathrm{labellings} = \sum_{k=0}^{d} \binom{S}{k}
\mathrm{vc} = \sqrt{\frac{32}{S} \log\left[\frac{8 \, \mathrm{labellings}}{\delta}\right]}
\mathrm{divergence} = D_{KL}[\mathcal{N}(\boldsymbol{\theta}, \boldsymbol{\sigma}^2) \parallel \mathcal{N}(\mathbf{0}_N, \lambda^2)]
\mathrm{pac} = \sqrt{\frac{1}{2 S} \left(\mathrm{divergence} + \log\left[\frac{2 \sqrt{S}}{\delta}\right]\right)}

section regions
% System: Region counts, Cover count, ball volume
% In D dimensions: the most regions that M hyperplanes make; those that K layers of M units can make, where D divides
% M; the labellings of M points that a hyperplane through the origin can give; and the volume of the unit ball.
size D = 2, M = 4, K = 2

\mathrm{shallow} = \sum_{j=0}^{D} \binom{M}{j}
\mathrm{deep} = \left(\frac{M}{D} + 1\right)^{D (K - 1)} \cdot \mathrm{shallow}
\mathrm{labellings} = 2 \sum_{j=0}^{D-1} \binom{M - 1}{j}
\mathrm{volume} = \frac{\pi^{D/2}}{\Gamma[D/2 + 1]}

section layers
% System: Output size, receptive field, parameter count
% B square convolutions of an image of side N. Layer l has the kernel k, the stride s, the padding p, the dilation d,
% and c channels. Its outputs have the side n, lie j pixels apart, and each see r pixels across.
size B, N = 224, C = 3
given \mathbf{k}, \mathbf{s}, \mathbf{p}, \mathbf{d}, \mathbf{c} \in \mathbb{N}^B

n_0 = N
j_0 = 1
r_0 = 1
for l \in \{1, \dots, B\}:
    n_l = \left\lfloor \frac{n_{l-1} + 2 p_l - d_l \cdot (k_l - 1) - 1}{s_l} \right\rfloor + 1
    j_l = j_{l-1} s_l
    r_l = r_{l-1} + d_l \cdot (k_l - 1) j_{l-1}
    \mathrm{parameters}_l = \begin{cases} c_l \cdot (k_l^2 C + 1) & l = 1 \\ c_l \cdot (k_l^2 c_{l-1} + 1) & \text{otherwise} \end{cases}

section moments
% System: Moment generating functions
% Each function is 𝔼[exp(t x)], and its derivatives at t = 0 are the moments of x. In order, x is Bernoulli, binomial,
% Poisson, normal, and gamma with the shape α and the scale β.
const p = 0.3, n = 5, \lambda = 2, \mu = 1, \sigma = 2, \alpha = 3, \beta = 0.5
given t \in \mathbb{R}

\mathbf{M} = [p e^t + 1 - p; (p e^t + 1 - p)^n; \exp[\lambda \cdot (e^t - 1)]; \exp[\mu t + \sigma^2 t^2 / 2]; (1 - \beta t)^{-\alpha}]
\mathrm{mean} = \left. \frac{\partial \mathbf{M}}{\partial t} \right|_{t = 0}
\mathrm{variance} = \left. \frac{\partial^2 \mathbf{M}}{\partial t^2} \right|_{t = 0} - \mathrm{mean}^2
