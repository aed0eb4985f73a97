% Probability: its rules, moments, generating functions and normal distributions.

\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}

section rules
size L, M, N
given p(a, b, c) \quad a \in [L], b \in [M], c \in [N]

claim p(a | c) = \sum_b p(a | b, c) p(b | c)  \tag{sum-rule}
claim p(b | a) = \frac{p(a | b) p(b)}{\sum_{b'} p(a | b') p(b')}  \tag{bayes}

% Erratum: the middle factor is that of b given c.
refute p(a, b, c) = p(c) p(c | b) p(a | b, c)  \tag{factors-as-printed}
claim p(a, b, c) = p(c) p(b | c) p(a | b, c)  \tag{factors}

section independence
size L, M, N
given p(z), p(x | z), p(y | z) \quad x \in [L], y \in [M], z \in [N]

claim p(x | y, z) = p(x | z)  \tag{conditional-independence}
refute p(x, y) = p(x) p(y)  \tag{common-cause}

section aligned
% Two steps of a model that reads the inputs u, v and writes the outputs a, b.
size M, N
given p(u, v), p(a | u), p(b | a, u, v) \quad u, v \in [M], a, b \in [N]

% Erratum: each output depends on the inputs so far, and not on those to come.
refute p(a, b | u, v) = p(a | u, v) p(b | a, v)  \tag{aligned-as-printed}
claim p(a, b | u, v) = p(a | u) p(b | a, u, v), \sum_b p(a, b | u, v) = p(a | u)  \tag{aligned}

section moments
size m, n
random \mathbf{x} \in \mathbb{R}^n
random u, w \in \mathbb{R}
given A \in \mathbb{R}^{m \times n}
given \mathbf{c} \in \mathbb{R}^n
given a, b \in \mathbb{R}

claim \operatorname{Var}[u] = \mathbb{E}[(u - \mathbb{E}[u])^2] = \mathbb{E}[u^2] - \mathbb{E}[u]^2  \tag{variance}
claim \operatorname{Var}[a u + b] = a^2 \operatorname{Var}[u]  \tag{variance-scaled}
claim \operatorname{Cov}[u, w] = 0  \tag{independent-covariance}
claim \operatorname{Var}[A \mathbf{x}] = A \operatorname{Var}[\mathbf{x}] A^T  \tag{variance-linear}
claim \operatorname{Var}[\mathbf{c}^T \mathbf{x}] = \sum_{j,k} c_j c_k \operatorname{Cov}[x_j, x_k]  \tag{variance-sum}
claim \mathbb{E}[\operatorname{tr}[\mathbf{x} \mathbf{x}^T]] = \operatorname{tr}[\mathbb{E}[\mathbf{x} \mathbf{x}^T]]  \tag{mean-trace}
claim \Pr(|u - \mathbb{E}[u]| \ge a) \le \frac{\operatorname{Var}[u]}{a^2} \quad a > 0  \tag{chebyshev}

% Erratum: the square belongs inside the first expectation on the right.
refute \mathbb{E}[x_j x_k]^2 \le \mathbb{E}[x_j]^2 \mathbb{E}[x_k^2]  \tag{moment-bound-as-printed}
claim \mathbb{E}[x_j x_k]^2 \le \mathbb{E}[x_j^2] \mathbb{E}[x_k^2]  \tag{moment-bound}

section scaling
% The density of a variable times α, shown on a normal one.
given z, \mu, \alpha \in \mathbb{R}
given v \in \mathbb{R}_{>0}

% Caveat: without the absolute value, α must be positive.
refute \mathcal{N}(z; \alpha \mu, \alpha^2 v) = \frac{1}{\alpha} \mathcal{N}(z / \alpha; \mu, v)  \tag{scaled-density-signed}
claim \mathcal{N}(z; \alpha \mu, \alpha^2 v) = \frac{1}{|\alpha|} \mathcal{N}(z / \alpha; \mu, v)  \tag{scaled-density}

% Erratum: a uniform weight of variance ε has ε under the root. Glorot's and He's rules both print it outside.
refute \int_{-\sqrt{3} v}^{\sqrt{3} v} \frac{w^2}{2 \sqrt{3} v} \, dw = v  \tag{uniform-variance-as-printed}
claim \int_{-\sqrt{3 v}}^{\sqrt{3 v}} \frac{w^2}{2 \sqrt{3 v}} \, dw = v  \tag{uniform-variance}

section generating
% Moment generating functions.
given t, \mu \in [-1, 1]
given p \in [0, 1]
given v, \lambda \in [0.5, 2]
given \beta \in [0.1, 0.5]
random b \in \{0, 1\} \sim \operatorname{Bernoulli}(p)
random x \in \mathbb{R} \sim \mathcal{N}(\mu, v)
random k \in \mathbb{N} \sim \operatorname{Poisson}(\lambda)

claim \mathbb{E}[e^{t b}] = p e^t + 1 - p  \tag{mgf-bernoulli}
claim \mathbb{E}[e^{t x}] = \exp\left[\mu t + \frac{1}{2} v t^2\right]  \tag{mgf-normal}
claim \mathbb{E}[e^{t k}] = \exp[\lambda (e^t - 1)]  \tag{mgf-poisson}
claim \mathbb{E}[e^{t (x + b)}] = \mathbb{E}[e^{t x}] \mathbb{E}[e^{t b}]  \tag{mgf-sum}
claim \left. \frac{\partial^2}{\partial t^2} \mathbb{E}[e^{t x}] \right|_{t = 0} = \mathbb{E}[x^2]  \tag{mgf-moment}

% The gamma distribution of shape 2 and scale β.
M = \int_0^{\infty} e^{t u} \frac{u e^{-u / \beta}}{\beta^2} \, du

% Erratum: the gamma distribution's function has 1 where its shape is printed.
refute M = \left(\frac{1}{2 - \beta t}\right)^2  \tag{mgf-gamma-as-printed}
claim M = \left(\frac{1}{1 - \beta t}\right)^2  \tag{mgf-gamma}

section normal
size n
given \mathbf{x}, \boldsymbol{\mu} \in \mathbb{R}^n
given \Sigma \in \operatorname{SPD}(n)
random \boldsymbol{\epsilon} \in \mathbb{R}^n \sim \mathcal{N}(0, 1)

\ell = -\frac{1}{2} (\mathbf{x} - \boldsymbol{\mu})^T \Sigma^{-1} (\mathbf{x} - \boldsymbol{\mu})
    - \frac{1}{2} \log[(2 \pi)^n \det \Sigma]  \tag{normal-density}

claim \int_{\mathbb{R}^n} \exp[\ell] \, d\mathbf{x} = 1  \tag{normal-total}

% Caveat: an elementwise product with the noise gives only a diagonal covariance.
refute \boldsymbol{\mu} + \sqrt{\operatorname{diag}[\Sigma]} \odot \boldsymbol{\epsilon} \sim \mathcal{N}(\boldsymbol{\mu}, \Sigma)  \tag{reparameterised-elementwise}
claim \boldsymbol{\mu} + \Sigma^{1/2} \boldsymbol{\epsilon} \sim \mathcal{N}(\boldsymbol{\mu}, \Sigma)  \tag{reparameterised}

section stochastic
% Bonnet's and Price's derivatives of a mean, by a normal distribution's mean and by its variance.
given \mu, a, b, c, d \in \mathbb{R}
given v \in \mathbb{R}_{>0}
random z \in \mathbb{R} \sim \mathcal{N}(\mu, v)

f(z) = a z + b z^2 + c z^3 + d z^4

claim \pd{\mathbb{E}[f(z)]}{\mu} = \mathbb{E}[f'(z)]  \tag{bonnet}
claim \pd{\mathbb{E}[f(z)]}{v} = \frac{1}{2} \mathbb{E}[f''(z)]  \tag{price}

section dynamics
% Samplers that follow an energy E with a velocity v.
given E : \mathbb{R} \to \mathbb{R}
given \theta, v \in \mathbb{R}
given \eta, \gamma \in \mathbb{R}_{>0}
given p, q \in \mathbb{R}_{>0}
random u, \epsilon \in \mathbb{R} \sim \mathcal{N}(0, 1)

H = E(\theta) + \frac{1}{2} v^2

% Erratum: the force is the energy's negative gradient. Only then is the Hamiltonian conserved.
refute \pd{H}{\theta} v - \pd{H}{v} E(\theta) = 0  \tag{hamilton-as-printed}
claim \pd{H}{\theta} v - \pd{H}{v} E'(\theta) = 0  \tag{hamilton}

% Erratum: Langevin's noise lacks a square root. With it, friction and noise balance to first order in the step.
refute \operatorname{Var}[(1 - \eta \gamma) u + 2 \gamma \eta \epsilon] = 1 + \eta^2 \gamma^2  \tag{langevin-as-printed}
claim \operatorname{Var}[(1 - \eta \gamma) u + \sqrt{2 \gamma \eta} \epsilon] = 1 + \eta^2 \gamma^2  \tag{langevin}

% Metropolis accepts so that as much probability moves each way, where p and q would have moved.
claim p \min(1, q / p) = q \min(1, p / q)  \tag{detailed-balance}
