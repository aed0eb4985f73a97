% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section stein
size n
given S \in \operatorname{SPD}(n)
given \boldsymbol{\mu} \in \mathbb{R}^n
given f : \mathbb{R}^n \to \mathbb{R}
given g : \mathbb{R} \to \mathbb{R}
given m \in \mathbb{R}
given s \in \mathbb{R}_{>0}
random \mathbf{z} \in \mathbb{R}^n \sim \mathcal{N}(\boldsymbol{\mu}, S)
random x \in \mathbb{R} \sim \mathcal{N}(m, s^2)
claim \mathbb{E}[(\mathbf{z} - \boldsymbol{\mu}) f(\mathbf{z})] = S \mathbb{E}[\nabla f(\mathbf{z})]
claim \nabla_{\boldsymbol{\mu}} \mathbb{E}[f(\mathbf{z})] = \mathbb{E}[\nabla f(\mathbf{z})]
claim \mathbb{E}[(x - m) g(x)] = s^2 \mathbb{E}[g'(x)]
claim \frac{\partial}{\partial s} \mathbb{E}[g(x)] = s \mathbb{E}[g''(x)]
claim \mathbb{E}[g(x)] = \int_{\mathbb{R}} \mathcal{N}(u; m, s^2) g(u) \, du
refute \mathbb{E}[(x - m) |g(x)|] = s^2 \mathbb{E}[g'(x)]
refute \mathbb{E}[(x - m) g(x) \mathbb{I}[x > 0]] = s^2 \mathbb{E}[g'(x) \mathbb{I}[x > 0]]
refute \frac{\partial}{\partial m} \mathbb{E}[g(x) \mathbb{I}[x > 0]] = \mathbb{E}[g'(x) \mathbb{I}[x > 0]]

section recurrence
size T, D
given \mathbf{x} \in \mathbb{R}^D
given \beta_t \in (0, 1) \quad t \in [T]
random \boldsymbol{\epsilon}_t \in \mathbb{R}^D \sim \mathcal{N}(0, 1) \quad t \in [T]
\alpha_t = \prod_{s=1}^{t} (1 - \beta_s) \quad t \in [T]
\mathbf{z}_0 = \mathbf{x}
\mathbf{z}_t = \sqrt{1 - \beta_t} \mathbf{z}_{t-1} + \sqrt{\beta_t} \boldsymbol{\epsilon}_t \quad t \in [T]
claim \mathbb{E}[\mathbf{z}_t] = \sqrt{\alpha_t} \mathbf{x}, \operatorname{Var}[\mathbf{z}_t] = (1 - \alpha_t) \mathbf{I} \quad t \in [T]
claim \sum_{t=1}^{T} \beta_t \prod_{s=1}^{t-1} (1 - \beta_s) = 1 - \alpha_T
claim \mathbb{E}\left[\prod_{t=1}^{T} \epsilon_{t1}^2\right] = 1
refute \operatorname{Var}[\mathbf{z}_t] = \beta_t \mathbf{I} \quad t \in [T]
refute \sum_{t=1}^{T} \beta_t \prod_{s=1}^{t} (1 - \beta_s) = 1 - \alpha_T
refute \mathbb{E}\left[\prod_{t=1}^{T} \epsilon_{11}^2\right] = 1

section laws
size n, m
given F \in \mathbb{R}^{m \times n}
given P, S \in \operatorname{SPD}(n)
given Q \in \operatorname{Orth}(n)
given \mathbf{a}, \boldsymbol{\mu} \in \mathbb{R}^n
given p, q \in (0, 1)
random \mathbf{z} \in \mathbb{R}^n \sim \mathcal{N}(\boldsymbol{\mu}, S)
random \mathbf{y} \in \mathbb{R}^n \sim \mathcal{N}(\mathbf{a}, P)
random \mathbf{e}, \mathbf{f} \in \mathbb{R}^n \sim \mathcal{N}(0, 1)
random u, v \in \mathbb{R} \sim \operatorname{Uniform}(0, 1)
random b \in \{0, 1\} \sim \operatorname{Bernoulli}(p)
random c \in \{0, 1\} \sim \operatorname{Bernoulli}(q)
claim F \mathbf{z} \sim \mathcal{N}(F \boldsymbol{\mu}, F S F^T)
claim \mathbf{z} - \mathbf{y} \sim \mathcal{N}(\boldsymbol{\mu} - \mathbf{a}, S + P)
claim S^{-1/2} (\mathbf{z} - \boldsymbol{\mu}) \sim \mathcal{N}(\mathbf{0}, \mathbf{I})
claim \boldsymbol{\mu} + S^{1/2} \mathbf{e} \overset{d}{=} \mathbf{z}
claim Q \mathbf{e} \overset{d}{=} \mathbf{e}
claim \tanh[\mathbf{e}] \overset{d}{=} -\tanh[\mathbf{f}]
claim 1 - u \overset{d}{=} v
claim 2 u + 1 \sim \operatorname{Uniform}(1, 3)
claim b c \sim \operatorname{Bernoulli}(p q)
refute (2 b - 1) e_1 + e_1 \sim \mathcal{N}(0, 4 p)
refute \sqrt{12} (u - 1/2) \sim \mathcal{N}(0, 1)
refute e_1 f_1 \sim \mathcal{N}(0, 1)
refute e_1 \mathbf{1} + 0 \mathbf{f} \overset{d}{=} \mathbf{e}
refute u + v \overset{d}{=} 2 u
refute b c \sim \operatorname{Bernoulli}(p)

section series
given t, \mu, x, y \in \mathbb{R}
given \lambda \in \mathbb{R}_{>0}
random k \in \mathbb{N} \sim \operatorname{Poisson}(\lambda)
claim \mathbb{E}[k \exp[t k]] = \lambda \exp[t + \lambda (\exp[t] - 1)]
claim \int_0^{2 \pi} \exp[\cos[u - \mu]] \, du = \int_{-\pi}^{\pi} \exp[\cos[u]] \, du
claim \left. \frac{\partial (x y)}{\partial x} \right|_{y = x} = x
refute \left. \frac{\partial (x y)}{\partial x} \right|_{y = x} = 2 x
refute \int_0^{2 \pi} u \cos[u - \mu] \, du = \int_{-\pi}^{\pi} (u + \mu) \cos[u] \, du
refute \int_0^{2 \pi} \cos[u / 2] \, du = \int_{-\pi}^{\pi} \cos[u / 2] \, du

section one draw
random z \in \mathbb{R} \sim \mathcal{N}(0, 1)
assume z > 0
refute |z| \overset{d}{=} z
