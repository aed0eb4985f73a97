% Minima over real scalars, vectors and matrices: quadratics exactly, and others by descent.
size n, m
given U \in \mathbb{R}^{n \times m}
given A \in \mathbb{R}^{n \times n}
given P \in \operatorname{SPD}(n)
given \mathbf{a}, \mathbf{b} \in \mathbb{R}^n
given t \in \mathbb{R}
given \lambda \in \mathbb{R}_{>0}
given f, g : \mathbb{R} \to \mathbb{R}

claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} (\|U \mathbf{w} - \mathbf{a}\|^2 + \lambda \|\mathbf{w}\|^2) = (U^T U + \lambda \mathbf{I})^{-1} U^T \mathbf{a}
refute \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} (\|U \mathbf{w} - \mathbf{a}\|^2 + \lambda \|\mathbf{w}\|^2) = (U^T U + 2 \lambda \mathbf{I})^{-1} U^T \mathbf{a}
claim \operatorname{argmin}_{X \in \operatorname{Sym}(n)} \|X - A\|_F^2 = \frac{A + A^T}{2}
refute \operatorname{argmin}_{X \in \operatorname{Sym}(n)} \|X - A\|_F^2 = A
claim \max_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{b}^T \mathbf{w} - \frac{1}{2} \mathbf{w}^T P \mathbf{w}) = \frac{1}{2} \mathbf{b}^T P^{-1} \mathbf{b}
refute \max_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{b}^T \mathbf{w} - \frac{1}{2} \mathbf{w}^T P \mathbf{w}) = \mathbf{b}^T P^{-1} \mathbf{b}
claim \nabla_{\mathbf{b}} \min_{\mathbf{w} \in \mathbb{R}^n} (\mathbf{w}^T P \mathbf{w} - 2 \mathbf{b}^T \mathbf{w}) = -2 P^{-1} \mathbf{b}
claim \max_{y \in \mathbb{R}} \min_{x \in \mathbb{R}} (x^2 + y (x - t)) = t^2

% No bound.
refute \operatorname{argmin}_{x \in \mathbb{R}} (t x^2 - 2 x) = \frac{1}{t}
refute \operatorname{argmin}_{x \in \mathbb{R}} (x^3 - 3 x) = 1
claim \min_{x \in \mathbb{R}} (x^3 - 3 x) = -\infty
refute \min_{x \in \mathbb{R}_{>0}} \log x = 0

% Not quadratic.
claim \min_{x \in \mathbb{R}} (e^x - \lambda x) = \lambda - \lambda \log \lambda
refute \min_{x \in \mathbb{R}} (e^x - \lambda x) = \lambda
refute \min_{x \in \mathbb{R}} (e^x - \lambda x) = -\lambda \log \lambda
claim \min_{x \in \mathbb{R}} e^x = 0
refute \operatorname{argmin}_{x \in \mathbb{R}} e^x = -20
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^n} \|\mathbf{w} - \mathbf{a}\| = \mathbf{a}
claim \operatorname{argmin}_{x \in \mathbb{R}} (\frac{1}{2} (x - t)^2 + \lambda |x|) = \operatorname{sign}[t] \max(|t| - \lambda, 0)
refute \operatorname{argmin}_{x \in \mathbb{R}} (\frac{1}{2} (x - t)^2 + \lambda |x|) = t - \lambda \operatorname{sign}[t]
claim \operatorname{argmax}_{\mu \in \mathbb{R}} \prod_j \mathcal{N}(a_j; \mu, \lambda) = \frac{1}{n} \sum_j a_j
claim \frac{d}{d \lambda} \operatorname{argmin}_{x \in \mathbb{R}} (e^x - \lambda x) = \frac{1}{\lambda}
refute \min_{x \in \mathbb{R}} (x^4 - 4 x^2 + x) \ge -3
claim \min_{x \in \mathbb{R}} (x^4 - 4 x^2 + x) < -5

% Within a set.
claim \min_{x \in \mathbb{R}_{>0}} (x + \frac{\lambda}{x}) = 2 \sqrt{\lambda}
claim \operatorname{argmin}_{x \in [0, 1]} (x - t)^2 = \min(1, \max(0, t))
refute \operatorname{argmin}_{x \in [0, 1]} (x - t)^2 = t
claim \operatorname{argmin}_{X \in \operatorname{SPD}(n)} (\operatorname{tr}(P X) - \log \det X) = P^{-1}
refute \operatorname{argmin}_{X \in \operatorname{SPD}(n)} (\operatorname{tr}(P X) - \log \det X) = P
claim \operatorname{argmax}_{\mathbf{p} \in \Delta^n} \sum_j p_j (a_j - \log p_j) = \operatorname{softmax}[\mathbf{a}]
refute \max_{\mathbf{p} \in \Delta^n} \sum_j p_j (a_j - \log p_j) = \max_j a_j

% Two minimisers.
claim \operatorname{argmin}_{x \in \mathbb{R}} f(x) = \operatorname{argmax}_{x \in \mathbb{R}} e^{-\lambda f(x)}
claim \operatorname{argmin}_{x \in \mathbb{R}} f(x) = \operatorname{argmin}_{x \in \mathbb{R}} (\lambda f(x) + t)
refute \operatorname{argmin}_{x \in \mathbb{R}} f(x) = \operatorname{argmin}_{x \in \mathbb{R}} (t f(x))
refute \operatorname{argmin}_{x \in \mathbb{R}} f(x) = \operatorname{argmin}_{x \in \mathbb{R}} (f(x) + g(x))
refute \operatorname{argmin}_{x \in \mathbb{R}} f(x) = \operatorname{argmin}_{x \in \mathbb{R}} f(x)^2
claim \min_{x \in \mathbb{R}} f(x) \le f(t)
refute \min_{x \in \mathbb{R}} (f(x) + g(x)) = \left(\min_{x \in \mathbb{R}} f(x)\right) + \min_{x \in \mathbb{R}} g(x)
