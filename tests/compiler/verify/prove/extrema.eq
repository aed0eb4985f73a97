% Each `claim` must be proved. Each `refute` breaks one condition of a rule, and must not be.

section quadratics
size n, m, p
given U \in \mathbb{R}^{n \times m}
given Y \in \mathbb{R}^{n \times p}
given P, S \in \operatorname{SPD}(n)
given W \in \operatorname{Sym}(n)
given \mathbf{a}, \mathbf{b} \in \mathbb{R}^n
given \mathbf{c} \in \mathbb{R}^m
given \lambda \in \mathbb{R}_{>0}
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} \|U \mathbf{w} - \mathbf{a}\|^2 = (U^T U)^{-1} U^T \mathbf{a}
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} \|U \mathbf{w} - \mathbf{a}\| = (U^T U)^{-1} U^T \mathbf{a}
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} (\|U \mathbf{w} - \mathbf{a}\|^2 + \lambda \|\mathbf{w}\|^2) = (U^T U + \lambda \mathbf{I})^{-1} U^T \mathbf{a}
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} (U \mathbf{w} - \mathbf{a})^T P (U \mathbf{w} - \mathbf{a}) = (U^T P U)^{-1} U^T P \mathbf{a}
claim \operatorname{argmin}_{X \in \mathbb{R}^{m \times p}} \|U X - Y\|_F^2 = (U^T U)^{-1} U^T Y
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^n} \left(\frac{1}{2} \mathbf{w}^T P \mathbf{w} - \mathbf{b}^T \mathbf{w}\right) = P^{-1} \mathbf{b}
claim \min_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{w}^T P \mathbf{w} - 2 \mathbf{b}^T \mathbf{w}) = -\mathbf{b}^T P^{-1} \mathbf{b}
claim \max_{\mathbf{w} \in \mathbb{R}^n} \left(\mathbf{b}^T \mathbf{w} - \frac{1}{2} \|\mathbf{w}\|^2\right) = \frac{1}{2} \|\mathbf{b}\|^2
claim \min_{\mathbf{w} \in \mathbb{R}^m} \|U \mathbf{w} - \mathbf{a}\|^2 = \mathbf{a}^T \mathbf{a} - \mathbf{a}^T U (U^T U)^{-1} U^T \mathbf{a}
claim \min_{\mathbf{w} \in \mathbb{R}^m} \|U \mathbf{w} - \mathbf{a}\|^2 \le \|U \mathbf{c} - \mathbf{a}\|^2
claim \|U \mathbf{c} - \mathbf{a}\|^2 \ge \|U (U^T U)^{-1} U^T \mathbf{a} - \mathbf{a}\|^2
claim P \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{w}^T P \mathbf{w} - 2 \mathbf{b}^T \mathbf{w}) = \mathbf{b}
claim \operatorname{argmax}_{\mathbf{w} \in \mathbb{R}^n} \mathcal{N}(\mathbf{a}; \mathbf{w}, S) = \mathbf{a}
claim \operatorname{argmin}_{X \in \operatorname{SPD}(n)} (\log \det X + \operatorname{tr}(X^{-1} S)) = S
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^n} \left(\frac{1}{2} \|\mathbf{w} - \mathbf{a}\|^2 + \lambda \|\mathbf{w}\|_1\right) = \operatorname{sign}[\mathbf{a}] \odot \max(|\mathbf{a}| - \lambda, 0)
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}_{\ge 0}^n} \|\mathbf{w} - \mathbf{a}\|^2 = \operatorname{ReLU}[\mathbf{a}]
claim \operatorname{argmax}_{\mathbf{q} \in \Delta^{n}} \left(\mathbf{q}^T \mathbf{a} - \sum_i q_i \log q_i\right) = \operatorname{softmax}[\mathbf{a}]
claim \max_{\mathbf{q} \in \Delta^{n}} \left(\mathbf{q}^T \mathbf{a} - \sum_i q_i \log q_i\right) = \log \sum_i e^{a_i}
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{w}^T W \mathbf{w} - 2 \mathbf{b}^T \mathbf{w}) = W^{-1} \mathbf{b}
refute \operatorname{argmax}_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{w}^T P \mathbf{w} - 2 \mathbf{b}^T \mathbf{w}) = P^{-1} \mathbf{b}
refute \min_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{w}^T W \mathbf{w} - 2 \mathbf{b}^T \mathbf{w}) = -\mathbf{b}^T W^{-1} \mathbf{b}
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}_{\ge 0}^n} \|\mathbf{w} - \mathbf{a}\|^2 = \mathbf{a}
refute \min_{\mathbf{w} \in \mathbb{R}_{\ge 0}^n} \|\mathbf{w} - \mathbf{a}\|^2 \le 0
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} \|U \mathbf{w}\|^2 = \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} \|\mathbf{w}\|^2

