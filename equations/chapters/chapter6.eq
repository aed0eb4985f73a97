% Fitting models: gradient descent, minibatches, momentum and Adam.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

section descent
% The loss is any smooth function of the parameters.
size N
param \boldsymbol{\phi} \in \mathbb{R}^N
given \alpha \in \mathbb{R}
given L : \mathbb{R}^N \to \mathbb{R}

% The gradient lists the partial derivatives, and a small step against it goes downhill.
g_n = \frac{\partial L[\boldsymbol{\phi}]}{\partial \phi_n} \quad n \in [N]  \tag{6.2}
\boldsymbol{\phi}' = \boldsymbol{\phi} - \alpha \cdot \mathbf{g}  \tag{6.3}

claim L[\boldsymbol{\phi}'] = L[\boldsymbol{\phi}] - \alpha \|\mathbf{g}\|^2 + O(\alpha^2) \quad \text{as } \alpha \to 0  \tag{6.3-downhill}

% The Hessian holds the second derivatives, and says how the step's path bends.
H_{mn} = \frac{\partial^2 L[\boldsymbol{\phi}]}{\partial \phi_m \partial \phi_n} \quad m, n \in [N]  \tag{6.19}

claim \mathbf{H} = \mathbf{H}^T  \tag{6.19-symmetric}
claim \left. \frac{\partial^2 L[\boldsymbol{\phi}']}{\partial \alpha^2} \right|_{\alpha = 0} = \mathbf{g}^T \mathbf{H} \mathbf{g}  \tag{6.19-curvature}

% Fitting looks for the least loss. No step leads away from there.
\hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} [L[\boldsymbol{\phi}]]  \tag{6.1}

claim \left. \boldsymbol{\phi}' \right|_{\boldsymbol{\phi} = \hat{\boldsymbol{\phi}}} = \hat{\boldsymbol{\phi}}  \tag{6.1-rest}

section line
% Least squares on a line.
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param \phi_j \in \mathbb{R} \quad j \in \{0, 1\}

f[x, \boldsymbol{\phi}] = \phi_0 + \phi_1 x  \tag{6.4}
\ell_i = (f[x_i, \boldsymbol{\phi}] - y_i)^2
L = \sum_{i=1}^{I} \ell_i  \tag{6.5}
minimize L with \operatorname{SGD}[\alpha = 0.01]

claim \frac{\partial L}{\partial \boldsymbol{\phi}} = \frac{\partial}{\partial \boldsymbol{\phi}} \sum_{i=1}^{I} \ell_i
    = \sum_{i=1}^{I} \frac{\partial \ell_i}{\partial \boldsymbol{\phi}}  \tag{6.6}
claim \frac{\partial \ell_i}{\partial \boldsymbol{\phi}}
    = \begin{bmatrix} \frac{\partial \ell_i}{\partial \phi_0} \\ \frac{\partial \ell_i}{\partial \phi_1} \end{bmatrix}
    = \begin{bmatrix} 2 (\phi_0 + \phi_1 x_i - y_i) \\ 2 x_i (\phi_0 + \phi_1 x_i - y_i) \end{bmatrix}  \tag{6.7}

% The Hessian has no negative eigenvalue, so this loss is convex.
\mathbf{H} = \begin{bmatrix}
    \frac{\partial^2 L}{\partial \phi_0^2} & \frac{\partial^2 L}{\partial \phi_0 \partial \phi_1} \\
    \frac{\partial^2 L}{\partial \phi_1 \partial \phi_0} & \frac{\partial^2 L}{\partial \phi_1^2}
\end{bmatrix}  \tag{6.20}

claim \mathbf{H} = 2 \sum_{i=1}^{I} \begin{bmatrix} 1 & x_i \\ x_i & x_i^2 \end{bmatrix} \succeq 0  \tag{6.20-convex}

section gabor
% A wave under a bell. Its loss is not convex, so descent can end in a local minimum.
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}
param \phi_j \in \mathbb{R} \quad j \in \{0, 1\}

f[x, \boldsymbol{\phi}] = \sin[\phi_0 + 0.06 \cdot \phi_1 x] \cdot \exp\left(-\frac{(\phi_0 + 0.06 \cdot \phi_1 x)^2}{32.0}\right)  \tag{6.8}
L = \sum_{i=1}^{I} (f[x_i, \boldsymbol{\phi}] - y_i)^2  \tag{6.9}

claim \frac{\partial L}{\partial \phi_1}
    = 0.12 \sum_{i=1}^{I} x_i (f[x_i, \boldsymbol{\phi}] - y_i) \frac{\partial f[x_i, \boldsymbol{\phi}]}{\partial \phi_0}  \tag{6.9-gradient}
refute \frac{\partial^2 L}{\partial \phi_0^2} \ge 0  \tag{6.9-convex}

section stochastic
% A step sees a batch of the examples. If each is in it with probability ρ, the mean step is that of full descent.
size N, I
param \boldsymbol{\phi} \in \mathbb{R}^N
given \alpha \in \mathbb{R}
given \rho \in [0, 1]
given \ell_i : \mathbb{R}^N \to \mathbb{R} \quad i \in [I]
random b_i \in \{0, 1\} \sim \operatorname{Bernoulli}(\rho) \quad i \in [I]

\mathcal{B} = \{i : b_i = 1\}
\boldsymbol{\phi}' = \boldsymbol{\phi}
    - \alpha \cdot \sum_{i \in \mathcal{B}} \frac{\partial \ell_i[\boldsymbol{\phi}]}{\partial \boldsymbol{\phi}}  \tag{6.10}

claim \mathbb{E}[\boldsymbol{\phi}'] = \boldsymbol{\phi}
    - \alpha \rho \cdot \sum_{i=1}^{I} \frac{\partial \ell_i[\boldsymbol{\phi}]}{\partial \boldsymbol{\phi}}  \tag{6.10-unbiased}

section momentum
% Momentum averages the gradients g_t of the batches, and forgets the old ones at the rate β.
size N, T
given \boldsymbol{\psi} \in \mathbb{R}^N
given \mathbf{g}_t \in \mathbb{R}^N \quad t \in \{0, \dots, T - 1\}
given \alpha \in \mathbb{R}
given \beta \in [0, 1)

\mathbf{m}_0 = \mathbf{0}
\boldsymbol{\phi}_0 = \boldsymbol{\psi}
for t \in \{0, \dots, T - 1\}:
    \mathbf{m}_{t+1} = \beta \cdot \mathbf{m}_t + (1 - \beta) \mathbf{g}_t  \tag{6.11}
    \boldsymbol{\phi}_{t+1} = \boldsymbol{\phi}_t - \alpha \cdot \mathbf{m}_{t+1}  \tag{6.11}

    claim \mathbf{m}_{t+1} = (1 - \beta) \sum_{s=0}^{t} \beta^{t-s} \mathbf{g}_s  \tag{6.11-average}
    claim \boldsymbol{\phi}_{t+1} = \boldsymbol{\phi}_0 - \alpha \sum_{s=0}^{t} (1 - \beta^{t+1-s}) \mathbf{g}_s  \tag{6.11-path}

section nesterov
% Nesterov's method lets the momentum move the parameters first, and takes the gradient where they arrive.
size N, T
given \boldsymbol{\psi} \in \mathbb{R}^N
given \alpha \in \mathbb{R}
given \beta \in [0, 1)
given \ell_t : \mathbb{R}^N \to \mathbb{R} \quad t \in \{0, \dots, T - 1\}

\mathbf{g}_t[\mathbf{u}] = \frac{\partial \ell_t[\mathbf{u}]}{\partial \mathbf{u}}
\mathbf{m}_0 = \mathbf{0}
\boldsymbol{\phi}_0 = \boldsymbol{\psi}
for t \in \{0, \dots, T - 1\}:
    \mathbf{m}_{t+1} = \beta \cdot \mathbf{m}_t + (1 - \beta) \mathbf{g}_t[\boldsymbol{\phi}_t - \alpha \beta \cdot \mathbf{m}_t]  \tag{6.12}
    \boldsymbol{\phi}_{t+1} = \boldsymbol{\phi}_t - \alpha \cdot \mathbf{m}_{t+1}  \tag{6.12}
    \mathbf{w}_t = \boldsymbol{\phi}_t - \alpha \beta \cdot \mathbf{m}_t

    claim \boldsymbol{\phi}_{t+1} = \mathbf{w}_t - \alpha (1 - \beta) \mathbf{g}_t[\mathbf{w}_t]  \tag{6.12-ahead}

section normalised
% Dividing by the root of the squared gradient keeps only its sign: no parameter moves by more than α.
size N
given \boldsymbol{\phi}, \mathbf{g} \in \mathbb{R}^N
given \alpha, \epsilon \in \mathbb{R}_{\ge 0}

\mathbf{m} = \mathbf{g}  \tag{6.13}
\mathbf{v} = \mathbf{g}^2  \tag{6.13}
\boldsymbol{\phi}' = \boldsymbol{\phi} - \alpha \cdot \frac{\mathbf{m}}{\sqrt{\mathbf{v}} + \epsilon}  \tag{6.14}

claim \boldsymbol{\phi}' = \boldsymbol{\phi} - \alpha \cdot \operatorname{sign}[\mathbf{g}] \quad \text{for } \epsilon = 0  \tag{6.14-sign}
claim |\boldsymbol{\phi}' - \boldsymbol{\phi}| \le \alpha  \tag{6.14-bound}

section adam
% Adam averages the gradient and its square. Both start at zero, and a divisor makes up for that.
size N, T
given \boldsymbol{\psi} \in \mathbb{R}^N
given \mathbf{g}_t \in \mathbb{R}^N \quad t \in \{0, \dots, T - 1\}
given \alpha, \epsilon \in \mathbb{R}_{>0}
given \beta, \gamma \in [0, 1)

\mathbf{m}_0 = \mathbf{0}
\mathbf{v}_0 = \mathbf{0}
\boldsymbol{\phi}_0 = \boldsymbol{\psi}
for t \in \{0, \dots, T - 1\}:
    \mathbf{m}_{t+1} = \beta \cdot \mathbf{m}_t + (1 - \beta) \mathbf{g}_t  \tag{6.15}
    \mathbf{v}_{t+1} = \gamma \cdot \mathbf{v}_t + (1 - \gamma) \mathbf{g}_t^2  \tag{6.15}
    \tilde{\mathbf{m}}_{t+1} = \frac{\mathbf{m}_{t+1}}{1 - \beta^{t+1}}  \tag{6.16}
    \tilde{\mathbf{v}}_{t+1} = \frac{\mathbf{v}_{t+1}}{1 - \gamma^{t+1}}  \tag{6.16}
    \boldsymbol{\phi}_{t+1} = \boldsymbol{\phi}_t - \alpha \cdot \frac{\tilde{\mathbf{m}}_{t+1}}{\sqrt{\tilde{\mathbf{v}}_{t+1}} + \epsilon}  \tag{6.17}

    % After the division, the weights of the past gradients add up to 1.
    claim \tilde{\mathbf{m}}_{t+1} = \frac{\sum_{s=0}^{t} \beta^{t-s} \mathbf{g}_s}{\sum_{s=0}^{t} \beta^{t-s}}  \tag{6.16-mean}

% So the first step is the normalised one.
claim \boldsymbol{\phi}_1 = \boldsymbol{\phi}_0 - \alpha \cdot \frac{\mathbf{g}_0}{|\mathbf{g}_0| + \epsilon}  \tag{6.17-first}

section batches
% On a batch, Adam squares the sum of the examples' gradients. The sum of their squares is something else.
size N, I
param \boldsymbol{\phi} \in \mathbb{R}^N
given \mathbf{m}, \mathbf{v} \in \mathbb{R}^N
given \beta, \gamma \in [0, 1)
given b \in \{0, 1\}^I
given \ell_i : \mathbb{R}^N \to \mathbb{R} \quad i \in [I]

\mathcal{B} = \{i : b_i = 1\}
\mathbf{g}_i = \frac{\partial \ell_i[\boldsymbol{\phi}]}{\partial \boldsymbol{\phi}}
\mathbf{m}' = \beta \cdot \mathbf{m} + (1 - \beta) \sum_{i \in \mathcal{B}} \mathbf{g}_i  \tag{6.18}
\mathbf{v}' = \gamma \cdot \mathbf{v} + (1 - \gamma) \left(\sum_{i \in \mathcal{B}} \mathbf{g}_i\right)^2  \tag{6.18}

claim (1 - \beta)^2 (\mathbf{v}' - \gamma \mathbf{v}) = (1 - \gamma) (\mathbf{m}' - \beta \mathbf{m})^2  \tag{6.18-square}
refute \mathbf{v}' = \gamma \cdot \mathbf{v} + (1 - \gamma) \sum_{i \in \mathcal{B}} \mathbf{g}_i^2  \tag{6.18-each}

section logistic
% Logistic regression has the gradient of a line: the error, times the input.
given x \in \mathbb{R}
given y \in \{0, 1\}
param \phi_0, \phi_1 \in \mathbb{R}

\operatorname{sig}[z] = \frac{1}{1 + \exp[-z]}  \tag{6.22}
p = \operatorname{sig}[\phi_0 + \phi_1 x]  \tag{6.21}
\ell = -(1 - y) \log[1 - p] - y \log[p]

claim \frac{\partial \ell}{\partial \phi_0} = p - y, \frac{\partial \ell}{\partial \phi_1} = (p - y) x  \tag{6.21-gradient}

section shallow
% In a shallow network, only the active units learn.
given x, y \in \mathbb{R}
param \theta_{dj} \in \mathbb{R} \quad d \in \{1, 2, 3\}, j \in \{0, 1\}
param \phi_d \in \mathbb{R} \quad d \in \{0, \dots, 3\}

a[z] = \operatorname{ReLU}[z]
f = \phi_0 + \phi_1 a[\theta_{10} + \theta_{11} x] + \phi_2 a[\theta_{20} + \theta_{21} x] + \phi_3 a[\theta_{30} + \theta_{31} x]  \tag{6.23}

claim \frac{\partial (f - y)^2}{\partial \theta_{d1}} = 2 (f - y) \phi_d x \, \mathbb{I}[\theta_{d0} + \theta_{d1} x > 0]
    \quad d \in \{1, 2, 3\}  \tag{6.23-gradient}
