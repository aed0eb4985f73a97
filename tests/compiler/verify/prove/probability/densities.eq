% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section joint
size D, K
given \mathbf{x} \in \mathbb{R}^D, \mathbf{z} \in \mathbb{R}^K
given p(\mathbf{x}, \mathbf{z}), q(\mathbf{x}, \mathbf{z})
given f : \mathbb{R}^K \to \mathbb{R}
claim \int p(\mathbf{z} | \mathbf{x}) \, d\mathbf{z} = 1 = \int p(\mathbf{x}) \, d\mathbf{x}
claim \int p(\mathbf{x} | \mathbf{z}) p(\mathbf{z}) \, d\mathbf{z} = p(\mathbf{x})
claim \mathbb{E}_{p(\mathbf{x})}[\mathbb{E}_{p(\mathbf{z} | \mathbf{x})}[f(\mathbf{z})]] = \mathbb{E}_{p(\mathbf{z})}[f(\mathbf{z})]
claim H_p(\mathbf{x}, \mathbf{z}) = H_p(\mathbf{x}) + H_p(\mathbf{z} | \mathbf{x})
claim D_{KL}[q(\mathbf{x}, \mathbf{z}) \| p(\mathbf{x}, \mathbf{z})] = D_{KL}[q(\mathbf{x}) \| p(\mathbf{x})] + \mathbb{E}_{q(\mathbf{x})}[D_{KL}[q(\mathbf{z} | \mathbf{x}) \| p(\mathbf{z} | \mathbf{x})]]
claim D_{KL}[p(\mathbf{x}, \mathbf{z}) \| p(\mathbf{x}) p(\mathbf{z})] = H_p(\mathbf{x}) - H_p(\mathbf{x} | \mathbf{z})
claim \log p(\mathbf{x}) = \mathbb{E}_{q(\mathbf{z} | \mathbf{x})}\left[\log \frac{p(\mathbf{x}, \mathbf{z})}{q(\mathbf{z} | \mathbf{x})}\right] + D_{KL}[q(\mathbf{z} | \mathbf{x}) \| p(\mathbf{z} | \mathbf{x})]
claim \nabla_{\mathbf{x}} \log p(\mathbf{x}) = \mathbb{E}_{p(\mathbf{z} | \mathbf{x})}[\nabla_{\mathbf{x}} \log p(\mathbf{x} | \mathbf{z})]
refute \int p(\mathbf{x}, \mathbf{z}) \, d\mathbf{z} = 1
refute \int p(\mathbf{z} | \mathbf{x}) \, d\mathbf{x} = 1
refute H_p(\mathbf{x}, \mathbf{z}) = H_p(\mathbf{x}) + H_p(\mathbf{z})

section score
size D, P
given \mathbf{x} \in \mathbb{R}^D, \boldsymbol{\theta} \in \mathbb{R}^P, y \in \mathbb{R}
given p(\mathbf{x} | \boldsymbol{\theta}), q(y)
given f : \mathbb{R}^D \to \mathbb{R}
given \mathbf{s} : \mathbb{R}^D \to \mathbb{R}^D
given U : \mathbb{R}^D \times \mathbb{R}^P \to \mathbb{R}
given a \in \mathbb{R}
\mathbf{g} = \nabla_{\boldsymbol{\theta}} \log p(\mathbf{x} | \boldsymbol{\theta})
Z = \int \exp[-U(\mathbf{x}, \boldsymbol{\theta})] \, d\mathbf{x}
claim \mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}[\mathbf{g}] = \mathbf{0}
claim \nabla_{\boldsymbol{\theta}} \mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}[f(\mathbf{x})] = \mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}[(f(\mathbf{x}) - a) \mathbf{g}]
claim \mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}[\mathbf{g} \mathbf{g}^T] = -\mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}[\nabla^2_{\boldsymbol{\theta}} \log p(\mathbf{x} | \boldsymbol{\theta})]
claim \nabla_{\boldsymbol{\theta}} \log Z = -\int \frac{\exp[-U(\mathbf{x}, \boldsymbol{\theta})]}{Z} \nabla_{\boldsymbol{\theta}} U(\mathbf{x}, \boldsymbol{\theta}) \, d\mathbf{x}
claim \mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}[\mathbf{s}(\mathbf{x})^T \nabla_{\mathbf{x}} \log p(\mathbf{x} | \boldsymbol{\theta})] = -\mathbb{E}_{p(\mathbf{x} | \boldsymbol{\theta})}\left[\operatorname{tr} \frac{\partial \mathbf{s}(\mathbf{x})}{\partial \mathbf{x}}\right]
claim \int q(y = y - a) \, dy = 1
claim \mathbb{E}_{q(y)}[(y - \mathbb{E}_{q(y)}[y])^2] = \mathbb{E}_{q(y)}[y^2] - \mathbb{E}_{q(y)}[y]^2
refute \int q(y = 2 y) \, dy = 1
refute \int_0^\infty q(y) \, dy = 1
refute \frac{\partial}{\partial a} \int q(y) \mathbb{I}[y > a] \, dy = 0
refute \int \mathbb{I}[y > 0] \frac{\partial q(y)}{\partial y} \, dy = 0
refute \frac{\partial}{\partial a} \int_{\mathbb{R}} a^3 \exp[-a^4 y^2] \, dy = \int_{\mathbb{R}} \frac{\partial}{\partial a} (a^3 \exp[-a^4 y^2]) \, dy
refute \int \int q(y) q(y') \frac{y^2 - y'^2}{(y^2 + y'^2)^2} \, dy \, dy' = \int \int q(y) q(y') \frac{y^2 - y'^2}{(y^2 + y'^2)^2} \, dy' \, dy