section likelihoods
size N, D
given \mathbf{x}, \mathbf{y} \in \mathbb{R}^N
given \mathbf{v} \in \mathbb{R}^D
given f : \mathbb{R} \times \mathbb{R}^D \to \mathbb{R}
given g, h : \mathbb{R}^D \to \mathbb{R}
given r : \mathbb{R} \times \mathbb{R}^D \to \mathbb{R}_{>0}
given a, c \in \mathbb{R}
given s, u \in \mathbb{R}_{>0}
random z \in \mathbb{R}
\hat{\mathbf{v}} = \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} g(\mathbf{w})
claim \operatorname{argmin}_{\mu \in \mathbb{R}} \sum_i (x_i - \mu)^2 = \frac{1}{N} \sum_i x_i
claim \operatorname{argmax}_{\mu \in \mathbb{R}} \prod_i \mathcal{N}(x_i; \mu, s) = \frac{1}{N} \sum_i x_i
claim \operatorname{argmax}_{t \in \mathbb{R}_{>0}} \sum_i \log \mathcal{N}(x_i; a, t) = \frac{1}{N} \sum_i (x_i - a)^2 \quad \sum_i (x_i - a)^2 > 0
claim \operatorname{argmax}_{t \in (0, 1)} (s \log t + u \log(1 - t)) = \frac{s}{s + u}
claim \operatorname{argmin}_{t \in \mathbb{R}} \mathbb{E}[(z - t)^2] = \mathbb{E}[z]
claim \max_{t \in \mathbb{R}} (s t - e^t) = s \log s - s
claim \min_{t \in \mathbb{R}_{>0}} \left(t + \frac{s}{t}\right) = 2 \sqrt{s}
claim \inf_{t \in \mathbb{R}} e^t = 0
claim \max_{t \in [0, 1]} t (1 - t) = \frac{1}{4}
claim \operatorname{argmax}_{\mathbf{w} \in \mathbb{R}^D} \prod_i r(x_i, \mathbf{w}) = \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} \left(-\sum_i \log r(x_i, \mathbf{w})\right)
claim \operatorname{argmax}_{\mathbf{w} \in \mathbb{R}^D} \prod_i \mathcal{N}(y_i; f(x_i, \mathbf{w}), s) = \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} \sum_i (y_i - f(x_i, \mathbf{w}))^2
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} (s g(\mathbf{w}) + c) = \hat{\mathbf{v}}
claim g(\hat{\mathbf{v}}) \le g(\mathbf{v})
claim s g(\hat{\mathbf{v}}) \le s g(\mathbf{v})
claim g(\hat{\mathbf{v}}) = \min_{\mathbf{w} \in \mathbb{R}^D} g(\mathbf{w})
claim \nabla g(\hat{\mathbf{v}}) = \mathbf{0}
claim \min_{\mathbf{w} \in \mathbb{R}^D} (g(\mathbf{w}) + h(\mathbf{w})) \ge \left(\min_{\mathbf{w} \in \mathbb{R}^D} g(\mathbf{w})\right) + \min_{\mathbf{w} \in \mathbb{R}^D} h(\mathbf{w})
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} (c g(\mathbf{w})) = \hat{\mathbf{v}}
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} g(\mathbf{w})^2 = \hat{\mathbf{v}}
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}_{\ge 0}^D} g(\mathbf{w}) = \hat{\mathbf{v}}
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} \sum_i \exp(\log f(x_i, \mathbf{w})) = \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^D} \sum_i f(x_i, \mathbf{w})
refute c g(\hat{\mathbf{v}}) \le c g(\mathbf{v})
refute h(\hat{\mathbf{v}}) \le h(\mathbf{v})
refute \min_{\mathbf{w} \in \mathbb{R}^D} (g(\mathbf{w}) + h(\mathbf{w})) \le \left(\min_{\mathbf{w} \in \mathbb{R}^D} g(\mathbf{w})\right) + \min_{\mathbf{w} \in \mathbb{R}^D} h(\mathbf{w})
refute \operatorname{argmin}_{t \in \mathbb{R}} (\exp(\log t) + 1)^2 = -1
refute \operatorname{argmin}_{t \in \mathbb{R}_{>0}} (t - a)^2 = a
refute \inf_{t \in \mathbb{R}} t e^t = 0
refute \operatorname{argmin}_{t \in \mathbb{R}} (t^3 - 3 t) = 1
refute \min_{t \in \mathbb{R}} \left(t + \frac{1}{t}\right) = 2

