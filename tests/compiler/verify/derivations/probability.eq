% Four derivations as books print them, each with its false twins.

section evidence lower bound
size n, m
given \mathbf{x} \in \mathbb{R}^n
given \mathbf{z} \in \mathbb{R}^m
given \theta, \phi \in \mathbb{R}
given p(\mathbf{z}), p_\theta(\mathbf{x} | \mathbf{z}), q_\phi(\mathbf{z} | \mathbf{x})
\mathcal{L} = \mathbb{E}_{q_\phi(\mathbf{z} | \mathbf{x})}\left[\log \frac{p_\theta(\mathbf{x}, \mathbf{z})}{q_\phi(\mathbf{z} | \mathbf{x})}\right]

claim \log p_\theta(\mathbf{x}) = \log \int p_\theta(\mathbf{x} | \mathbf{z}) p(\mathbf{z}) \, d\mathbf{z}
    \ge \int q_\phi(\mathbf{z} | \mathbf{x}) \log \frac{p_\theta(\mathbf{x}, \mathbf{z})}{q_\phi(\mathbf{z} | \mathbf{x})} \, d\mathbf{z}  \tag{Jensen}
refute \log p_\theta(\mathbf{x}) \le \mathcal{L}
claim \log p_\theta(\mathbf{x}) = \mathcal{L} + D_{KL}[q_\phi(\mathbf{z} | \mathbf{x}) \| p_\theta(\mathbf{z} | \mathbf{x})]  \tag{gap}
refute \log p_\theta(\mathbf{x}) = \mathcal{L} + D_{KL}[p_\theta(\mathbf{z} | \mathbf{x}) \| q_\phi(\mathbf{z} | \mathbf{x})]
claim \mathcal{L} = \mathbb{E}_{q_\phi(\mathbf{z} | \mathbf{x})}[\log p_\theta(\mathbf{x} | \mathbf{z})] - D_{KL}[q_\phi(\mathbf{z} | \mathbf{x}) \| p(\mathbf{z})]  \tag{reconstruction}
refute \mathcal{L} = \mathbb{E}_{q_\phi(\mathbf{z} | \mathbf{x})}[\log p_\theta(\mathbf{x} | \mathbf{z})] + D_{KL}[q_\phi(\mathbf{z} | \mathbf{x}) \| p(\mathbf{z})]

section linear regression
size N, D
given X \in \mathbb{R}^{N \times D}
given \mathbf{y} \in \mathbb{R}^N
given \mathbf{w} \in \mathbb{R}^D
given \alpha, \beta \in \mathbb{R}_{>0}
p(\mathbf{w}) = \mathcal{N}(\mathbf{w} | \mathbf{0}, \alpha^{-1} \mathbf{I})
p(\mathbf{y} | \mathbf{w}) = \mathcal{N}(\mathbf{y} | X \mathbf{w}, \beta^{-1} \mathbf{I})
S = (\alpha \mathbf{I} + \beta X^T X)^{-1}
\mathbf{m} = \beta S X^T \mathbf{y}

claim p(\mathbf{w} | \mathbf{y}) = \mathcal{N}(\mathbf{w} | \mathbf{m}, S)  \tag{posterior}
refute p(\mathbf{w} | \mathbf{y}) = \mathcal{N}(\mathbf{w} | S X^T \mathbf{y}, S)
claim p(\mathbf{y}) = \mathcal{N}(\mathbf{y} | \mathbf{0}, \beta^{-1} \mathbf{I} + \alpha^{-1} X X^T)  \tag{evidence}
refute p(\mathbf{y}) = \mathcal{N}(\mathbf{y} | \mathbf{0}, \beta^{-1} \mathbf{I} + \alpha X X^T)

