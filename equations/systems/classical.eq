% Linear and classical models: regressions, the perceptron, margins, Hopfield networks and mixtures.

examples i \in \{1, \dots, I\}

section linear
% System: Linear regression
size D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
param \mathbf{w} \in \mathbb{R}^D, b \in \mathbb{R}

\hat{y}_i = \mathbf{w}^T \mathbf{x}_i + b
L = \frac{1}{I} \sum_i (\hat{y}_i - y_i)^2
minimize L with \operatorname{Momentum}[\alpha = 0.5, \beta = 0.5]

section polynomial
% System: Polynomial features
% A polynomial of degree K is linear in the powers of its input, so least squares fits it in one step.
size K = 3
given x_i, y_i \in \mathbb{R}
param \mathbf{w} \in \mathbb{R}^{K + 1}

\tilde{x}_{ik} = x_i^{k-1} \quad k \in \{1, \dots, K + 1\}
\hat{y}_i = \mathbf{w}^T \tilde{\mathbf{x}}_i
update:
    \mathbf{w} \leftarrow \left(\sum_i \tilde{\mathbf{x}}_i \tilde{\mathbf{x}}_i^T\right)^{-1} \sum_i y_i \tilde{\mathbf{x}}_i

section generalised
% System: Generalised linear model
% The output is from an exponential family, whose log-partition function A is all that defines it. Its slope is the
% inverse link. This A gives counts; η²/2 gives a normal output, and softplus[η] a binary one. The steps are Newton's.
size D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
param \mathbf{w} \in \mathbb{R}^D

A[\eta] = \exp[\eta]
\eta_i = \mathbf{w}^T \mathbf{x}_i
\hat{y}_i = A'[\eta_i]
report L = \frac{1}{I} \sum_i (A[\eta_i] - y_i \eta_i)
update:
    \mathbf{w} \leftarrow \mathbf{w} - (\nabla_{\mathbf{w}}^2 L)^{-1} \nabla_{\mathbf{w}} L

section logistic
% System: Logistic regression
% The penalty λ keeps the weights finite where the classes can be separated.
size D
const \lambda = 0.01
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \{0, 1\}
param \mathbf{w} \in \mathbb{R}^D, b \in \mathbb{R}

p_i = \operatorname{sig}[\mathbf{w}^T \mathbf{x}_i + b]
L = \frac{\lambda}{2} \|\mathbf{w}\|^2 - \frac{1}{I} \sum_i \log \operatorname{Bernoulli}(y_i; p_i)
minimize L with \operatorname{Momentum}[\alpha = 5, \beta = 0.7]

section softmax
% System: Softmax regression
size D, K = 10
const \lambda = 0.01
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in [K]
param \mathbf{W} \in \mathbb{R}^{K \times D} = 0, \mathbf{b} \in \mathbb{R}^K

\mathbf{p} = \operatorname{softmax}[\mathbf{W} \mathbf{x}_i + \mathbf{b}]
L = \frac{\lambda}{2} \|\mathbf{W}\|_F^2 - \frac{1}{I} \sum_i \log p_{y_i}
minimize L with \operatorname{Momentum}[\alpha = 5, \beta = 0.7]
report \mathrm{accuracy} = \frac{1}{I} \sum_i \mathbb{I}[\operatorname{argmax}_k p_k = y_i]

section perceptron
% System: Perceptron and its learning rule
% Each mistake adds its example to the weights. If the classes are a margin γ apart, within a ball of radius R,
% there are at most (R² + 1) / γ² mistakes.
train with batch-size = 1
size D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \{-1, 1\}
param \mathbf{w} \in \mathbb{R}^D, b \in \mathbb{R}
state \mathrm{mistakes} \in \mathbb{R} = 0

