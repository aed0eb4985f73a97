% The densities behind \mathcal{N}(x; \mu, v) and the rest. That of a tensor is the product over its elements.
\operatorname{normal density}[x, \mu, v] = \exp\left[-\frac{(x - \mu)^2}{2 v} - \frac{1}{2} \log[2 \pi v]\right]
\operatorname{correlated normal density}[\mathbf{d} \in \mathbb{R}^N, \boldsymbol{\Sigma}]
    = \exp\left[-\frac{1}{2} \left(\mathbf{d}^T \boldsymbol{\Sigma}^{-1} \mathbf{d} + \log \det \boldsymbol{\Sigma} + N \log[2 \pi]\right)\right]
\operatorname{uniform density}[x, a, b] = \frac{\mathbb{I}[a \le x \le b]}{b - a}
\operatorname{bernoulli density}[x, p] = p^x (1 - p)^{1 - x}
\operatorname{categorical density}[y, \boldsymbol{\lambda} \in \mathbb{R}^K] = \lambda_y
\operatorname{poisson density}[k, \lambda] = \lambda^k \exp[-\lambda - \operatorname{lgamma}[k + 1]]

% The divergences behind D_{KL}. That of a tensor is the sum over its elements.
\operatorname{normal divergence}[a, u, b, v] = \frac{1}{2} \left(\frac{u + (a - b)^2}{v} - 1 + \log[v] - \log[u]\right)
\operatorname{correlated normal divergence}[\mathbf{d} \in \mathbb{R}^N, \mathbf{A}, \mathbf{B}]
    = \frac{1}{2} \left(\operatorname{tr}[\mathbf{B}^{-1} \mathbf{A}] - N + \mathbf{d}^T \mathbf{B}^{-1} \mathbf{d} + \log \det \mathbf{B} - \log \det \mathbf{A}\right)
\operatorname{uniform divergence}[a, b, c, d] = \begin{cases} \log \frac{d - c}{b - a} & c \le a \land b \le d \\ \infty & \text{otherwise} \end{cases}
\operatorname{categorical divergence}[p, q] = p \log \frac{p}{q}
\operatorname{bernoulli divergence}[p, q] = p \log \frac{p}{q} + (1 - p) \log \frac{1 - p}{1 - q}
\operatorname{poisson divergence}[p, q] = q - p + p \log \frac{p}{q}
