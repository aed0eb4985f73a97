% Assumptions that no random point meets.

section normalised
size K
given p, x \in \mathbb{R}^K
assume \sum_k p_k = 1
assume p_k \ge 0 \quad k \in [K]
claim \sum_k p_k x_k \le \max_k x_k
claim \left(\sum_k p_k x_k\right)^2 \le \sum_k p_k x_k^2
refute \sum_k p_k^2 \le \frac{1}{2} \quad K \ge 3
refute \sum_k p_k^2 \ge \frac{1.001}{K} \quad K \ge 2

section irrational
size D
given s, x \in \mathbb{R}
assume s^2 = \frac{2}{D}
claim D s^4 = \frac{4}{D}
refute s = \sqrt{\frac{2}{D}}
refute D s^2 x = 2 x + 10^{-40}

section sphere
size n
given u, x \in \mathbb{R}^n
assume \|u\| = 1
claim (\mathbf{I} - 2 u u^T)^2 = \mathbf{I}
claim u^T x \le \|x\|
refute u^T x \le 0.99 \|x\| \quad n \ge 3
refute u u^T = \mathbf{I}

section orthonormal
size m, n
given A \in \mathbb{R}^{m \times n}
given x \in \mathbb{R}^n
assume A^T A = \mathbf{I}
claim \|A x\| = \|x\|
claim m \ge n
refute A A^T = \mathbf{I}

section commuting
size n
given A, B \in \mathbb{R}^{n \times n}
assume A B = B A
claim (A + B)^2 = A^2 + 2 A B + B^2
refute A^T B = B A^T

section definite
size n
given A, B \in \mathbb{R}^{n \times n}
given x \in \mathbb{R}^n
assume A \succ B \succ 0
claim B^{-1} \succ A^{-1}
refute A^2 \succ B^2
refute A B = B A

section projection
size n
given P \in \mathbb{R}^{n \times n}
assume P^2 = P
claim (\mathbf{I} - P)^2 = \mathbf{I} - P
refute P = P^T

section eigen
size n
given A \in \mathbb{R}^{n \times n}
given v \in \mathbb{R}^n
given \lambda \in \mathbb{R}
assume A v = \lambda v
claim A^3 v = \lambda^3 v
refute A^T v = \lambda v

section optimum
size m, n
given X \in \mathbb{R}^{m \times n}
given y \in \mathbb{R}^m
given w \in \mathbb{R}^n
assume \nabla_w \|X w - y\|^2 = \mathbf{0}
claim w = (X^T X)^{-1} X^T y
refute X w = y

section related
size m, n
given x, y \in \mathbb{R}
assume n = 2 m + 7
assume 1000 < x < 1000.001
assume x y = 1
claim y < 0.001
claim n \bmod 2 = 1
refute n \ne 13
refute y < 0.0009999999

section saturated
given x \in \mathbb{R}
assume \sigma(x) = \frac{3}{4}
claim x = \log 3
refute x = 1.0986122886681098

section shared bounds and congruences
given a, b \in \mathbb{R}
given n \in \mathbb{Z}
assume 0 \le a, b \le 1
claim a b \le 1
claim n + 3 \equiv n \bmod 3
refute n + 1 \equiv n \bmod 3
refute a b < 1
