% Each `claim` must be proved. Each `refute` breaks one condition of a rule, and must not be.

section inner_products
size n, m
given A, B \in \mathbb{R}^{n \times n}
given F \in \mathbb{R}^{m \times n}
given P, S \in \operatorname{SPD}(n)
given W \in \operatorname{Sym}(n)
given \mathbf{a}, \mathbf{b}, \mathbf{x} \in \mathbb{R}^n
given \mathbf{w} \in \mathbb{R}_{>0}^n
given t \in [0, 1]
claim (\mathbf{a}^T \mathbf{b})^2 \le \|\mathbf{a}\|^2 \|\mathbf{b}\|^2
claim |\mathbf{a}^T \mathbf{b}| \le \|\mathbf{a}\| \|\mathbf{b}\|
claim (\mathbf{a}^T P \mathbf{b})^2 \le (\mathbf{a}^T P \mathbf{a}) (\mathbf{b}^T P \mathbf{b})
claim (\mathbf{a}^T \mathbf{b})^2 \le (\mathbf{a}^T P \mathbf{a}) (\mathbf{b}^T P^{-1} \mathbf{b})
claim 2 \mathbf{a}^T \mathbf{b} \le \mathbf{a}^T P \mathbf{a} + \mathbf{b}^T P^{-1} \mathbf{b}
claim \operatorname{tr}(A^T B)^2 \le \operatorname{tr}(A^T A) \operatorname{tr}(B^T B)
claim \operatorname{tr}(A A) \le \operatorname{tr}(A^T A)
claim |(\mathbf{a} - \mathbf{b})^T \mathbf{x}| \le \|\mathbf{a} - \mathbf{b}\| \|\mathbf{x}\|
claim \left(\sum_i a_i\right)^2 \le \left(\sum_i \frac{a_i^2}{w_i}\right) \left(\sum_i w_i\right)
claim \|\mathbf{a} + \mathbf{b}\| \le \|\mathbf{a}\| + \|\mathbf{b}\|
claim \|\mathbf{a} - \mathbf{b}\| \le \|\mathbf{a} - \mathbf{x}\| + \|\mathbf{x} - \mathbf{b}\|
claim \left| \|\mathbf{a}\| - \|\mathbf{b}\| \right| \le \|\mathbf{a} - \mathbf{b}\|
claim \|A + B\|_F \le \|A\|_F + \|B\|_F
claim \|\mathbf{a} + \mathbf{b}\|^2 \le 2 \|\mathbf{a}\|^2 + 2 \|\mathbf{b}\|^2
claim \|t \mathbf{a} + (1 - t) \mathbf{b}\|^2 \le t \|\mathbf{a}\|^2 + (1 - t) \|\mathbf{b}\|^2
claim \|A B\|_F \le \|A\|_F \|B\|_F
claim \|F \mathbf{x}\| \le \|F\|_F \|\mathbf{x}\|
claim \|\mathbf{x}\|_\infty \le \|\mathbf{x}\|_2 \le \|\mathbf{x}\|_1 \le \sqrt{n} \|\mathbf{x}\|_2
claim \|\mathbf{x}\|_2 \le \sqrt{n} \|\mathbf{x}\|_\infty
claim \|\mathbf{x}\|_1 \le n \|\mathbf{x}\|_\infty
claim |\mathbf{a}^T \mathbf{b}| \le \|\mathbf{a}\|_1 \|\mathbf{b}\|_\infty
claim \|\mathbf{a} + \mathbf{b}\|_1 \le \|\mathbf{a}\|_1 + \|\mathbf{b}\|_1
claim \|\mathbf{a} + \mathbf{b}\|_\infty \le \|\mathbf{a}\|_\infty + \|\mathbf{b}\|_\infty
claim \left|\sum_i x_i\right| \le \sum_i |x_i|
claim P_{ij}^2 \le P_{ii} P_{jj}
refute (\mathbf{a}^T W \mathbf{b})^2 \le (\mathbf{a}^T W \mathbf{a}) (\mathbf{b}^T W \mathbf{b})
refute (\mathbf{a}^T \mathbf{b})^2 \le (\mathbf{a}^T P \mathbf{a}) (\mathbf{b}^T S^{-1} \mathbf{b})
refute (\mathbf{a}^T \mathbf{b})^2 < \|\mathbf{a}\|^2 \|\mathbf{b}\|^2
refute \left(\sum_i a_i\right)^2 \le \left(\sum_i \frac{a_i^2}{x_i}\right) \left(\sum_i x_i\right)
refute \|\mathbf{a} + \mathbf{b}\|^2 \le \|\mathbf{a}\|^2 + \|\mathbf{b}\|^2
refute \|\mathbf{x}\|_1 \le \|\mathbf{x}\|_2
refute \left(\sum_i x_i\right)^2 \ge \|\mathbf{x}\|^2
refute |\mathbf{a}^T \mathbf{b}| \le \|\mathbf{a}\|_2 \|\mathbf{b}\|_\infty

