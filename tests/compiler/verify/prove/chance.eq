% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section normal
size D, N
given \mu \in \mathbb{R}
given s \in \mathbb{R}_{>0}
given A \in \mathbb{R}^{D \times D}
random x \in \mathbb{R} \sim \mathcal{N}(\mu, s^2)
random \mathbf{e} \in \mathbb{R}^{D} \sim \mathcal{N}(0, 1)
random \mathbf{y} \in \mathbb{R}^{N} \sim \mathcal{N}(\mu, s^2)
m = \frac{1}{N} \sum_i y_i
claim \mathbb{E}[(x - \mu)^4] = 3 s^4
claim \mathbb{E}[\exp[x]] = \exp[\mu + s^2 / 2]
claim \frac{\partial}{\partial \mu} \mathbb{E}[x^2] = 2 \mu
claim \mathbb{E}[|x - \mu|] = s \sqrt{\frac{2}{\pi}}
claim \mathbb{E}[2 \tanh(x) + 1] = 2 \mathbb{E}[\tanh(x)] + 1
claim \operatorname{Var}[m] = \frac{s^2}{N}
claim \mathbb{E}\left[\frac{1}{N} \sum_i (y_i - m)^2\right] = \frac{N - 1}{N} s^2
claim \operatorname{Var}[\mathbf{e}^T A \mathbf{e}] = \operatorname{tr}[A A] + \operatorname{tr}[A A^T]
claim \operatorname{Cov}[A \mathbf{e}] = A A^T
refute \mathbb{E}[x] = x
refute \mathbb{E}[\tanh(x)] = \tanh(\mu)
refute \mathbb{E}[\tanh(x)^2] = \mathbb{E}[\tanh(x)]^2
refute \frac{\partial}{\partial \mu} \mathbb{E}[\mathbb{I}[x > 0]] = 0
refute \mathbb{E}[e_i e_j] = 0 \quad i \in [D], j \in [D]
refute \operatorname{Var}[\mathbf{e}^T A \mathbf{e}] = 2 \operatorname{tr}[A A]

section discrete
size D
given p \in (0, 1)
given \lambda \in \mathbb{R}_{>0}
given \mathbf{h} \in \mathbb{R}^{D}
random \mathbf{m} \in \{0, 1\}^{D} \sim \operatorname{Bernoulli}(p)
random u \in \mathbb{R} \sim \operatorname{Uniform}(-\lambda, \lambda)
claim \mathbb{E}[\mathbf{m} \odot \mathbf{h} / p] = \mathbf{h}
claim \operatorname{Var}\left[\sum_i m_i h_i\right] = p (1 - p) \sum_i h_i^2
claim \frac{\partial}{\partial p} \mathbb{E}[m_1] = 1
claim \operatorname{Var}[u] = \frac{\lambda^2}{3}
refute \mathbb{E}[m_i m_j] = p^2 \quad i \in [D], j \in [D]
refute \frac{\partial}{\partial p} \mathbb{E}[m_1] = 0
