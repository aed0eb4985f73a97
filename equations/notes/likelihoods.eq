% Generative models: factor analysis, variational bounds, energies, scores and diffusion.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section factors
size m, n
given W \in \mathbb{R}^{n \times m}
given Q \in \operatorname{Orth}(m)
given \mathbf{x}, \boldsymbol{\mu} \in \mathbb{R}^n
given \boldsymbol{\psi} \in \mathbb{R}_{>0}^n
random \mathbf{z} \in \mathbb{R}^m \sim \mathcal{N}(0, 1)
random \boldsymbol{\eta} \in \mathbb{R}^n \sim \mathcal{N}(0, \boldsymbol{\psi})

C = W W^T + \operatorname{diag}[\boldsymbol{\psi}]

claim \boldsymbol{\mu} + W \mathbf{z} + \boldsymbol{\eta} \sim \mathcal{N}(\boldsymbol{\mu}, C)  \tag{factor-covariance}
claim (W Q) (W Q)^T = W W^T  \tag{factor-rotation}

% The posterior is normal, so its mean is where this energy is level.
E(\mathbf{u}) = \frac{1}{2} \|\mathbf{u}\|^2 + \frac{1}{2} \sum_j \frac{[\mathbf{x} - \boldsymbol{\mu} - W \mathbf{u}]_j^2}{\psi_j}

\nu_k = \operatorname{pad}[\boldsymbol{\mu}]_k \quad k \in [m]

% Erratum: the mean is subtracted before the gain is applied.
refute \nabla E(W^T C^{-1} \mathbf{x} - \boldsymbol{\nu}) = \mathbf{0} \quad \text{if } m = n  \tag{factor-mean-as-printed}
claim \nabla E(W^T C^{-1} (\mathbf{x} - \boldsymbol{\mu})) = \mathbf{0}  \tag{factor-mean}

section noiseless
% Without noise, the posterior's covariance is I - W⁺W.
size m, n
given W \in \mathbb{R}^{n \times m}

% Caveat: it vanishes only if the columns of W are independent.
refute \mathbf{I} - W^+ W = \mathbf{0}  \tag{noiseless-any-rank}
claim \mathbf{I} - (W^T W)^{-1} W^T W = \mathbf{0} \quad m \le n  \tag{noiseless}

section bound
size m, n
given x \in \mathbb{R}^n, z \in \mathbb{R}^m
given p(x, z), q(z)

% Erratum: the bound has the likelihood in place of the joint, and subtracts the divergence.
refute \log[p(x)] \ge \mathbb{E}_{q(z)}[\log[p(x, z)]] + D_{KL}[q(z) \| p(z)]  \tag{evidence-bound-as-printed}
claim \log[p(x)] \ge \mathbb{E}_{q(z)}[\log[p(x | z)]] - D_{KL}[q(z) \| p(z)]  \tag{evidence-bound}
claim \mathbb{E}_{q(z)}\left[\log\left[\frac{p(x, z)}{q(z)}\right]\right] = \mathbb{E}_{q(z)}[\log[p(x, z)]] + H_q(z)  \tag{evidence-entropy}

% Erratum: the negative log-likelihood gains a second minus sign on the way.
refute -\log[p(x)] = -\left(-\log\left[\int p(x | z) p(z) \, dz\right]\right)  \tag{marginal-loss-as-printed}
claim -\log[p(x)] = -\log\left[\int p(x | z) p(z) \, dz\right]  \tag{marginal-loss}

section energy
% A model known only up to its sum Z.
size M, N
param \boldsymbol{\theta} \in \mathbb{R}^N
given \mathbf{u} : \mathbb{R}^N \to \mathbb{R}_{>0}^M

Z = \sum_x u_x[\boldsymbol{\theta}]

claim \nabla_{\boldsymbol{\theta}} \log[Z] = \sum_x \frac{u_x[\boldsymbol{\theta}]}{Z} \nabla_{\boldsymbol{\theta}} \log[u_x[\boldsymbol{\theta}]]  \tag{partition-gradient}