section spectra
size n, m
given A, B \in \mathbb{R}^{n \times n}
given F \in \mathbb{R}^{m \times n}
given P, S \in \operatorname{SPD}(n)
given W, V \in \operatorname{Sym}(n)
given \mathbf{x}, \mathbf{y} \in \mathbb{R}^n
given \mathbf{c} \in \mathbb{R}^m
\boldsymbol{\lambda} = \operatorname{eigenvalues}[W]
claim \|F \mathbf{x}\| \le \|F\|_2 \|\mathbf{x}\|
claim \|F^T \mathbf{c}\| \le \|F\|_2 \|\mathbf{c}\|
claim \|F \mathbf{x} - F \mathbf{y}\| \le \|F\|_2 \|\mathbf{x} - \mathbf{y}\|
claim |\mathbf{c}^T F \mathbf{x}| \le \|F\|_2 \|\mathbf{c}\| \|\mathbf{x}\|
claim \|F A\|_2 \le \|F\|_2 \|A\|_2
claim \|F A\|_F \le \|F\|_2 \|A\|_F
claim \|A + B\|_2 \le \|A\|_2 + \|B\|_2
claim \|F\|_2 \le \|F\|_F
claim \|F\|_F \le \sqrt{n} \|F\|_2
claim \lambda_n \|\mathbf{x}\|^2 \le \mathbf{x}^T W \mathbf{x} \le \lambda_1 \|\mathbf{x}\|^2
claim \frac{\mathbf{x}^T W \mathbf{x}}{\mathbf{x}^T \mathbf{x}} \le \max_j \lambda_j
claim \mathbf{x}^T W \mathbf{x} \ge \left(\min_j \lambda_j\right) \mathbf{x}^T \mathbf{x}
claim [\operatorname{eigenvalues}[W + V]]_1 \le \lambda_1 + [\operatorname{eigenvalues}[V]]_1
claim \operatorname{tr}(W P) \le \lambda_1 \operatorname{tr}(P)
claim \operatorname{eigenvalues}[P] > 0
claim [\operatorname{eigenvalues}[P]]_1 \le \operatorname{tr}(P)
claim \operatorname{tr}(P S) \le \operatorname{tr}(P) \operatorname{tr}(S)
claim W \preceq \lambda_1 \mathbf{I}
refute \|F \mathbf{x}\| \ge \|F\|_2 \|\mathbf{x}\|
refute \|F\|_F \le \|F\|_2
refute \mathbf{x}^T W \mathbf{x} \le \lambda_n \|\mathbf{x}\|^2
refute \operatorname{tr}(W V) \le \lambda_1 \operatorname{tr}(V)
refute \lambda_1 \le \operatorname{tr}(W)
refute \lambda_1 \ge 0

