% Regularisation: penalties and priors, the penalty hidden in gradient descent, and Bayesian inference.
% The tags are the equation numbers of Simon Prince's "Understanding Deep Learning".

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}
size N

section penalty
% Example i has the loss ℓ_i, and g is any penalty.
size I
param \boldsymbol{\phi} \in \mathbb{R}^N
given \ell_i : \mathbb{R}^N \to \mathbb{R} \quad i \in [I]
given g : \mathbb{R}^N \to \mathbb{R}
given \lambda \in \mathbb{R}_{>0}

\hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} \ell_i[\boldsymbol{\phi}]\right]  \tag{9.1}
\tilde{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\left(\sum_{i=1}^{I} \ell_i[\boldsymbol{\phi}]\right) + \lambda \cdot g[\boldsymbol{\phi}]\right]  \tag{9.2}

% The penalty trades fit for a smaller g, at the rate λ.
claim \sum_{i=1}^{I} (\ell_i[\tilde{\boldsymbol{\phi}}] - \ell_i[\hat{\boldsymbol{\phi}}]) \le \lambda \cdot (g[\hat{\boldsymbol{\phi}}] - g[\tilde{\boldsymbol{\phi}}])  \tag{9.1-fit}
claim g[\tilde{\boldsymbol{\phi}}] \le g[\hat{\boldsymbol{\phi}}]  \tag{9.2-smaller}

section prior
% A prior on the parameters is a penalty, and a normal prior is the sum of their squares.
examples i \in \{1, \dots, I\}
size D, D_o
given \mathbf{x}_i \in \mathbb{R}^D
given \mathbf{y}_i \in \mathbb{R}^{D_o}
param \boldsymbol{\phi} \in \mathbb{R}^N
given \Pr(\mathbf{y} | \mathbf{x}, \boldsymbol{\phi})
given \sigma_\phi \in \mathbb{R}_{>0}

\ell_i[\boldsymbol{\phi}] = -\log[\Pr(\mathbf{y}_i | \mathbf{x}_i, \boldsymbol{\phi})]
\operatorname{prior}[\boldsymbol{\phi}] = \prod_{j=1}^{N} \operatorname{Norm}_{\phi_j}[0, \sigma_\phi^2]  \tag{9.21}
\lambda = \frac{1}{2 \sigma_\phi^2}

claim \operatorname{argmax}_{\boldsymbol{\phi}} \left[\prod_{i=1}^{I} \Pr(\mathbf{y}_i | \mathbf{x}_i, \boldsymbol{\phi})\right]
    = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\sum_{i=1}^{I} \ell_i[\boldsymbol{\phi}]\right]  \tag{9.3}

\hat{\boldsymbol{\phi}} = \operatorname{argmax}_{\boldsymbol{\phi}} \left[\left(\prod_{i=1}^{I} \Pr(\mathbf{y}_i | \mathbf{x}_i, \boldsymbol{\phi})\right) \operatorname{prior}[\boldsymbol{\phi}]\right]  \tag{9.4}

claim \hat{\boldsymbol{\phi}} = \operatorname{argmin}_{\boldsymbol{\phi}} \left[\left(\sum_{i=1}^{I} \ell_i[\boldsymbol{\phi}]\right) + \lambda \sum_j \phi_j^2\right]  \tag{9.5}
claim -\log[\operatorname{prior}[\boldsymbol{\phi}]] = \lambda \sum_j \phi_j^2 + \text{const}_{\boldsymbol{\phi}}  \tag{9.21-penalty}

section flow
% With infinitely small steps, descent is a flow, and the loss along it can only fall.
given L : \mathbb{R}^N \to \mathbb{R}
given \boldsymbol{\phi}_0 \in \mathbb{R}^N
given t, \alpha \in \mathbb{R}

% The path is known here to first order, which is all that its velocity at t = 0 depends on.
\mathbf{v} = -\nabla L(\boldsymbol{\phi}_0)  \tag{9.6}

claim \left. \frac{d}{dt} L[\boldsymbol{\phi}_0 + t \mathbf{v}] \right|_{t = 0} = -\|\nabla L(\boldsymbol{\phi}_0)\|^2 \le 0  \tag{9.6-downhill}

section steps
% Steps of size α leave that flow. On a parabola, the flow is an exponential and the steps are a geometric series.
size T
given \alpha, \psi, s \in \mathbb{R}

L[\phi] = \frac{\phi^2}{2}
\operatorname{flow}[s] = \psi \exp[-s]
\phi_0 = \psi
\phi_{t+1} = \phi_t - \alpha L'[\phi_t] \quad t \in \{0, \dots, T - 1\}  \tag{9.7}

claim \frac{d}{ds} \operatorname{flow}[s] = -L'[\operatorname{flow}[s]]  \tag{9.6-parabola}
claim \phi_t = (1 - \alpha)^t \psi \quad t \in \{0, \dots, T\}  \tag{9.7-parabola}
refute \phi_1 = \operatorname{flow}[\alpha]  \tag{9.7-flow}