section witnesses
size n
given f : \mathbb{R} \to \mathbb{R}
given g : \mathbb{R}^n \to \mathbb{R}
given h : \mathbb{R} \to \mathbb{R}^n
given P \in \operatorname{SPD}(n)
given A \in \mathbb{R}^{n \times n}
given \mathbf{x}, \mathbf{d} \in \mathbb{R}^n
given a, b \in \mathbb{R}
given s \in \mathbb{R}_{>0}
claim f(b) - f(a) = f'(c) (b - a) \quad a < b \quad \text{for some } c \in (a, b)
claim f(b) - f(a) = f'(c) (b - a) \quad \text{for some } c \in \mathbb{R}
claim g(\mathbf{x} + \mathbf{d}) = g(\mathbf{x}) + \nabla g(\mathbf{x} + t \mathbf{d})^T \mathbf{d} \quad \text{for some } t \in (0, 1)
claim g(\mathbf{x} + \mathbf{d}) = g(\mathbf{x}) + \nabla g(\mathbf{x})^T \mathbf{d} + \frac{1}{2} \mathbf{d}^T \nabla^2 g(\mathbf{x} + t \mathbf{d}) \mathbf{d} \quad \text{for some } t \in (0, 1)
claim e^s = 1 + s + \frac{s^2}{2} e^c \quad \text{for some } c \in (0, s)
claim s t + a = b \quad \text{for some } t \in \mathbb{R}
claim e^t = s \quad \text{for some } t \in \mathbb{R}
claim \cos t = t \quad \text{for some } t \in (0, 1)
claim P \mathbf{w} = \mathbf{x} \quad \text{for some } \mathbf{w} \in \mathbb{R}^n
refute f(b) - f(a) = f'(c) (b - a) \quad a \le b \quad \text{for some } c \in (a, b)
refute h(1) - h(0) = \frac{\partial h(t)}{\partial t} \quad \text{for some } t \in (0, 1)
refute g(\mathbf{x} + \mathbf{d}) = g(\mathbf{x}) + \nabla g(\mathbf{x} + t \mathbf{d})^T \mathbf{d} \quad \text{for some } t \in (0, 1/2)
refute a t = b \quad \text{for some } t \in \mathbb{R}
refute e^t = a \quad \text{for some } t \in \mathbb{R}
refute \sqrt{t}^2 = a \quad \text{for some } t \in \mathbb{R}
refute \frac{1}{t} = 0 \quad \text{for some } t \in (-1, 1)
refute t \mathbf{x} = \mathbf{d} \quad \text{for some } t \in \mathbb{R}
refute A \mathbf{w} = \mathbf{x} \quad \text{for some } \mathbf{w} \in \mathbb{R}^n

section what varies
size n
given \mathbf{a} \in \mathbb{R}^2
random \mathbf{z} \in \mathbb{R}^n \sim \mathcal{N}(0, \mathbf{I})
claim \operatorname{argmin}_{w \in \mathbb{R}} (w - \operatorname{sign}[a_1])^2 = \lim_{\beta \to \infty} \tanh(\beta a_1)
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^2} (w_1 - w_2)^2 = \lim_{\beta \to \infty} \tanh(\beta \mathbf{a})
refute \operatorname{argmin}_{w \in \mathbb{R}} \lim_{\beta \to \infty} ((w - 1)^2 + 2 \tanh(\beta w)) = 1
refute \mathbb{E}[\|\mathbf{z} - \mathbf{u}\|] \le 0 \quad \text{for some } \mathbf{u} \in \mathbb{R}^n
claim \int_0^1 (1 + t) x \, dx = 1 \quad \text{for some } t \in \mathbb{R}
refute t \int_{\mathbb{R}^n} e^{t \|\mathbf{w}\|^2} \, d\mathbf{w} = 0 \quad \text{for some } t \in \mathbb{R}
refute t \mathbb{E}[e^{(1 + t) z_1^2}] = 0 \quad \text{for some } t \in \mathbb{R}