section convexity
size n
given \mathbf{x}, \mathbf{z} \in \mathbb{R}^n
given \mathbf{u}, \mathbf{v} \in \mathbb{R}_{>0}^n
given \mathbf{y} \in \mathbb{R}_{\ge 0}^n
given \mathbf{p}, \mathbf{q} \in \Delta^{n}
given P, S \in \operatorname{SPD}(n)
given W \in \operatorname{Sym}(n)
given a, b \in \mathbb{R}
given c, d \in \mathbb{R}_{>0}
given t \in [0, 1]
claim \exp\left(\frac{1}{n} \sum_i x_i\right) \le \frac{1}{n} \sum_i \exp(x_i)
claim \exp\left(\sum_i p_i x_i\right) \le \sum_i p_i \exp(x_i)
claim \sum_i p_i \log u_i \le \log \sum_i p_i u_i
claim \frac{1}{n} \sum_i \log u_i \le \log\left(\frac{1}{n} \sum_i u_i\right)
claim \left(\sum_i p_i x_i\right)^2 \le \sum_i p_i x_i^2
claim \left(\sum_i p_i x_i\right)^4 \le \sum_i p_i x_i^4
claim \sum_i p_i \sqrt{y_i} \le \sqrt{\sum_i p_i y_i}
claim \operatorname{softplus}\left[\sum_i p_i x_i\right] \le \sum_i p_i \operatorname{softplus}[x_i]
claim \frac{n}{\sum_i 1 / u_i} \le \left(\prod_i u_i\right)^{1/n} \le \frac{1}{n} \sum_i u_i
claim \left(\prod_i y_i\right)^{1/n} \le \frac{1}{n} \sum_i y_i
claim \prod_i u_i^{p_i} \le \sum_i p_i u_i
claim e^{t a + (1 - t) b} \le t e^a + (1 - t) e^b
claim \log(t c + (1 - t) d) \ge t \log c + (1 - t) \log d
claim \sum_i p_i \log \frac{p_i}{q_i} \ge 0
claim -\sum_i p_i \log p_i \le \log n
claim \sum_i u_i \log \frac{u_i}{v_i} \ge \left(\sum_i u_i\right) \log \frac{\sum_i u_i}{\sum_i v_i}
claim \max_i x_i \le \log \sum_i e^{x_i} \le \left(\max_i x_i\right) + \log n
claim \mathbf{p}^T \mathbf{z} - \sum_i p_i \log p_i \le \log \sum_i e^{z_i}
claim \log \sum_i e^{z_i} \ge \log\left(\sum_i e^{x_i}\right) + \operatorname{softmax}[\mathbf{x}]^T (\mathbf{z} - \mathbf{x})
claim \min_i x_i \le \mathbf{p}^T \mathbf{x} \le \max_i x_i
claim \log \det P \le \operatorname{tr}(P) - n
claim \operatorname{tr}(S^{-1} P) - n + \log \frac{\det S}{\det P} \ge 0
claim \det P \le \prod_i P_{ii}
claim \det(P + S) \ge \det P
claim \log \det(t P + (1 - t) S) \ge t \log \det P + (1 - t) \log \det S \quad 0 < t < 1
refute \exp\left(\sum_i u_i x_i\right) \le \sum_i u_i \exp(x_i)
refute \left(\sum_i p_i x_i\right)^3 \le \sum_i p_i x_i^3
refute \sum_i p_i \log u_i < \log \sum_i p_i u_i
refute \frac{1}{\sum_i p_i x_i} \le \sum_i \frac{p_i}{x_i}
refute \prod_i x_i \le \left(\frac{1}{n} \sum_i x_i\right)^n
refute e^{c a + (1 - c) b} \le c e^a + (1 - c) e^b
refute \sum_i u_i \log \frac{u_i}{v_i} \ge 0
refute \log \det W \le \operatorname{tr}(W) - n
refute \mathbf{u}^T \mathbf{x} \le \max_i x_i

section moments
random x, y \in \mathbb{R}
random u \in \mathbb{R}_{>0}
claim \mathbb{E}[x y]^2 \le \mathbb{E}[x^2] \mathbb{E}[y^2]
claim \operatorname{Var}[x] \ge 0
claim \operatorname{Cov}[x, x^2]^2 \le \operatorname{Var}[x] \operatorname{Var}[x^2]
claim \mathbb{E}[\log u] \le \log \mathbb{E}[u]
claim \mathbb{E}[e^x] \ge e^{\mathbb{E}[x]}
claim \mathbb{E}[1 / u] \ge 1 / \mathbb{E}[u]
claim |\mathbb{E}[x]| \le \mathbb{E}[|x|]
refute \operatorname{Var}[x] > 0
refute \mathbb{E}[\tanh x] \le \tanh \mathbb{E}[x]

section slopes
given x, y \in \mathbb{R}
given u \in \mathbb{R}_{\ge 0}
given c, d \in \mathbb{R}_{>0}
given p \in (0, 1)
size n
claim \frac{u}{1 + u} \le \log(1 + u) \le u
claim \log(1 + u) \ge u - \frac{u^2}{2}
claim e^u \ge 1 + u + \frac{u^2}{2}
claim \tanh u \le u
claim \cos x \ge 1 - \frac{x^2}{2}
claim |\sin x - \sin y| \le |x - y|
claim |\tanh x - \tanh y| \le |x - y|
claim c \log c \ge -e^{-1}
claim -p \log p - (1 - p) \log(1 - p) \le \log 2
claim (1 + u)^n \ge 1 + n u
claim c d \le \frac{c^3}{3} + \frac{2}{3} d^{3/2}
claim e^{\pi} > \pi^e
claim \sqrt{2} \log 2 \approx 0.9803
refute e^x \ge 1 + x + \frac{x^2}{2}
refute \tanh u < u
refute \log(1 + x) \ge x - \frac{x^2}{2}
refute -\frac{1}{x} + e^x \ge e - 1 \quad x \le 1
refute \sqrt{2} \log 2 \approx 0.9802