section minibatches
% There are B batches of M examples each. Their gradients' scatter is a second hidden penalty.
size B, M
param \boldsymbol{\phi} \in \mathbb{R}^N
given \alpha \in \mathbb{R}_{>0}
given \ell_{bi} : \mathbb{R}^N \to \mathbb{R} \quad b \in [B], i \in [M]

\bar{L} = \frac{1}{B M} \sum_{b,i} \ell_{bi}[\boldsymbol{\phi}]  \tag{9.10}
L_b = \frac{1}{M} \sum_{i=1}^{M} \ell_{bi}[\boldsymbol{\phi}]  \tag{9.10}
\tilde{L}_{\text{GD}} = \bar{L} + \frac{\alpha}{4} \left\|\pd{\bar{L}}{\boldsymbol{\phi}}\right\|^2  \tag{9.8}
\tilde{L}_{\text{SGD}} = \tilde{L}_{\text{GD}} + \frac{\alpha}{4 B} \sum_{b=1}^{B} \left\|\pd{L_b}{\boldsymbol{\phi}} - \pd{\bar{L}}{\boldsymbol{\phi}}\right\|^2

claim \tilde{L}_{\text{SGD}} = \bar{L} + \frac{\alpha}{4} \left\|\pd{\bar{L}}{\boldsymbol{\phi}}\right\|^2
    + \frac{\alpha}{4 B} \sum_{b=1}^{B} \left\|\pd{L_b}{\boldsymbol{\phi}} - \pd{\bar{L}}{\boldsymbol{\phi}}\right\|^2
    = \bar{L} + \frac{\alpha}{4 B} \sum_{b=1}^{B} \left\|\pd{L_b}{\boldsymbol{\phi}}\right\|^2  \tag{9.9}

section bayes
% Bayes' rule weighs every value of the parameters, and a prediction at a new input x' averages over them.
examples i \in \{1, \dots, I\}
size D
given \mathbf{x}_i, \mathbf{x}' \in \mathbb{R}^D
given y_i \in \mathbb{R}
given \boldsymbol{\phi} \in \mathbb{R}^N
given \Pr(\boldsymbol{\phi}), \Pr(y | \mathbf{x}, \boldsymbol{\phi})

