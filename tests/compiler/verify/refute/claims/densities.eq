% Integrals over tensors, and densities with and without formulas.

section integrals
size n
given P \in \operatorname{SPD}(n)
given A \in \mathbb{R}^{n \times n}
given a, \mu \in \mathbb{R}^n
claim \int_{\mathbb{R}^n} \exp[a^T w - \frac{1}{2} w^T P w] \, dw = \sqrt{\frac{(2 \pi)^n}{\det P}} \exp[\frac{1}{2} a^T P^{-1} a]
refute \int_{\mathbb{R}^n} \exp[-\frac{1}{2} w^T P w] \, dw = \sqrt{(2 \pi)^n \det P}
refute \int_{\mathbb{R}^n} \exp[-\frac{1}{2} w^T A w] \, dw = \sqrt{\frac{(2 \pi)^n}{\det A}}
claim \int_{\mathbb{R}^n} \cos[a^T w] \mathcal{N}(w; \mu, P) \, dw = \cos[a^T \mu] \exp[-\frac{1}{2} a^T P a]
claim \int_{\mathbb{R}^n} \operatorname{erf}[a^T w] \mathcal{N}(w; \mu, P) \, dw = \operatorname{erf}\left[\frac{a^T \mu}{\sqrt{1 + 2 a^T P a}}\right]
claim \int_{\mathbb{R}^n} \exp[-\|w\|_1] \, dw = 2^n

section bound
size n, m
given x \in \mathbb{R}^n
given z \in \mathbb{R}^m
given p(z), p(x | z), q(z | x)
claim \log p(x) = \mathbb{E}_{q(z | x)}\left[\log \frac{p(x, z)}{q(z | x)}\right] + D_{KL}[q(z | x) \| p(z | x)]
refute \log p(x) = \mathbb{E}_{q(z | x)}\left[\log \frac{p(x, z)}{q(z | x)}\right] + D_{KL}[p(z | x) \| q(z | x)]
claim \log p(x) \ge \mathbb{E}_{q(z | x)}[\log p(x | z)] - D_{KL}[q(z | x) \| p(z)]
refute \log p(x) \ge \mathbb{E}_{q(z | x)}[\log p(x | z)] + D_{KL}[q(z | x) \| p(z)]
claim \mathbb{E}_{p(x)}[\mathbb{E}_{p(z | x)}[z]] = \mathbb{E}_{p(z)}[z]

section skewed
given x, z \in \mathbb{R}
given p(z), p(x | z)
m = \mathbb{E}_{p(z)}[z]
refute \mathbb{E}_{p(z)}[(z - m)^3] = 0
refute H[p(z)] = \frac{1}{2} \log[2 \pi e \operatorname{Var}_{p(z)}[z]]
claim H[p(z)] \le \frac{1}{2} \log[2 \pi e \operatorname{Var}_{p(z)}[z]]
refute \frac{\partial}{\partial z} \operatorname{Var}_{p(x | z)}[x] = 0
refute \frac{\partial^2}{\partial z^2} \mathbb{E}_{p(x | z)}[x] = 0
refute \frac{\partial^2}{\partial z^2} \log p(z) \le 0

section information
size n, D
given x \in \mathbb{R}^n
given \theta \in \mathbb{R}^D
given q(x | \theta)
g = \nabla_\theta \log q(x | \theta)
claim \mathbb{E}_{q(x | \theta)}[g g^T] = -\mathbb{E}_{q(x | \theta)}[\nabla_\theta^2 \log q(x | \theta)]
refute \mathbb{E}_{q(x | \theta)}[g g^T] = \mathbb{E}_{q(x | \theta)}[\nabla_\theta^2 \log q(x | \theta)]

section regression
size N, M
given \Phi \in \mathbb{R}^{N \times M}
given t \in \mathbb{R}^N
given w \in \mathbb{R}^M
given \alpha, \beta \in \mathbb{R}_{>0}
S = (\alpha \mathbf{I} + \beta \Phi^T \Phi)^{-1}
j = \mathcal{N}(t; \Phi w, \beta^{-1} \mathbf{I}) \mathcal{N}(w; \mathbf{0}, \alpha^{-1} \mathbf{I})
claim \frac{j}{\int j \, dw} = \mathcal{N}(w; \beta S \Phi^T t, S)
refute \frac{j}{\int j \, dw} = \mathcal{N}(w; S \Phi^T t, S)