\hat{y}_i = \operatorname{sign}[\mathbf{x}_i \cdot \mathbf{w} + b]
update:
    m_i = \mathbb{I}[\hat{y}_i \ne y_i]
    \mathbf{w} \leftarrow \mathbf{w} + \sum_i m_i y_i \mathbf{x}_i
    b \leftarrow b + \sum_i m_i y_i
    \mathrm{mistakes} \leftarrow \mathrm{mistakes} + \sum_i m_i

section margin
% System: Maximum-margin classifier
% The margin is the distance from the boundary to the nearest example. It has kinks, so the rate must fall.
size D
given \mathbf{x}_i \in \mathbb{R}^D
given y_i \in \{-1, 1\}
param \mathbf{w} \in \mathbb{R}^D = 1, b \in \mathbb{R}

report \gamma = \min_i \frac{y_i (\mathbf{x}_i \cdot \mathbf{w} + b)}{\|\mathbf{w}\|}
maximize \gamma with \operatorname{SGD}[\alpha = 0.5 \cdot 0.98^t]

section hopfield
% System: Hopfield energy, Hebbian weights
% Training stores the examples in the weights. Recall sets one unit after another to agree with its input, for T
% sweeps, and no such move raises the energy.
train with steps = 1
size N, T = 2
given \mathbf{x}_i \in \{-1, 1\}^N
param \mathbf{W} \in \mathbb{R}^{N \times N} = 0

update:
    W_{mn} \leftarrow \frac{\mathbb{I}[m \ne n]}{N} \sum_i x_{im} x_{in}

\mathbf{s}_0 = \mathbf{x}_i
for t \in \{1, \dots, T N\}:
    u_t = ((t - 1) \bmod N) + 1
    s_{tm} = \begin{cases} s_{t-1,m} & m \ne u_t \\ 1 & \sum_n W_{mn} s_{t-1,n} \ge 0 \\ -1 & \text{otherwise} \end{cases}
E_t = -\frac{1}{2} \mathbf{s}_t^T \mathbf{W} \mathbf{s}_t \quad t \in \{0, \dots, T N\}
\mathrm{recalled} = \mathbf{s}_{T \cdot N}

section gabor
% System: Gabor model
% A wave under a bell. The loss has many minima, so the result depends on the start.
given x_i, y_i \in \mathbb{R}
param \phi_0 \in \mathbb{R} = 1, \phi_1 \in \mathbb{R} = 15

\hat{y}_i = \sin[\phi_0 + 0.06 \phi_1 x_i] \cdot \exp\left[-\frac{(\phi_0 + 0.06 \phi_1 x_i)^2}{32}\right]
L = \frac{1}{I} \sum_i (\hat{y}_i - y_i)^2
minimize L with \operatorname{Momentum}[\alpha = 12, \beta = 0.8]

section mixture
% System: Mixture of Gaussians
% K normal components on the line, fitted by expectation-maximisation. r is each one's share of an example.
size K = 2
given x_i \in \mathbb{R}
param \boldsymbol{\lambda} \in \Delta^K
param \boldsymbol{\mu} \in \mathbb{R}^K \sim \mathcal{N}(0, 1)
param \mathbf{v} \in \mathbb{R}_{>0}^K = 1
random z_i \in [K] \sim \operatorname{Categorical}(\boldsymbol{\lambda})
random \mathrm{sample}_i \in \mathbb{R} \sim \mathcal{N}(\mu_{z_i}, v_{z_i})

q_{ik} = \lambda_k \mathcal{N}(x_i; \mu_k, v_k)
report L = -\frac{1}{I} \sum_i \log \sum_k q_{ik}
update:
    r_{ik} = \frac{q_{ik}}{\sum_j q_{ij}}
    \lambda_k \leftarrow \frac{1}{I} \sum_i r_{ik}
    \mu_k \leftarrow \frac{\sum_i r_{ik} x_i}{\sum_i r_{ik}}
    v_k \leftarrow \frac{\sum_i r_{ik} (x_i - \mu_k)^2}{\sum_i r_{ik}}
