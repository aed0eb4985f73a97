% The notation of continuous probability. Each claim holds, and each `refute` is its false twin.

section integrals
size n
given \mathbf{x}, \mathbf{b} \in \mathbb{R}^n
given u, v \in \mathbb{R}
given P \in \operatorname{SPD}(n)
g = e^{-\|x\|^2}

claim \int g \, d\mathbf{x} = \pi^{n/2}
refute \int g \, d\mathbf{x} = \pi^n
claim \int \exp(-\mathbf{w}^T P \mathbf{w}) \, d\mathbf{w} = \sqrt{\frac{\pi^n}{\det P}}
claim \int d\mathbf{x} \, \mathcal{N}(x; b, P) x = b
claim \int y y^T \mathcal{N}(y; b, P) \, dy = P + b b^T
claim \iint_{\mathbb{R}^2} e^{-u^2 - 4 v^2} \, du \, dv = \frac{\pi}{2}
refute \iint_{\mathbb{R}^2} e^{-u^2 - 4 v^2} \, du \, dv = \pi
claim \int_{[0, 2]} u \, du = 2
claim \int \mathcal{N}(u; v, 1) \mathcal{N}(v; 0, 1) \, dv = \mathcal{N}(u; 0, 2)

section joint
size n, m, K
given \mathbf{x} \in \mathbb{R}^n
given \mathbf{z} \in \mathbb{R}^m
given p(x, z), r(x, k), q(z) \quad k \in [K]

claim \iint p(x, z) \, dx \, dz = 1
claim p(z | x) = \frac{p(x | z) p(z)}{\int p(x | z') p(z') \, dz'}
refute p(x, z) = p(x) p(z)
claim H_p(x, z) = H_p(x) + H_p(z | x)
claim \sum_k r(k | x) = 1
claim r(x) = \sum_k r(k) r(x | k)
refute r(k | x) = r(k)
claim D_{KL}[q(z) \| \mathcal{N}(0, \mathbf{I})] = -H[q(z)] + \frac{1}{2} \mathbb{E}_{z \sim q}[\|z\|^2] + \frac{m}{2} \log(2 \pi)

section formulas
size n, K
given \mathbf{x}, \mathbf{z}, \mathbf{a} \in \mathbb{R}^n
given u \in \mathbb{R}
given \mu \in \mathbb{R}^K
given \lambda \in \Delta^K
given P \in \operatorname{SPD}(n)
given p(k) = \lambda_k, p(u | k) = \mathcal{N}(u; \mu_k, 1) \quad k \in [K]
given r(u) = e^{-u^2}
given s(z) = \mathcal{N}(a, P)
q(\mathbf{z} | \mathbf{x}) = \mathcal{N}(\mathbf{z}; 2 \mathbf{x}, \mathbf{I})

claim p(u) = \sum_k \lambda_k \mathcal{N}(u; \mu_k, 1)
claim \mathbb{E}_{p(u)}[u] = \lambda^T \mu
claim \int r(u) \, du = \sqrt{\pi}
refute \int r(u) \, du = 1
claim \operatorname{Var}_{s(z)}[z] = P
claim H[s(z)] = \frac{1}{2} \log \det(2 \pi e P)
claim \mathbb{E}_{q(z | x)}[z] = 2 x
claim D_{KL}[q(z | x) \| s(z)] = D_{KL}[\mathcal{N}(2 x, \mathbf{I}) \| \mathcal{N}(a, P)]
refute D_{KL}[q(z | x) \| s(z)] = D_{KL}[\mathcal{N}(a, P) \| \mathcal{N}(2 x, \mathbf{I})]

section chains
size T
given x_t \in \mathbb{R} \quad t \in \{0, \dots, T\}
given \theta \in \mathbb{R}
given q(x_t | x_{t-1}), p(x_T), p_\theta(x_{t-1} | x_t) \quad t \in [T]

claim p_\theta(x_{0:T}) = p(x_T) \prod_{t=1}^{T} p_\theta(x_{t-1} | x_t)
claim q(x_t | x_{<t}) = q(x_t | x_{t-1}) \quad t \in [T]
claim q(x_t | x_0) = \int q(x_t | x_{t-1}) q(x_{t-1} | x_0) \, dx_{t-1} \quad t \in \{2, \dots, T\}
claim q(x_t | x_0) = \int q(x_1, \dots, x_t | x_0) \, dx_{1:t-1} \quad t \in [T]
claim q(x_{t-1} | x_t, x_0) \propto q(x_t | x_{t-1}) q(x_{t-1} | x_0) \quad t \in \{2, \dots, T\}
refute q(x_{t-1} | x_t, x_0) \propto q(x_t | x_{t-1}) \quad t \in \{2, \dots, T\}
refute q(x_{t-1} | x_t, x_0) = q(x_{t-1} | x_0) \quad t \in \{2, \dots, T\}

section strings
size N, M
given t_n \in [M] \quad n \in [N]
given \Pr(t_1, \dots, t_N), q(t_n | t_{<n}) \quad n \in [N]

claim \Pr(t_1, t_2, \dots, t_N) = \Pr(t_1) \prod_{n=2}^{N} \Pr(t_n | t_1, \dots, t_{n-1})
refute \Pr(t_{1:N}) = \Pr(t_1) \prod_{n=2}^{N} \Pr(t_n | t_{n-1})
claim \sum_{t_{1:N}} q(t_{1:N}) = 1

section laws
size n, m
given F \in \mathbb{R}^{m \times n}
given \mathbf{b} \in \mathbb{R}^n
given P \in \operatorname{SPD}(n)
random \mathbf{z} \in \mathbb{R}^n \sim \mathcal{N}(b, P)
random E \in \mathbb{R}^{m \times n} \sim \mathcal{N}(0, 1)
random u \in \mathbb{R} \sim \operatorname{Uniform}(0, 1)

claim F z \sim \mathcal{N}(F b, F P F^T)
refute F z \sim \mathcal{N}(F b, F F^T)
claim \frac{\partial}{\partial P} \mathbb{E}[z^T F^T F z] = F^T F
claim 2 E \sim \mathcal{N}(0, 4)
refute \sqrt{12} (u - 0.5) \sim \mathcal{N}(0, 1)
claim 1 - 2 u \sim \operatorname{Uniform}(-1, 1)
refute u^2 \sim \operatorname{Uniform}(0, 1)

section conditional laws
given a \in \mathbb{R}
random u \in \mathbb{R} \sim \mathcal{N}(a, 1)
random w \in \mathbb{R} \sim \mathcal{N}(u, 1)

claim (w | u) \sim \mathcal{N}(u, 1)
refute (w | u) \sim \mathcal{N}(a, 2)
claim u \mid w \sim \mathcal{N}\left(\frac{a + w}{2}, \frac{1}{2}\right)
refute u \mid w \sim \mathcal{N}(a, 1)