\operatorname{posterior}[\boldsymbol{\phi}] = \frac{\left(\prod_{i=1}^{I} \Pr(y_i | \mathbf{x}_i, \boldsymbol{\phi})\right) \Pr(\boldsymbol{\phi})}
    {\int \left(\prod_{i=1}^{I} \Pr(y_i | \mathbf{x}_i, \boldsymbol{\phi}')\right) \Pr(\boldsymbol{\phi}') \, d\boldsymbol{\phi}'}  \tag{9.11}
\operatorname{predictive}[y'] = \int \Pr(y' | \mathbf{x}', \boldsymbol{\phi}) \operatorname{posterior}[\boldsymbol{\phi}] \, d\boldsymbol{\phi}  \tag{9.12}

claim \int \operatorname{posterior}[\boldsymbol{\phi}] \, d\boldsymbol{\phi} = 1  \tag{9.11-total}
claim \int \operatorname{predictive}[u] \, du = 1  \tag{9.12-total}

section conjugate
% For one observation y of a normal mean φ, with a standard normal prior, both integrals have closed forms.
given y, y', \psi \in [-3, 3]

\operatorname{posterior}[\phi] = \frac{\mathcal{N}(y; \phi, 1) \mathcal{N}(\phi; 0, 1)}{\int_{\mathbb{R}} \mathcal{N}(y; u, 1) \mathcal{N}(u; 0, 1) \, du}

claim \operatorname{posterior}[\psi] = \mathcal{N}(\psi; y / 2, 1 / 2)  \tag{9.11-normal}
claim \int_{\mathbb{R}} \mathcal{N}(y'; \phi, 1) \mathcal{N}(\phi; y / 2, 1 / 2) \, d\phi = \mathcal{N}(y'; y / 2, 3 / 2)  \tag{9.12-normal}

section decay
% Shrinking the weights before each step is descent on a loss with a penalty on their squares.
param \boldsymbol{\phi} \in \mathbb{R}^N
given L : \mathbb{R}^N \to \mathbb{R}
given \alpha, \lambda \in \mathbb{R}_{>0}

\lambda' = 2 \alpha \lambda
\tilde{L}[\boldsymbol{\phi}] = L[\boldsymbol{\phi}] + \frac{\lambda}{2 \alpha} \sum_k \phi_k^2  \tag{9.23}

claim (1 - \lambda') \boldsymbol{\phi} - \alpha \pd{L[\boldsymbol{\phi}]}{\boldsymbol{\phi}}
    = \boldsymbol{\phi} - \alpha \pd{}{\boldsymbol{\phi}} \left(L[\boldsymbol{\phi}] + \lambda \sum_j \phi_j^2\right)  \tag{9.13}
claim (1 - \lambda) \boldsymbol{\phi} - \alpha \pd{L[\boldsymbol{\phi}]}{\boldsymbol{\phi}}
    = \boldsymbol{\phi} - \alpha \pd{\tilde{L}[\boldsymbol{\phi}]}{\boldsymbol{\phi}}  \tag{9.22}

section backward
% Backward error analysis asks which flow the steps do follow. The Jacobians here have a row for each output.
layout numerator
given \boldsymbol{\phi}_0 \in \mathbb{R}^N
given \alpha \in \mathbb{R}
given \mathbf{g}, \mathbf{g}_1 : \mathbb{R}^N \to \mathbb{R}^N

\boldsymbol{\phi}_1 = \boldsymbol{\phi}_0 + \alpha \cdot \mathbf{g}[\boldsymbol{\phi}_0]  \tag{9.14}

% A flow is given by its velocity, dφ/dt. After a time α, it has reached the point `after`, to second order.
\operatorname{plain}[\boldsymbol{\phi}] = \mathbf{g}[\boldsymbol{\phi}]  \tag{9.15}
\operatorname{modified}[\boldsymbol{\phi}] = \mathbf{g}[\boldsymbol{\phi}] + \alpha \mathbf{g}_1[\boldsymbol{\phi}]  \tag{9.16}
\mathrm{after} = \boldsymbol{\phi}_0 + \alpha \operatorname{modified}[\boldsymbol{\phi}_0]
    + \frac{\alpha^2}{2} \pd{\operatorname{modified}[\boldsymbol{\phi}_0]}{\boldsymbol{\phi}_0} \operatorname{modified}[\boldsymbol{\phi}_0]

claim \mathrm{after} = \boldsymbol{\phi}_0 + \alpha \mathbf{g}[\boldsymbol{\phi}_0]
    + \alpha^2 \left(\mathbf{g}_1[\boldsymbol{\phi}_0] + \frac{1}{2} \pd{\mathbf{g}[\boldsymbol{\phi}_0]}{\boldsymbol{\phi}_0} \mathbf{g}[\boldsymbol{\phi}_0]\right)
    + O(\alpha^3) \quad \text{as } \alpha \to 0  \tag{9.17}

% The plain flow has the step's velocity, but it bends away.
claim \pd{\boldsymbol{\phi}_1}{\alpha} = \operatorname{plain}[\boldsymbol{\phi}_0]  \tag{9.15-velocity}

section correction
% This correction straightens the flow, so that it meets the step to second order.
layout numerator
given \boldsymbol{\phi}_0 \in \mathbb{R}^N
given \alpha \in \mathbb{R}
given \mathbf{g} : \mathbb{R}^N \to \mathbb{R}^N

\mathbf{g}_1[\boldsymbol{\phi}] = -\frac{1}{2} \pd{\mathbf{g}[\boldsymbol{\phi}]}{\boldsymbol{\phi}} \mathbf{g}[\boldsymbol{\phi}]  \tag{9.18}
\mathbf{v} = \mathbf{g}[\boldsymbol{\phi}_0] + \alpha \mathbf{g}_1[\boldsymbol{\phi}_0]
\mathrm{after} = \boldsymbol{\phi}_0 + \alpha \mathbf{v} + \frac{\alpha^2}{2} \pd{\mathbf{v}}{\boldsymbol{\phi}_0} \mathbf{v}

claim \left. \frac{\partial^2 \mathrm{after}}{\partial \alpha^2} \right|_{\alpha = 0} = \mathbf{0}  \tag{9.18-straight}

section implicit
% For descent, the corrected flow is the plain flow of a loss that also penalises steep slopes.
param \boldsymbol{\phi} \in \mathbb{R}^N
given \alpha \in \mathbb{R}
given L : \mathbb{R}^N \to \mathbb{R}

\mathbf{g} = -\pd{L[\boldsymbol{\phi}]}{\boldsymbol{\phi}}
\mathbf{g}_1 = -\frac{1}{2} \pd{\mathbf{g}}{\boldsymbol{\phi}} \mathbf{g}
L_{\text{GD}} = L[\boldsymbol{\phi}] + \frac{\alpha}{4} \left\|\pd{L[\boldsymbol{\phi}]}{\boldsymbol{\phi}}\right\|^2  \tag{9.20}

claim \mathbf{g} + \alpha \mathbf{g}_1 = -\pd{L[\boldsymbol{\phi}]}{\boldsymbol{\phi}}
    - \frac{\alpha}{2} \left(\frac{\partial^2 L[\boldsymbol{\phi}]}{\partial \boldsymbol{\phi}^2}\right) \pd{L[\boldsymbol{\phi}]}{\boldsymbol{\phi}}  \tag{9.19}
claim \mathbf{g} + \alpha \mathbf{g}_1 = -\pd{L_{\text{GD}}}{\boldsymbol{\phi}}  \tag{9.20-flow}
