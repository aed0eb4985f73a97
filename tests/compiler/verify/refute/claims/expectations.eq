% Expectations, integrals and series.

section normal
given \mu, t \in \mathbb{R}
given s \in \mathbb{R}_{>0}
random x, y \in \mathbb{R} \sim \mathcal{N}(\mu, s^2)
\Phi[z] = \frac{1}{2} \left(1 + \operatorname{erf}\left[\frac{z}{\sqrt{2}}\right]\right)
claim \mathbb{E}[(x - \mu)^6] = 15 s^6
claim \mathbb{E}[e^{t x}] = \exp\left[\mu t + \frac{s^2 t^2}{2}\right]
refute \mathbb{E}[\cos x] = \cos[\mu] e^{-s^2 / 2} + 10^{-30}
claim \mathbb{E}[\operatorname{ReLU}[x]] = \mu \Phi[\mu / s] + s \mathcal{N}(\mu / s; 0, 1)
claim \mathbb{E}[\max(x, y)] = \mu + \frac{s}{\sqrt{\pi}}
claim \frac{\partial}{\partial \mu} \mathbb{E}[\mathbb{I}[x > t]] = \mathcal{N}(t; \mu, s^2)
claim \frac{\partial}{\partial \mu} \mathbb{E}[\mathbb{I}[x^3 > t^3]] = \mathcal{N}(t; \mu, s^2) \quad t \ne 0
claim \mathbb{E}[(x - \mu) \tanh x] = s^2 \mathbb{E}[1 - \tanh^2 x]
claim \mathbb{E}[\mathbb{I}[(x - \mu)^2 < 10^{-8} s^2]] = 2 \Phi[10^{-4}] - 1
claim \mathbb{E}[\mathbb{E}_y[x y]] = \mu^2
refute \mathbb{E}[\sigma(x)] = \sigma(\mu)
refute \mathbb{E}_y[x y] = \mu^2
refute x = \mu

section vectors
size D
given \mu, w \in \mathbb{R}^D
given \Sigma \in \operatorname{SPD}(D)
given A \in \mathbb{R}^{D \times D}
random x \in \mathbb{R}^D \sim \mathcal{N}(\mu, \Sigma)
random \epsilon \in \mathbb{R}^D \sim \mathcal{N}(0, 1)
claim \mathbb{E}[x^T A x] = \operatorname{tr}[A \Sigma] + \mu^T A \mu
claim -\mathbb{E}[\log \mathcal{N}(x; \mu, \Sigma)] = \frac{1}{2} \log \det[2 \pi e \Sigma]
claim \mathbb{E}[\epsilon \operatorname{ReLU}[w^T \epsilon]] = \frac{w}{2}
claim \mathbb{E}[\exp[w^T x]] = \exp\left[w^T \mu + \frac{1}{2} w^T \Sigma w\right]
refute \operatorname{Var}[\epsilon^T A \epsilon] = 2 \|A\|_F^2
refute \mathbb{E}[\|\epsilon\|] = \sqrt{D}
claim \mathbb{E}[\|\epsilon\|^4] = D \cdot (D + 2)

section discrete
size D, K
given p \in (0, 1)
given \lambda \in \mathbb{R}_{>0}
given h \in \mathbb{R}^D
given \theta, f \in \mathbb{R}^K
random m \in \{0, 1\}^D \sim \operatorname{Bernoulli}(p)
random k \in \mathbb{N} \sim \operatorname{Poisson}(\lambda)
random c \in [K] \sim \operatorname{Categorical}(\operatorname{softmax}[\theta])
random u, v \in (0, 1) \sim \operatorname{Uniform}
random b \in \{0, 1\} \sim \operatorname{Bernoulli}(u)
claim \operatorname{Var}\left[\frac{m^T h}{p}\right] = \frac{1 - p}{p} \|h\|^2
claim \operatorname{Var}[k] = \lambda
refute \mathbb{E}[k^3] = \lambda^3 + 3 \lambda^2
claim \nabla_\theta \mathbb{E}[f_c] = \mathbb{E}[f_c \nabla_\theta \log \operatorname{softmax}_c[\theta]]
refute \nabla_\theta \mathbb{E}[f_c] = \mathbb{E}[\nabla_\theta \log \operatorname{softmax}_c[\theta]]
claim \mathbb{E}[b u] = \frac{1}{3}
claim \mathbb{E}[\max(u, v)] = \frac{2}{3}
claim \mathbb{E}[\mathbb{I}[u + v < p]] = \frac{p^2}{2}
claim \mathbb{E}[-\log[-\log u]] < 0.5772156649015329
refute \mathbb{E}[|u - v|] = \frac{1}{4}

section integrals
given a, b \in \mathbb{R}
given s \in \mathbb{R}_{>0}
given f : \mathbb{R} \to \mathbb{R}
claim \int_{-\infty}^{\infty} \mathcal{N}(x; a, s) \mathcal{N}(b; x, 1) \, dx = \mathcal{N}(b; a, s + 1)
claim \int_0^{\infty} x^{s-1} e^{-x} \, dx = \Gamma[s]
claim \int_0^1 \frac{1}{\sqrt{1 - x^2}} \, dx = \frac{\pi}{2}
claim \int_{-\infty}^{\infty} \frac{1}{1 + x^2} \, dx = \pi
claim \int_{-\infty}^{\infty} e^{-|x - a|} \, dx = 2
claim \int_{-\infty}^{a} \sigma(x) \, dx = \operatorname{softplus}[a]
claim \frac{\partial}{\partial b} \int_a^b f(x) \, dx = f(b)
claim \int_0^s \int_0^x x y \, dy \, dx = \frac{s^4}{8}
claim \int_0^1 \int_0^1 e^{x y} x \, dy \, dx = e - 2
claim \int_{-\infty}^{\infty} \mathcal{N}(x; 30, 0.01) \, dx = 1
refute \int_0^1 \log x \, dx = -1 + 10^{-30}
refute \int_a^b |x| \, dx = \frac{b^2 - a^2}{2}
refute \int_0^{\infty} x e^{-s x} \, dx = \frac{1}{s}

section series
given \gamma \in (0, 1)
given x \in \mathbb{R}
claim \sum_{k=0}^{\infty} k \gamma^k = \frac{\gamma}{(1 - \gamma)^2}
claim \sum_{k=0}^{\infty} x^k = \frac{1}{1 - x}
claim \sum_{k=0}^{\infty} \frac{x^k}{k!} = e^x
claim \sum_{k=1}^{\infty} \frac{1}{k^2} = \frac{\pi^2}{6}
claim \sum_{k=1}^{\infty} \frac{(-1)^{k+1}}{k} = \log 2
claim \frac{\partial}{\partial \gamma} \sum_{k=1}^{\infty} \frac{\gamma^k}{k} = \frac{1}{1 - \gamma}
claim \prod_{k=2}^{\infty} \left(1 - \frac{1}{k^2}\right) = \frac{1}{2}
claim \sum_{k=0}^{\infty} \mathbb{I}[k \ge 100] \gamma^k = \frac{\gamma^{100}}{1 - \gamma}
refute \sum_{k=1}^{\infty} \gamma^k = \frac{1}{1 - \gamma}
refute \sum_{k=1}^{\infty} \frac{1}{k^3} = 1.2020569031595942