section diffusion
size n, T
given \mathbf{x}_t \in \mathbb{R}^n \quad t \in \{0, \dots, T\}
given \beta_t \in (0, 1) \quad t \in [T]
\alpha_t = 1 - \beta_t \quad t \in [T]
\bar{\alpha}_t = \prod_{s=1}^{t} \alpha_s \quad t \in [T]
q(\mathbf{x}_t | \mathbf{x}_{t-1}) = \mathcal{N}(\mathbf{x}_t; \sqrt{1 - \beta_t} \mathbf{x}_{t-1}, \beta_t \mathbf{I}) \quad t \in [T]
for t \in \{2, \dots, T\}:
    \tilde{\boldsymbol{\mu}}_t = \frac{\sqrt{\bar{\alpha}_{t-1}} \beta_t}{1 - \bar{\alpha}_t} \mathbf{x}_0 + \frac{\sqrt{\alpha_t} (1 - \bar{\alpha}_{t-1})}{1 - \bar{\alpha}_t} \mathbf{x}_t
    \tilde{\beta}_t = \frac{1 - \bar{\alpha}_{t-1}}{1 - \bar{\alpha}_t} \beta_t

claim q(\mathbf{x}_{1:T} | \mathbf{x}_0) = \prod_{t=1}^{T} q(\mathbf{x}_t | \mathbf{x}_{t-1})  \tag{forward}
claim q(\mathbf{x}_t | \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_t; \sqrt{\bar{\alpha}_t} \mathbf{x}_0, (1 - \bar{\alpha}_t) \mathbf{I}) \quad t \in [T]  \tag{marginal}
refute q(\mathbf{x}_t | \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_t; \sqrt{\bar{\alpha}_t} \mathbf{x}_0, \beta_t \mathbf{I}) \quad t \in [T]
claim q(\mathbf{x}_{t-1} | \mathbf{x}_t, \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_{t-1}; \tilde{\boldsymbol{\mu}}_t, \tilde{\beta}_t \mathbf{I}) \quad t \in \{2, \dots, T\}  \tag{posterior}
refute q(\mathbf{x}_{t-1} | \mathbf{x}_t, \mathbf{x}_0) = \mathcal{N}(\mathbf{x}_{t-1}; \tilde{\boldsymbol{\mu}}_t, \beta_t \mathbf{I}) \quad t \in \{2, \dots, T\}

section policy gradient
size n, m, D, T
given \mathbf{s}_t \in \mathbb{R}^n \quad t \in [T + 1]
given \mathbf{a}_t \in \mathbb{R}^m \quad t \in [T]
given \boldsymbol{\theta} \in \mathbb{R}^D
given p(\mathbf{s}_1), p(\mathbf{s}_{t+1} | \mathbf{s}_t, \mathbf{a}_t), \pi_\theta(\mathbf{a}_t | \mathbf{s}_t) \quad t \in [T]
given r : \mathbb{R}^n \times \mathbb{R}^m \to \mathbb{R}
\tau = (\mathbf{s}_{1:T+1}, \mathbf{a}_{1:T})
given p_\theta(\tau) = p(\mathbf{s}_1) \prod_{t=1}^{T} \pi_\theta(\mathbf{a}_t | \mathbf{s}_t) p(\mathbf{s}_{t+1} | \mathbf{s}_t, \mathbf{a}_t)
R(\tau) = \sum_{t=1}^{T} r(\mathbf{s}_t, \mathbf{a}_t)
J = \mathbb{E}_{\tau \sim p_\theta}[R(\tau)]

claim \nabla_\theta \log p_\theta(\tau) = \sum_{t=1}^{T} \nabla_\theta \log \pi_\theta(\mathbf{a}_t | \mathbf{s}_t)  \tag{score}
claim \nabla_\theta J = \int R(\tau) \nabla_\theta p_\theta(\tau) \, d\tau
    = \mathbb{E}_{\tau \sim p_\theta}\left[R(\tau) \sum_{t=1}^{T} \nabla_\theta \log \pi_\theta(\mathbf{a}_t | \mathbf{s}_t)\right]  \tag{REINFORCE}
refute \nabla_\theta J = \mathbb{E}_{\tau \sim p_\theta}\left[R(\tau) \sum_{t=1}^{T} \nabla_\theta \pi_\theta(\mathbf{a}_t | \mathbf{s}_t)\right]