section scores
% Score matching needs no Z, nor the data's own score. Here the data are normal, and the model's score is cubic.
given \mu, a, b, c \in \mathbb{R}
given v \in \mathbb{R}_{>0}
random x \in \mathbb{R} \sim \mathcal{N}(\mu, v)

\psi(x) = a + b x + c x^3
J = \mathbb{E}\left[\left(\psi(x) + \frac{x - \mu}{v}\right)^2\right]

% Erratum: the square is added. Subtracted, the loss has no minimum.
refute J = 2 \mathbb{E}\left[\psi'(x) - \frac{1}{2} \psi(x)^2\right] + \text{const}_{a, b, c}  \tag{score-matching-as-printed}
claim J = 2 \mathbb{E}\left[\psi'(x) + \frac{1}{2} \psi(x)^2\right] + \text{const}_{a, b, c}  \tag{score-matching}

section noising
% One step of a diffusion. Before it, the fraction a of the data's variance was left; after it, ā.
size D
given \beta, a \in (0, 1)
given \sigma \in \mathbb{R}_{>0}
given \mathbf{x}, \boldsymbol{\epsilon}, \mathbf{g} \in \mathbb{R}^D
random u, w \in \mathbb{R} \sim \mathcal{N}(0, 1)

% Erratum: the step's mean lacks a square root, without which the standard normal is not kept.
refute (1 - \beta) u + \sqrt{\beta} w \sim \mathcal{N}(0, 1)  \tag{noising-as-printed}
claim \sqrt{1 - \beta} u + \sqrt{\beta} w \sim \mathcal{N}(0, 1)  \tag{noising}

\bar{a} = a (1 - \beta)
\mathbf{z} = \sqrt{\bar{a}} \mathbf{x} + \sqrt{1 - \bar{a}} \boldsymbol{\epsilon}
\mathbf{m} = \frac{\sqrt{a} \beta}{1 - \bar{a}} \mathbf{x} + \frac{(1 - a) \sqrt{1 - \beta}}{1 - \bar{a}} \mathbf{z}
\operatorname{mean}[\mathbf{n}] = \frac{1}{\sqrt{1 - \beta}} \left(\mathbf{z} - \frac{\beta}{\sqrt{1 - \bar{a}}} \mathbf{n}\right)

% Erratum: the noise is scaled by β, and not by its root.
refute \mathbf{m} = \frac{1}{\sqrt{1 - \beta}} \left(\mathbf{z} - \frac{\sqrt{\beta}}{\sqrt{1 - \bar{a}}} \boldsymbol{\epsilon}\right)  \tag{denoising-mean-as-printed}
claim \mathbf{m} = \operatorname{mean}[\boldsymbol{\epsilon}]  \tag{denoising-mean}

% The step's term in the bound, where the network guesses the noise g.
L = -\frac{\|\operatorname{mean}[\boldsymbol{\epsilon}] - \operatorname{mean}[\mathbf{g}]\|^2}{2 \sigma^2}
\phi = \frac{\beta^2}{2 \sigma^2 (1 - \beta) (1 - \bar{a})}

% Erratum: a term of the bound is the negative of the weighted error.
refute L = \phi \|\boldsymbol{\epsilon} - \mathbf{g}\|^2  \tag{denoising-term-as-printed}
claim L = -\phi \|\boldsymbol{\epsilon} - \mathbf{g}\|^2  \tag{denoising-term}

section chain
% An encoder of T steps, from the data x_0.
size n, T
given \mathbf{x}_t \in \mathbb{R}^n \quad t \in \{0, \dots, T\}
given q(\mathbf{x}_t | \mathbf{x}_{t-1}) \quad t \in \{1, \dots, T\}

% Erratum: the bound divides by the product of the steps, and not by the whole joint once for each step.
refute \log[q(\mathbf{x}_{1:T} | \mathbf{x}_0)] = \sum_{t=1}^{T} \log[q(\mathbf{x}_{1:T} | \mathbf{x}_0)]  \tag{encoder-steps-as-printed}
claim \log[q(\mathbf{x}_{1:T} | \mathbf{x}_0)] = \sum_{t=1}^{T} \log[q(\mathbf{x}_t | \mathbf{x}_{t-1})]  \tag{encoder-steps}
