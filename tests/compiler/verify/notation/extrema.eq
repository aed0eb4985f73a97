size n, m
given \mathbf{y} \in \mathbb{R}^n
given \mathbf{w} \in \mathbb{R}^m
given X \in \mathbb{R}^{n \times m}
given \lambda, v \in \mathbb{R}_{>0}
given a, b, \mu \in \mathbb{R}
L = \|X \mathbf{w} - \mathbf{y}\|^2 + \lambda \|\mathbf{w}\|^2
\hat{\mathbf{w}} = \underset{\mathbf{w}}{\operatorname{argmin}} L

claim \hat{\mathbf{w}} = (X^T X + \lambda \mathbf{I})^{-1} X^T \mathbf{y}
refute \hat{\mathbf{w}} = (X^T X - \lambda \mathbf{I})^{-1} X^T \mathbf{y}
claim \operatorname{argmin}_{\mathbf{w} \in \mathbb{R}^m} L = \arg\max_{\mathbf{w}} e^{-L}
claim \min_{\mathbf{w}} L \le L
claim \arg\min_\mu \sum_j (y_j - \mu)^2 = \frac{1}{n} \sum_j y_j
claim \max_{s \in \mathbb{R}} (a s - s^2) = a^2 / 4
refute \max_{s \in \mathbb{R}} (a s - s^2) = a^2 / 2
claim \min_{a, b} ((a - 1)^2 + (a - b)^2) = 0
claim \inf_{s \in \mathbb{R}} e^s = 0
claim \operatorname{argmax}_{p \in (0, 1)} [3 \log p + \log(1 - p)] = 3/4
refute \operatorname{argmax}_{p \in (0, 1)} [3 \log p + \log(1 - p)] = 1/4
claim \operatorname{argmin}_{v > 0} [\log v + \lambda / v] = \lambda

section new variable
given c \in \mathbb{R}_{>0}

claim \min_{u > 0} \left(u + \frac{c}{u}\right) = 2 \sqrt{c}
refute \min_{u > 0} \left(u + \frac{c}{u}\right) = 1 + c
