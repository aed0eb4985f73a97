% Each `claim` must be proved. Each `refute` is false, mostly by a little, and must not be.

section elementary
given x, y \in \mathbb{R}
claim \sin^2(x) + \cos^2(x) = 1
claim \sin(2x) = 2 \sin(x) \cos(x)
claim \cos(x - y) = \cos(x) \cos(y) + \sin(x) \sin(y)
claim \sin(x + \pi) = -\sin(x)
claim \cosh(x)^2 - \sinh(x)^2 = 1
claim \frac{\partial}{\partial x} \tan(x) = \frac{1}{\cos(x)^2}
claim \frac{\partial}{\partial x} \operatorname{softplus}[x] = \sigma(x)
claim \operatorname{softplus}[x] - \operatorname{softplus}[-x] = x
claim \log \frac{\sigma(x)}{1 - \sigma(x)} = x
claim \sigma(-x) = 1 - \sigma(x)
claim \frac{\partial^2}{\partial x^2} \sigma(x) = \sigma(x) \cdot (1 - \sigma(x)) \cdot (1 - 2 \sigma(x))
claim \frac{\partial}{\partial x} \operatorname{GELU}[x] = \frac{1}{2} \left(1 + \operatorname{erf}\left[\frac{x}{\sqrt{2}}\right]\right) + x \cdot \mathcal{N}(x; 0, 1)
claim \sqrt{x^2} = |x|
claim \log(x \cdot y) = \log(x) + \log(y)
claim \sqrt{x \cdot y} = \sqrt{x} \sqrt{y}
claim \frac{x^2 - y^2}{x - y} = x + y
claim \frac{\partial}{\partial x} x^y = y \cdot x^{y - 1}
claim \exp\left[\frac{x}{x + 1}\right] \exp\left[\frac{1}{x + 1}\right] = \exp[1]
claim 0.1 + 0.2 = 0.3
claim \sqrt{8} = 2 \sqrt{2}
refute \sqrt{x^2} = x
refute \log(x^2) = 2 \log(|x|) + 10^{-30}
refute \sqrt{x^2 y^2} = x \cdot y
refute (x^2)^{3/2} = x^3
refute \arctan(\tan(x)) = x
refute \frac{\sqrt{x^2 + 1}}{x} = \sqrt{1 + \frac{1}{x^2}}
refute \cos(x) = \sqrt{1 - \sin^2(x)}

section branches
given x, y \in \mathbb{R}
claim \operatorname{ReLU}[x] - \operatorname{ReLU}[-x] = x
claim \operatorname{ReLU}[x] = \frac{x + |x|}{2}
claim \max(x, y) + \min(x, y) = x + y
claim \operatorname{ReLU}[\operatorname{ReLU}[x]] = \operatorname{ReLU}[x]
claim \frac{\partial}{\partial x} \operatorname{ReLU}[x] = \mathbb{I}[x > 0]
claim \frac{\partial}{\partial x} |x| = \operatorname{sign}[x]
claim \frac{\partial}{\partial x} (x \cdot \operatorname{sg}[x]) = x
claim \operatorname{softplus}[x] = \max(x, 0) + \log[1 + \exp[-|x|]]
refute \frac{\partial}{\partial x} \operatorname{ReLU}[x] = \mathbb{I}[x \ge 0]
refute \frac{\partial}{\partial x} (x \cdot \operatorname{sg}[x]) = 2 x
refute \frac{\partial}{\partial x} (x \cdot \mathbb{I}[x = 0]) = 0
refute x \cdot \begin{cases} 1 / x & x \ne 0 \\ 0 & \text{otherwise} \end{cases} = 1
refute \begin{cases} \sqrt{x}^2 & x \ge 0 \\ x & \text{otherwise} \end{cases} = |x|
refute \operatorname{sign}[x]^2 = 1
refute \max(x, y) \cdot \min(x, y) = |x \cdot y|

section labels
given z \in \mathbb{R}
given y \in \{0, 1\}
given s \in \{-1, 1\}
given p \in (0, 1)
claim y^2 = y
claim s^2 = 1
claim \log[p^y (1 - p)^{1 - y}] = y \log p + (1 - y) \log(1 - p)
claim \frac{\partial}{\partial z} (-y \log \sigma(z) - (1 - y) \log(1 - \sigma(z))) = \sigma(z) - y
claim \sigma(z)^y (1 - \sigma(z))^{1 - y} = \sigma((2y - 1) z)
refute s^2 = s
refute y \cdot (1 + y) = y

section assumed
given a, b, c \in \mathbb{R}
assume a + b = 1
assume c > a
assume a > 0
claim a^2 - b^2 = a - b
claim |c| = c
claim c^2 > 0
refute |b| = b

section bounds
given x, y \in \mathbb{R}
given u, v \in \mathbb{R}_{>0}
claim x^2 + y^2 \ge 2 x y
claim x^2 + x y + y^2 \ge 0
claim \exp[x] \ge 1 + x
claim \log u \le u - 1
claim \frac{u + v}{2} \ge \sqrt{u v}
claim u + \frac{1}{u} \ge 2
claim 0 < \sigma(x) < 1
claim \sigma'(x) \le \frac{1}{4}
claim |x + y| \le |x| + |y|
claim \operatorname{softplus}[x] > \operatorname{ReLU}[x]
claim |\operatorname{ReLU}[x] - \operatorname{ReLU}[y]| \le |x - y|
claim D_{KL}[\mathcal{N}(x, u) \,\|\, \mathcal{N}(y, v)] \ge 0
refute x^2 + y^2 > 2 x y
refute \exp[x] > 1 + x
refute \sigma'(x) < \frac{1}{4}
refute x + \frac{1}{x} \ge 2
refute \sqrt{u} \le u
refute x^2 \ge x
refute \frac{1}{x} \le \frac{1}{y} + 1

section integrals
given \mu, a, b \in \mathbb{R}
given s \in \mathbb{R}_{>0}
given \gamma \in (0, 1)
claim \int_a^b x^2 dx = \frac{b^3 - a^3}{3}
claim \int_{-\infty}^{\infty} \mathcal{N}(x; \mu, s^2) dx = 1
claim \int_{-\infty}^{\infty} x^2 \mathcal{N}(x; \mu, s^2) dx = \mu^2 + s^2
claim -\int_{-\infty}^{\infty} \mathcal{N}(x; \mu, s^2) \log \mathcal{N}(x; \mu, s^2) dx = \frac{1}{2} \log(2 \pi s^2) + \frac{1}{2}
claim \int_0^{\infty} x \cdot s \exp[-s x] dx = \frac{1}{s}
claim \int_0^{\pi} \sin(x) dx = 2
claim \frac{\partial}{\partial b} \int_a^b \exp[\sin(x)] dx = \exp[\sin(b)]
claim \sum_{k=0}^{\infty} \gamma^k = \frac{1}{1 - \gamma}
claim \sum_{k=1}^{\infty} \frac{1}{k^2} = \frac{\pi^2}{6}
refute \int_a^b |x| dx = \frac{b^2 - a^2}{2}
refute \int_a^b \mathbb{I}[x > 0] dx = b
refute \sum_{k=1}^{\infty} \gamma^k = \frac{1}{1 - \gamma}

section ratios
given a, b \in \mathbb{R}
claim 2 a^2 \propto_a 3 a^2
refute a \propto_a 0
refute a \propto_a b - b
