% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section moments
size n, m, N
given A, B \in \mathbb{R}^{n \times n}
given F \in \mathbb{R}^{m \times n}
given P, S \in \operatorname{SPD}(n)
given R \in \operatorname{SPD}(m)
given \mathbf{a}, \mathbf{b}, \mathbf{x}, \boldsymbol{\mu} \in \mathbb{R}^n
given \mathbf{c} \in \mathbb{R}^m
given t \in \mathbb{R}_{>0}
random \mathbf{z} \in \mathbb{R}^n \sim \mathcal{N}(\boldsymbol{\mu}, S)
random \mathbf{u} \in \mathbb{R}^n \sim \mathcal{N}(\mathbf{0}, t P)
random \mathbf{y} \in \mathbb{R}^m \sim \mathcal{N}(F \mathbf{z} + \mathbf{c}, R)
random \mathbf{v}_k \in \mathbb{R}^n \sim \mathcal{N}(\boldsymbol{\mu}, S) \quad k \in [N]
claim \mathbb{E}[\mathbf{z} \mathbf{z}^T] = S + \boldsymbol{\mu} \boldsymbol{\mu}^T
claim \operatorname{Var}[\mathbf{y}] = F S F^T + R, \operatorname{Cov}[\mathbf{z}, \mathbf{y}] = S F^T
claim \operatorname{Var}[\mathbf{z}^T A \mathbf{z}] = \operatorname{tr}[A S (A + A^T) S] + \boldsymbol{\mu}^T (A + A^T) S (A + A^T) \boldsymbol{\mu}
claim \mathbb{E}[\mathbf{u} \mathbf{u}^T A \mathbf{u} \mathbf{u}^T] = t^2 (P (A + A^T) P + \operatorname{tr}[A P] P)
claim \mathbb{E}[(\mathbf{a}^T \mathbf{u})^6] = 15 t^3 (\mathbf{a}^T P \mathbf{a})^3
claim \mathbb{E}[(\mathbf{z} - \boldsymbol{\mu})^T S^{-1} (\mathbf{z} - \boldsymbol{\mu})] = n
claim \mathbb{E}[\exp[\mathbf{a}^T \mathbf{z}]] = \exp[\mathbf{a}^T \boldsymbol{\mu} + \frac{1}{2} \mathbf{a}^T S \mathbf{a}]
claim \mathbb{E}[\mathbf{z} \exp[\mathbf{a}^T \mathbf{z}]] = (\boldsymbol{\mu} + S \mathbf{a}) \mathbb{E}[\exp[\mathbf{a}^T \mathbf{z}]]
claim \mathbb{E}[-\log \mathcal{N}(\mathbf{z}; \boldsymbol{\mu}, S)] = \frac{1}{2} \log \det(2 \pi \exp[1] S)
claim \mathbb{E}\left[\log \frac{\mathcal{N}(\mathbf{z}; \boldsymbol{\mu}, S)}{\mathcal{N}(\mathbf{z}; \mathbf{a}, P)}\right] = D_{KL}[\mathcal{N}(\boldsymbol{\mu}, S) \| \mathcal{N}(\mathbf{a}, P)]
claim \mathbb{E}[\mathcal{N}(\mathbf{x}; \mathbf{z}, P)] = \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, P + S)
claim \operatorname{Var}\left[\frac{1}{N} \sum_k \mathbf{v}_k\right] = \frac{1}{N} S
claim \frac{\partial}{\partial t} \mathbb{E}[\mathbf{u}^T A \mathbf{u}] = \operatorname{tr}[A P]
claim \nabla_{\boldsymbol{\mu}} \mathbb{E}[\mathbf{z}^T A \mathbf{z}] = (A + A^T) \boldsymbol{\mu}
claim \nabla_{\mathbf{x}} \log \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) = -S^{-1} (\mathbf{x} - \boldsymbol{\mu})
claim \frac{\partial}{\partial S} \log \mathcal{N}(\mathbf{x}; \boldsymbol{\mu}, S) = -\frac{1}{2} (S^{-1} - S^{-1} (\mathbf{x} - \boldsymbol{\mu}) (\mathbf{x} - \boldsymbol{\mu})^T S^{-1})
claim \frac{\partial}{\partial S} \mathbb{E}[\mathbf{z}^T A \mathbf{z}] = \frac{1}{2} (A + A^T)
refute \mathbb{E}[\mathbf{z} \mathbf{u}^T] = S
refute \mathbb{E}[\mathbf{v}_k \mathbf{v}_l^T] = S + \boldsymbol{\mu} \boldsymbol{\mu}^T \quad k \in [N], l \in [N]
refute \operatorname{Var}[\mathbf{u}^T A \mathbf{u}] = 2 t^2 \operatorname{tr}[A P A P]
refute \mathbb{E}[\exp[\mathbf{a}^T \mathbf{u}]] = \exp[t \mathbf{a}^T P \mathbf{a}]
claim \mathbb{E}[\cos[\mathbf{a}^T \mathbf{z}]] = \cos[\mathbf{a}^T \boldsymbol{\mu}] \exp[-\frac{1}{2} \mathbf{a}^T S \mathbf{a}]
claim \mathbb{E}[|\mathbf{a}^T \mathbf{u}|] = \sqrt{2 t \mathbf{a}^T P \mathbf{a} / \pi}
refute \mathbb{E}[|\mathbf{a}^T \mathbf{u}| \cdot |\mathbf{b}^T \mathbf{u}|] = t \mathbf{a}^T P \mathbf{a}