section diffusion
size D, T
given \beta_t \in (0, 1) \quad t \in \{1, \dots, T\}
given x_t \in \mathbb{R}^D \quad t \in \{0, \dots, T\}
given q(x_t | x_{t-1}) = \mathcal{N}(x_t; \sqrt{1 - \beta_t} x_{t-1}, \beta_t \mathbf{I}) \quad t \in \{1, \dots, T\}
\alpha_t = \prod_{s=1}^{t} (1 - \beta_s) \quad t \in \{1, \dots, T\}
for t \in \{2, \dots, T\}:
    claim q(x_t | x_0) = \mathcal{N}(x_t; \sqrt{\alpha_t} x_0, (1 - \alpha_t) \mathbf{I})
    refute q(x_t | x_0) = \mathcal{N}(x_t; \sqrt{\alpha_t} x_0, (1 - \alpha_{t-1}) \mathbf{I})
    \mu_t = \frac{\sqrt{\alpha_{t-1}} \beta_t}{1 - \alpha_t} x_0 + \frac{\sqrt{1 - \beta_t} (1 - \alpha_{t-1})}{1 - \alpha_t} x_t
    claim q(x_{t-1} | x_t, x_0) = \mathcal{N}(x_{t-1}; \mu_t, \frac{1 - \alpha_{t-1}}{1 - \alpha_t} \beta_t \mathbf{I})
    refute q(x_{t-1} | x_t, x_0) = \mathcal{N}(x_{t-1}; \mu_t, \beta_t \mathbf{I})

section chain
size D, T
given x_t \in \mathbb{R}^D \quad t \in \{0, \dots, T\}
given q(x_t | x_{t-1}) \quad t \in \{1, \dots, T\}
for t \in \{2, \dots, T\}:
    claim q(x_t | x_0) = \int q(x_t | x_{t-1}) q(x_{t-1} | x_0) \, dx_{t-1}
    refute q(x_t | x_0) = q(x_t | x_{t-1}) q(x_{t-1} | x_0)

section policy
size D, A, T, N
param \theta \in \mathbb{R}^N
given s_t \in \mathbb{R}^D \quad t \in \{1, \dots, T + 1\}
given a_t \in \mathbb{R}^A \quad t \in \{1, \dots, T\}
given p(s_1), p(a_t | s_t, \theta), p(s_{t+1} | s_t, a_t) \quad t \in \{1, \dots, T\}
given r : \mathbb{R}^D \times \mathbb{R}^A \to \mathbb{R}
R = \sum_{t=1}^{T} r(s_t, a_t)
J = \mathbb{E}_{p(s_{1:T+1}, a_{1:T} | \theta)}[R]
claim \nabla_\theta J = \mathbb{E}_{p(s_{1:T+1}, a_{1:T} | \theta)}\left[R \sum_{t=1}^{T} \nabla_\theta \log p(a_t | s_t, \theta)\right]
refute \nabla_\theta J = \mathbb{E}_{p(s_{1:T+1}, a_{1:T} | \theta)}\left[\sum_{t=1}^{T} r(s_t, a_t) \nabla_\theta \log p(a_t | s_t, \theta)\right]

section actions
size D, A, T, N
param \theta \in \mathbb{R}^N
given s_t \in \mathbb{R}^D \quad t \in \{1, \dots, T + 1\}
given a_t \in [A] \quad t \in \{1, \dots, T\}
given p(s_1), p(a_t | s_t, \theta), p(s_{t+1} | s_t, a_t) \quad t \in \{1, \dots, T\}
given r : \mathbb{R}^D \to \mathbb{R}
R = \sum_{t=1}^{T} r(s_{t+1})
J = \mathbb{E}_{p(s_{1:T+1}, a_{1:T} | \theta)}[R]
claim \nabla_\theta J = \mathbb{E}_{p(s_{1:T+1}, a_{1:T} | \theta)}\left[R \sum_{t=1}^{T} \nabla_\theta \log p(a_t | s_t, \theta)\right]
refute \nabla_\theta J = \mathbb{E}_{p(s_{1:T+1}, a_{1:T} | \theta)}\left[\sum_{t=1}^{T} r(s_{t+1}) \nabla_\theta \log p(a_t | s_t, \theta)\right]
